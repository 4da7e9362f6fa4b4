/* Takes points and boxes from a prepared picture back to its frame, as `Mapping` does in core. */

/* Each pair has the output's and then the input's. A limit of 0 clips nothing. */
typedef struct {
    uint count, numbers, is_sideways, width, height, limits[2], offsets[2], picture_strides[2], item_strides[2], strides[2];
    Divisor items;
    Placing spans[2];
} Coordinates;

INLINE float in_frame(Placing span, float position) {
    float step = as_float(divide_floats(as_uint((float)span.from), as_uint((float)span.to)));
    float edge = (float)(span.step == 1 ? span.first : span.first + 1);
    return edge + (position - (float)(int)span.margin) * (span.step == 1 ? step : -step);
}

/* By comparisons, which keep a NaN and a negative zero. */
INLINE float4 clipped(float4 numbers, Coordinates it) {
    float4 limits = (float4)((float)it.limits[0], (float)it.limits[1], (float)it.limits[0], (float)it.limits[1]);
    return it.limits[0] == 0 ? numbers : select(select(numbers, limits, numbers > limits), (float4)(0.0f), numbers < (float4)(0.0f));
}

/* Where a work-item's numbers lie in the output and in the input, and their picture. */
INLINE uint4 item_of(Coordinates it) {
    uint picture = item_number(), item = take_digit(&picture, it.items);
    return (uint4)(it.offsets[0] + picture * it.picture_strides[0] + item * it.item_strides[0],
                   it.offsets[1] + picture * it.picture_strides[1] + item * it.item_strides[1], picture, 0);
}

INLINE uint moved_numbers(Coordinates it) { return it.numbers < 4 ? 2 : 4; }

/* A point is a box whose two corners are the same. */
INLINE float4 box_at(global const uchar *src, Coordinates it, uint from) {
    uint second = from + (moved_numbers(it) - 2) * it.strides[1];
    return as_float4((uint4)(word_at(src, from), word_at(src, from + it.strides[1]), word_at(src, second), word_at(src, second + it.strides[1])));
}

INLINE void put_item(global uchar *dst, global const uchar *src, Coordinates it, uint4 item, float4 moved) {
    float4 box = moved;
    ROLLED for (uint number = 0; number < it.numbers; number++, box = box.yzwx) {
        uint bits = number < moved_numbers(it) ? as_uint(box.x) : word_at(src, item.y + number * it.strides[1]);
        *(global uint *)(dst + (item.x + number * it.strides[0])) = bits;
    }
}

KERNEL to_frame(global uchar *dst, global const uchar *src, global const uchar *boxes, global const uchar *count,
                Coordinates it, Regions regions) {
    if (item_number() >= it.count) return;
    uint4 item = item_of(it);
    Placing across = it.spans[0], down = it.spans[1];
    if (regions.are_given) place_box(boxes, count, regions, item.z, it.width, it.height, &across, &down);
    float4 box = (float4)(0.0f);
    if (across.to != 0) {
        box = box_at(src, it, item.y);
        /* One axis at a time: two divisions at once take too many of a Mali's registers. */
        ROLLED for (uint axis = 0; axis < 2 * get_work_dim(); axis++, across = down) {
            box = (float4)(box.y, in_frame(across, box.x), box.w, in_frame(across, box.z));
        }
        if (it.is_sideways) box = box.yxwz;
        box = clipped(select(fmax(box, box.zwxy), fmin(box, box.zwxy), (int4)(-1, -1, 0, 0)), it);
    }
    put_item(dst, src, it, item, box);
}

KERNEL to_frame_by_matrices(global uchar *dst, global const uchar *src, global const uchar *matrices, global const uchar *count,
                            Coordinates it, Warps warps) {
    if (item_number() >= it.count) return;
    uint4 item = item_of(it);
    float4 around = (float4)(0.0f);
    if (is_in_use(count, warps.count, item.z)) {
        float4 box = box_at(src, it, item.y);
        ROLLED for (uint corner = 0; corner < 4 * get_work_dim(); corner++) {
            float2 point = (float2)(corner == 1 || corner == 2 ? box.z : box.x, corner < 2 ? box.y : box.w);
            float4 moved = through_matrix(matrices, warps, item.z, point).xyxy;
            int4 is_beyond = select(moved > around, moved < around, (int4)(-1, -1, 0, 0));
            around = corner == 0 ? moved : select(around, moved, is_beyond);
        }
        around = clipped(around, it);
    }
    put_item(dst, src, it, item, around);
}
