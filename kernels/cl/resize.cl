/* A work-item makes one element of a resized tensor, of its argmax, or of its comparison. */

enum { VALUES, ARG_MAX, AT_LEAST, BELOW };

/* Extents and the output's strides are innermost first. An argmax goes through all `channels`, and the others one. */
typedef struct {
    uint items, ending, channels, bound, size, offset, strides[4];
    Divisor extents[3];
    Spacing across, down;
} Resizing;

KERNEL resize(global uchar *dst, global const uchar *src, Numbers input, Resizing it) {
    uint picture = item_number();
    if (picture >= it.items) return;
    uint x = take_digit(&picture, it.extents[0]), y = take_digit(&picture, it.extents[1]), plane = take_digit(&picture, it.extents[2]);
    uint to = it.offset + x * it.strides[0] + y * it.strides[1] + plane * it.strides[2] + picture * it.strides[3];
    Neighbours across = neighbours(it.across, x), down = neighbours(it.down, y);
    uint at = input.offset + picture * input.strides[0] + plane * input.strides[1] + down.first * input.strides[2] + across.first * input.strides[3];
    uint below = (down.second - down.first) * input.strides[2], beside = (across.second - across.first) * input.strides[3];
    float value = 0.0f, best = 0.0f;
    uint result = 0;
    for (uint channel = 0; channel < it.channels; channel++, at += input.strides[1]) {
        float top = mixed(across, real_at(src, input, at), real_at(src, input, at + beside));
        value = mixed(down, top, mixed(across, real_at(src, input, at + below), real_at(src, input, at + below + beside)));
        float rounded = input.size == 4 ? value : input.size == 2 ? widen_half(narrow_to_half(value)) : rint(value);
        if (channel == 0 || (!is_nan(as_uint(best)) && (rounded > best || is_nan(as_uint(rounded))))) best = rounded, result = channel;
    }
    if (it.ending == VALUES) result = input.size == 4 ? as_uint(value) : input.size == 2 ? narrow_to_half(value) : (uint)(int)best;
    else if (it.ending != ARG_MAX) result = by_order(COMPARE, as_uint(value), it.bound, IEEE, it.ending == BELOW ? 1 : 6);
    store_unit(dst + to, it.size, (uint4)(result, 0, 0, 0));
}
