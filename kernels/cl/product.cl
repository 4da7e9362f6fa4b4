/* A work-item makes one element of a matrix product, in the order that core/src/ops/matmul.rs gives. */

/* Extents and the output's strides are innermost first. With `has_quads`, both sides are f32 in aligned fours. */
typedef struct {
    uint items, depth, has_quads, size, offset, strides[4];
    float scale;
    Divisor extents[3];
} Multiplying;

KERNEL multiply(global uchar *dst, global const uchar *left, global const uchar *right, Numbers rows, Numbers columns, Multiplying it) {
    uint outer = item_number();
    if (outer >= it.items) return;
    uint column = take_digit(&outer, it.extents[0]), row = take_digit(&outer, it.extents[1]), inner = take_digit(&outer, it.extents[2]);
    uint a = rows.offset + outer * rows.strides[0] + inner * rows.strides[1] + row * rows.strides[2];
    uint b = columns.offset + outer * columns.strides[0] + inner * columns.strides[1] + column * columns.strides[2];
    global uchar *to = dst + (it.offset + column * it.strides[0] + row * it.strides[1] + inner * it.strides[2] + outer * it.strides[3]);
    float4 sums = (float4)(0.0f);
    if (rows.size + columns.size == 2) {
        int sum = 0;
        for (uint k = 0; k < it.depth; k++, a += rows.strides[3], b += columns.strides[3]) sum += code_at(left, rows, a) * code_at(right, columns, b);
        sums.x = (float)sum;
    } else if (it.has_quads) {
        LOADS_AHEAD for (uint k = 0; k < it.depth / 4; k++) {
            float4 x = ((global const float4 *)(left + a))[k], y = ((global const float4 *)(right + b))[k];
            sums = with_term(with_term(with_term(with_term(sums, x.x, y.x), x.y, y.y), x.z, y.z), x.w, y.w);
        }
    } else {
        for (uint k = 0; k < it.depth; k++, a += rows.strides[3], b += columns.strides[3]) sums = with_term(sums, real_at(left, rows, a), real_at(right, columns, b));
        for (uint k = it.depth; k % 4 != 0; k++) sums = (float4)(sums.y, sums.z, sums.w, sums.x + 0.0f);
    }
    float result = total_of(sums) * it.scale;
    if (it.size == 2) *(global ushort *)to = (ushort)narrow_to_half(result);
    else *(global float *)to = result;
}
