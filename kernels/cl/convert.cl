/* Cast, quantise and dequantise. */

enum { CAST, QUANTIZE, DEQUANTIZE };

typedef struct {
    Type from, to;
    uint mode;
    float factor; /* the scale, or to quantise its reciprocal */
    float zero_point;
    uint by_table; /* the scale is so extreme that a device without subnormals would go wrong */
    uint sets;     /* of four elements, in a line */
} Conversion;

/* ---- Types of up to 32 bits, each element in a word ---- */

INLINE uint4 split_elements(uint4 unit, uint size) {
    if (size == 1) return (uint4)(unit.x & 255, unit.x >> 8 & 255, unit.x >> 16 & 255, unit.x >> 24);
    if (size == 2) return (uint4)(unit.x & 65535, unit.x >> 16, unit.y & 65535, unit.y >> 16);
    return unit;
}

INLINE uint4 join_elements(uint4 words, uint size) {
    if (size == 1) return (uint4)((words.x & 255) | (words.y & 255) << 8 | (words.z & 255) << 16 | words.w << 24);
    if (size == 2) return (uint4)((words.x & 65535) | words.y << 16, (words.z & 65535) | words.w << 16, 0, 0);
    return words;
}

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

/* Finds the result among the least inputs for each, which are bits that sort as the numbers do. */
INLINE uint search(uint bits, uint zero_point, global const uint *least) {
    uint sortable = bits ^ (bits >> 31 ? ~0u : 0x80000000u), result = 0;
    for (uint step = 128; step != 0; step /= 2) result += sortable >= least[result + step] ? step : 0;
    return (bits & 0x7fffffffu) > 0x7f800000u ? zero_point : result;
}

/* The low byte of each result counts steps above the lowest. OpenCL's division is not correctly
 * rounded, so this multiplies; near a tie, where that could differ, and for NaN, it searches. */
INLINE uint4 quantize(uint4 bits, Conversion conversion, global const uint *least) {
    float4 steps = as_float4(bits) * conversion.factor, nearest = rint(steps), error = fabs(steps - nearest);
    if (error.x < 0.4999f & error.y < 0.4999f & error.z < 0.4999f & error.w < 0.4999f & !conversion.by_table) {
        return as_uint4(min(max(nearest + conversion.zero_point, 0.0f), 255.0f) + 0x1p23f);
    }
    uint zero = (uint)conversion.zero_point;
    return (uint4)(search(bits.x, zero, least), search(bits.y, zero, least), search(bits.z, zero, least), search(bits.w, zero, least));
}

INLINE uint4 convert_words(uint4 words, Conversion conversion, global const uint *table) {
    Type from = conversion.from, to = conversion.to;
    uint4 wide = widen(words, from);
    if (conversion.mode == QUANTIZE) {
        uint4 steps = quantize(wide, conversion, table);
        return to.kind == SIGNED ? steps ^ 128 : steps;
    }
    if (from.kind < IEEE) {
        if (to.kind == BOOL) return min(wide, (uint4)(1));
        if (to.kind < IEEE) return wide;
        float4 real = from.kind == SIGNED ? convert_float4(as_int4(wide)) : convert_float4(wide);
        wide = as_uint4(conversion.mode == DEQUANTIZE ? (real - conversion.zero_point) * conversion.factor : real);
        if (conversion.by_table) wide = (uint4)(table[words.x], table[words.y], table[words.z], table[words.w]);
    }
    return narrow(wide, to);
}

#define FOURS 4

/* Each work-item takes up to FOURS sets of four aligned elements, as far apart as its line has items. */
KERNEL convert_fours(global uchar *dst, global const uchar *src, global const uint *table, Nest nest, Conversion conversion) {
    if (item_number() >= nest.items) return;
    Place place = locate(&nest, item_number());
    uint from = conversion.from.size, to = conversion.to.size;
    uint4 units[FOURS];
    UNROLL for (uint i = 0; i < FOURS; i++) {
        uint set = min(place.along + i * nest.line.value, conversion.sets - 1);
        units[i] = load_unit(src + (place.src.x + set * 4 * from), 4 * from);
    }
    UNROLL for (uint i = 0; i < FOURS; i++) {
        uint set = place.along + i * nest.line.value;
        if (set >= conversion.sets) break;
        uint4 words = convert_words(split_elements(take_first(units, FOURS), from), conversion, table);
        store_unit(dst + (place.dst + set * 4 * to), 4 * to, join_elements(words, to));
    }
}

KERNEL convert_ones(global uchar *dst, global const uchar *src, global const uint *table, Nest nest, Conversion conversion) {
    if (item_number() >= nest.items) return;
    Place place = locate(&nest, item_number());
    uint from = conversion.from.size, to = conversion.to.size;
    uint4 words = load_unit(src + (place.src.x + place.along * from), from);
    store_unit(dst + (place.dst + place.along * to), to, convert_words(words, conversion, table));
}

/* ---- Any cast, in integer arithmetic ---- */

INLINE ulong truncate_saturating(Number number, Type type) {
    ulong most = (type.kind == SIGNED ? sign_of(type) : 2 * sign_of(type)) - 1;
    ulong limit = !number.is_negative ? most : type.kind == SIGNED ? most + 1 : 0;
    int exponent = number.exponent;
    ulong whole = exponent <= -64 ? 0 : exponent <= 0 ? number.magnitude >> -exponent
                : exponent <= leading_zeros(number.magnitude) ? number.magnitude << exponent : limit;
    return number.is_nan ? 0 : min(whole, limit);
}

KERNEL cast_wide(global uchar *dst, global const uchar *src, global const uint *table, Nest nest, Conversion conversion) {
    if (item_number() >= nest.items) return;
    Place place = locate(&nest, item_number());
    Type from = conversion.from, to = conversion.to;
    Number number = unpack(load_element(src + (place.src.x + place.along * from.size), from), from);
    ulong bits = min(number.magnitude, (ulong)1);
    if (to.kind >= IEEE) {
        bits = pack_float(number, to);
    } else if (to.kind != BOOL) {
        bits = from.kind >= IEEE ? truncate_saturating(number, to) : number.magnitude;
        if (number.is_negative) bits = -bits;
    }
    store_element(dst + (place.dst + place.along * to.size), to, bits);
}
