/* Types of up to 32 bits, each element in a word. */

#define EACH(function, words) (uint4)(function(words.x), function(words.y), function(words.z), function(words.w))

INLINE uint half_to_single(uint bits) { return as_uint(widen_half(bits)); }
INLINE uint single_to_half(uint bits) { return narrow_to_half(as_float(bits)); }

INLINE uint single_to_brain(uint bits) {
    return (bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

/* To an f32's bits, or to a 32-bit integer. */
INLINE uint4 widen(uint4 words, Type type) {
    uint sign = 1u << (8 * type.size - 1);
    if (type.kind == BOOL) return min(words, (uint4)(1));
    if (type.kind == SIGNED) return (words ^ sign) - sign;
    if (type.kind == BRAIN) return words << 16;
    if (type.kind == IEEE && type.size == 2) return EACH(half_to_single, words);
    return words;
}

INLINE uint saturate(uint bits, Type type) {
    bool is_signed = type.kind == SIGNED;
    uint most = ~0u >> (32 - 8 * type.size + is_signed);
    float x = (bits & 0x7fffffffu) > 0x7f800000u ? 0.0f : as_float(bits);
    float limit = as_float((127 + 8 * type.size - is_signed) << 23);
    if (x >= limit) return most;
    return is_signed ? (uint)(int)max(x, -limit) : (uint)max(x, 0.0f);
}

INLINE uint4 narrow(uint4 singles, Type type) {
    if (type.kind == BOOL) return min(singles << 1, (uint4)(1));
    if (type.kind == BRAIN) return EACH(single_to_brain, singles);
    if (type.kind == IEEE) return type.size == 2 ? EACH(single_to_half, singles) : singles;
    return (uint4)(saturate(singles.x, type), saturate(singles.y, type), saturate(singles.z, type), saturate(singles.w, type));
}
