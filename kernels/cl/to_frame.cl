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

INLINE float4 clipped(float4 numbers, Coordinates it) {
    float4 limits = (float4)((float)it.limits[0], (float)it.limits[1], (float)it.limits[0], (float)it.limits[1]);
    return it.limits[0] == 0 ? numbers : select(fmin(fmax(numbers, 0.0f), limits), numbers, isnan(numbers));
}

KERNEL to_frame(global uchar *dst, global const uchar *src, global const uchar *boxes, global const uchar *count,
                Coordinates it, Regions regions) {
    uint picture = item_number();
    if (picture >= it.count) return;
    uint item = take_digit(&picture, it.items), moved = it.numbers < 4 ? 2 : 4;
    uint to = it.offsets[0] + picture * it.picture_strides[0] + item * it.item_strides[0];
    uint from = it.offsets[1] + picture * it.picture_strides[1] + item * it.item_strides[1];
    Placing across = it.spans[0], down = it.spans[1];
    if (regions.are_given) place_box(boxes, count, regions, picture, it.width, it.height, &across, &down);

    /* A point is a box whose two corners are the same. */
    float4 box = (float4)(0.0f);
    if (across.to != 0) {
        uint second = from + (moved - 2) * it.strides[1];
        box = as_float4((uint4)(word_at(src, from), word_at(src, from + it.strides[1]), word_at(src, second), word_at(src, second + it.strides[1])));
        /* One axis at a time: two divisions at once take too many of a Mali's registers. */
        ROLLED for (uint axis = 0; axis < 2 * get_work_dim(); axis++, across = down) {
            box = (float4)(box.y, in_frame(across, box.x), box.w, in_frame(across, box.z));
        }
        if (it.is_sideways) box = box.yxwz;
        box = clipped(select(fmax(box, box.zwxy), fmin(box, box.zwxy), (int4)(-1, -1, 0, 0)), it);
    }
    ROLLED for (uint number = 0; number < it.numbers; number++, box = box.yzwx) {
        uint bits = number < moved ? as_uint(box.x) : word_at(src, from + number * it.strides[1]);
        *(global uint *)(dst + (to + number * it.strides[0])) = bits;
    }
}
