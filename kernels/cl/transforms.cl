/* A work-item makes one matrix of a warp, step for step as core/src/picture/transforms.rs does. */

enum { LANDMARKS, TURNED_BOX, CORNERS };

/* `shares` are one over the number of points, or over the output's sides. */
typedef struct {
    uint count, outline, points;
    float shares[2];
    Points first, second, matrices;
} Fitting;

INLINE uint number_at(Points it, uint point, uint axis) {
    return it.offset + item_number() * it.strides[0] + point * it.strides[1] + axis * it.strides[2];
}

INLINE float2 point_at(global const uchar *buffer, Points it, uint point, uint axis) {
    float x = *(global const float *)(buffer + number_at(it, point, axis)), y = *(global const float *)(buffer + number_at(it, point, axis + 1));
    return (float2)(x, y);
}

/* The first two rows, from their columns. */
INLINE void put_columns(global uchar *dst, Points it, float2 across, float2 down, float2 start) {
    float4 rest = (float4)(down.x, down.y, start.x, start.y);
    float2 column = across;
    ROLLED for (uint number = 0; number < 3 * get_work_dim(); number++, column = rest.xy, rest = rest.zwxy) {
        *(global float *)(dst + number_at(it, 0, number)) = column.x;
        *(global float *)(dst + number_at(it, 1, number)) = column.y;
    }
}

INLINE float over(float dividend, float divisor) { return as_float(divide_floats(as_uint(dividend), as_uint(divisor))); }
INLINE float crossed(float2 a, float2 b) { return a.x * b.y - a.y * b.x; }
INLINE float dotted(float2 a, float2 b) { return a.x * b.x + a.y * b.y; }

KERNEL fit(global uchar *dst, global const uchar *first, global const uchar *second, Fitting it) {
    if (item_number() >= it.count) return;
    float2 across, down, start;
    if (it.outline == LANDMARKS) {
        float2 found = (float2)(0.0f), wanted = (float2)(0.0f);
        float spread = 0.0f, along = 0.0f, around = 0.0f;
        ROLLED for (uint i = 0; i < it.points; i++) found += point_at(first, it.first, i, 0), wanted += point_at(second, it.second, i, 0);
        found *= it.shares[0], wanted *= it.shares[0];
        ROLLED for (uint i = 0; i < it.points; i++) {
            float2 from = point_at(first, it.first, i, 0) - found, to = point_at(second, it.second, i, 0) - wanted;
            spread += dotted(from, from), along += dotted(from, to), around += crossed(to, from);
        }
        across = (float2)(along, around) * over(spread, along * along + around * around);
        down = (float2)(-across.y, across.x);
        start = found - (across * wanted.x + down * wanted.y);
    } else if (it.outline == TURNED_BOX) {
        uint angle = *(global const uint *)(second + number_at(it.second, 0, 0));
        float2 turn = (float2)(0.0f);
        ROLLED for (uint i = 0; i < 2 * get_work_dim(); i++) turn = (float2)(turn.y, as_float(transcendental(i == 0 ? COS : SIN, angle, 0)));
        float2 low = point_at(first, it.first, 0, 0), high = point_at(first, it.first, 0, 2);
        across = turn * (high.x - low.x), down = (float2)(-turn.y, turn.x) * (high.y - low.y);
        start = (low + high - (across + down)) * 0.5f;
        across *= it.shares[0], down *= it.shares[1];
    } else {
        start = point_at(first, it.first, 0, 0);
        float2 b = point_at(first, it.first, 1, 0), c = point_at(first, it.first, 2, 0), d = point_at(first, it.first, 3, 0);
        float2 right = b - c, bottom = d - c, skew = start - b - bottom;
        float factor = over(1.0f, crossed(right, bottom)), g = crossed(skew, bottom) * factor, h = crossed(right, skew) * factor;
        across = (b - start + g * b) * it.shares[0], down = (d - start + h * d) * it.shares[1];
        *(global float *)(dst + number_at(it.matrices, 2, 0)) = g * it.shares[0];
        *(global float *)(dst + number_at(it.matrices, 2, 1)) = h * it.shares[1];
        *(global float *)(dst + number_at(it.matrices, 2, 2)) = 1.0f;
    }
    put_columns(dst, it.matrices, across, down, start);
}
