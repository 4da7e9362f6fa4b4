/* Averages sorted updates with the values that they land on.
 *
 * Each launch takes one window of the sorted pairs, which bounds its serial chains. At most one
 * slot runs on into the next window, and its sums are carried there. */

typedef struct {
    Type type;
    uint pairs;              /* offsets count words of the scratch buffer */
    uint carry_in, carry_out;
    uint start, end, includes_self;
} Window;

/* A float's sum is an f32 in x. An integer's has 96 bits in xyz, of values made unsigned by
 * flipping their sign bit. The count is in w. */
INLINE uint4 accumulate(uint4 sum, ulong bits, Type type) {
    if (type.kind == IEEE) {
        float value = type.size == 2 ? widen_half((uint)bits) : as_float((uint)bits);
        return (uint4)(as_uint(sum.w == 0 ? value : as_float(sum.x) + value), 0, 0, sum.w + 1);
    }
    ulong before = upsample(sum.y, sum.x), after = before + (type.kind == SIGNED ? bits ^ sign_of(type) : bits);
    return (uint4)((uint)after, (uint)(after >> 32), sum.z + (after < before), sum.w + 1);
}

INLINE ulong average(uint4 sum, Type type) {
    /* OpenCL's float division is not correctly rounded, so floats are divided as integers too. */
    const Type single = {IEEE, 4};
    Number number = unpack(sum.x, single), count = unpack(as_uint((float)sum.w), single);
    bool is_float = type.kind == IEEE;
    int spare = leading_zeros(number.magnitude | 1);
    uint rest = is_float ? 0 : sum.z;
    ulong quotient = divide(&rest, is_float ? number.magnitude << spare : upsample(sum.y, sum.x), is_float ? (uint)count.magnitude : sum.w);
    if (!is_float) return type.kind == SIGNED ? quotient ^ sign_of(type) : quotient;
    number.magnitude = quotient | min(rest, 1u);
    number.exponent -= spare + count.exponent;
    uint mean = (uint)pack_float(number, single);
    return type.size == 2 ? narrow_to_half(as_float(mean)) : mean;
}

/* One work-item for each element of each pair. The first with each key takes all that share it. */
KERNEL mean(global uchar *dst, global const uchar *updates, global uint *scratch, Slice slice, Window window) {
    uint position = item_number();
    if (position >= slice.items) return;
    uint element = take_digit(&position, slice.units), valid = scratch[VALID], end = min(window.end, valid);
    position += window.start;
    if (position >= end) return;
    global const uint2 *pairs = (global const uint2 *)(scratch + window.pairs);
    uint key = pairs[position].x;
    bool continues = position != 0 && pairs[position - 1].x == key;
    if (continues && position != window.start) return;

    Offsets at = locate_unit(&slice, element);
    global uchar *to = dst + (at.dst + key * slice.key_bytes);
    uint4 sum = continues ? ((global uint4 *)(scratch + window.carry_in))[element]
                          : window.includes_self ? accumulate((uint4)(0), load_element(to, window.type), window.type) : (uint4)(0);
    for (; position < end && pairs[position].x == key; position++) {
        sum = accumulate(sum, load_element(updates + (at.src + pairs[position].y), window.type), window.type);
    }
    if (position < valid && pairs[position].x == key) ((global uint4 *)(scratch + window.carry_out))[element] = sum;
    else store_element(to, window.type, average(sum, window.type));
}
