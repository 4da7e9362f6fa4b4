/* Where a warp reads a frame, as `Matrix` does in core/src/picture/warp.rs. */

enum { AFFINE, PERSPECTIVE, MAP };

/* `Warps` in core/src/plan/sample.rs explains the strides. */
typedef struct {
    uint kind, offset, strides[3];
    Count count;
} Warps;

INLINE float product(global const uchar *matrices, Warps warps, uint number, uint row, float2 point) {
    global const float *first = (global const float *)(matrices + (warps.offset + number * warps.strides[0] + row * warps.strides[1]));
    int step = (int)warps.strides[2] / 4;
    return first[0] * point.x + (first[step] * point.y + first[2 * step]);
}

INLINE float2 through_matrix(global const uchar *matrices, Warps warps, uint number, float2 point) {
    float x = product(matrices, warps, number, 0, point), y = product(matrices, warps, number, 1, point);
    if (warps.kind == PERSPECTIVE) {
        float denominator = product(matrices, warps, number, 2, point), size = fabs(denominator);
        float factor = as_float(size >= 0x1p-60f && size <= 0x1p60f ? divide_floats(as_uint(1.0f), as_uint(denominator)) : QUIET_NAN);
        x *= factor, y *= factor;
    }
    return (float2)(x, y);
}
