/* Cast, quantise and dequantise: passes of one stage, in straight-line code. */

enum { CAST, QUANTIZE, DEQUANTIZE };

typedef struct {
    Type from, to;
    uint mode;
    float factor; /* the scale, or to quantise its reciprocal */
    float zero_point;
    uint by_table; /* the scale is so extreme that a device without subnormals would go wrong */
    uint fours; /* in a line of `convert_fours` */
} Conversion;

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
        uint set = min(place.along + i * nest.line.value, conversion.fours - 1);
        units[i] = load_unit(src + (place.src.x + set * 4 * from), 4 * from);
    }
    UNROLL for (uint i = 0; i < FOURS; i++) {
        uint set = place.along + i * nest.line.value;
        if (set >= conversion.fours) break;
        uint4 words = convert_words(split_elements(take_first(units, FOURS), from), conversion, table);
        store_unit(dst + (place.dst + set * 4 * to), 4 * to, join_elements(words, to));
    }
}

/* Any view. Its masks cost a tenth of the speed where rows line up. */
KERNEL convert_lanes(global uchar *dst, global const uchar *src, global const uint *table, Pass pass, Conversion conversion) {
    if (item_number() >= pass.items) return;
    uint4 firsts, edges = locate_item(&pass, &firsts, 2, 0);
    for (uint turn = 0; turn < TURNS; turn++) {
        Track to = {firsts.x + turn * pass.set.tracks[0], pass.lane.tracks[0], pass.set.tracks[0]};
        Track from = {firsts.y + turn * pass.set.tracks[1], pass.lane.tracks[1], pass.set.tracks[1]};
        uint mask = lanes_inside(&pass, edges, turn);
        uint4 words[SETS];
        EACH_SET words[set] = (uint4)(0);
        read_lanes(words, src, from, conversion.from.size, mask);
        EACH_SET {
            uint4 converted = convert_words(take_first(words, SETS), conversion, table);
            words[SETS - 1] = converted;
        }
        write_lanes(dst, words, to, conversion.to.size, mask);
    }
}

KERNEL cast_wide(global uchar *dst, global const uchar *src, global const uint *table, Pass pass, Conversion conversion) {
    if (item_number() >= pass.items) return;
    uint4 firsts, edges = locate_item(&pass, &firsts, 2, 0);
    if (lanes_inside(&pass, edges, 0) == 0) return;
    Type from = conversion.from, to = conversion.to;
    store_element(dst + firsts.x * to.size, to, cast_bits(load_element(src + firsts.y * from.size, from), from, to));
}
