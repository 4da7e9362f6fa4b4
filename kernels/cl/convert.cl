/* Cast, quantise and dequantise: passes of one stage, in straight-line code. */

enum { CAST, QUANTIZE, DEQUANTIZE };

typedef struct {
    Type from, to;
    uint mode;
    float factor; /* the scale, or to quantise its reciprocal */
    float zero_point;
    uint by_table; /* the scale is so extreme that a device without subnormals would go wrong */
} Conversion;

/* Finds the result among the least inputs for each, which are bits that sort as the numbers do. */
INLINE uint search(uint bits, uint zero_point, global const uint *least) {
    uint sortable = bits ^ (bits >> 31 ? ~0u : 0x80000000u), result = 0;
    for (uint step = 128; step != 0; step /= 2) result += sortable >= least[result + step] ? step : 0;
    return (bits & 0x7fffffffu) > 0x7f800000u ? zero_point : result;
}

/* One comparison decides between the two results that lie around `steps`. */
INLINE uint decide(uint bits, float steps, float zero_point, global const uint *least) {
    uint sortable = bits ^ (bits >> 31 ? ~0u : 0x80000000u);
    if ((bits & 0x7fffffffu) > 0x7f800000u) return (uint)zero_point;
    uint lower = (uint)fmin(fmax(floor(steps) + zero_point, 0.0f), 254.0f);
    return lower + (sortable >= least[lower + 1]);
}

/* The low byte of each result counts steps above the lowest. OpenCL's division is not correctly
 * rounded, so this multiplies; near a tie, where that could differ, and for NaN, it asks the table. */
INLINE uint4 quantize(uint4 bits, Conversion conversion, global const uint *least) {
    float zero = conversion.zero_point;
    float4 steps = as_float4(bits) * conversion.factor, nearest = steps + 0x1.8p23f - 0x1.8p23f, error = fabs(steps - nearest);
    if (error.x < 0.4999f & error.y < 0.4999f & error.z < 0.4999f & error.w < 0.4999f) {
        return as_uint4(fmin(fmax(nearest + zero, 0.0f), 255.0f) + 0x1p23f);
    }
    return (uint4)(decide(bits.x, steps.x, zero, least), decide(bits.y, steps.y, zero, least),
                   decide(bits.z, steps.z, zero, least), decide(bits.w, steps.w, zero, least));
}

/* The branches come before the sets, so that each is paid once for all. */
INLINE void convert_sets(uint4 *words, Conversion conversion, global const uint *table) {
    Type from = conversion.from, to = conversion.to;
#define EACH_AS(function, kind, size) { const Type known = {kind, size}; EACH_SET words[set] = function(words[set], known); }
    if (conversion.mode == DEQUANTIZE && conversion.by_table) {
        EACH_SET words[set] = (uint4)(table[words[set].x], table[words[set].y], table[words[set].z], table[words[set].w]);
    } else {
        if (from.kind == BOOL) EACH_AS(widen, BOOL, 1)
        else if (from.kind == SIGNED) EACH_AS(widen, SIGNED, from.size)
        else if (from.kind == BRAIN) EACH_AS(widen, BRAIN, 2)
        else if (from.kind == IEEE && from.size == 2) EACH_AS(widen, IEEE, 2)
        if (conversion.mode == QUANTIZE) {
#define SEARCH(bits) search(bits, (uint)conversion.zero_point, table)
            EACH_SET {
                uint4 reals = take_first(words, SETS);
                uint4 steps = conversion.by_table ? EACH(SEARCH, reals) : quantize(reals, conversion, table);
                words[SETS - 1] = to.kind == SIGNED ? steps ^ 128 : steps;
            }
            return;
        }
        if (from.kind < IEEE) {
            if (to.kind == BOOL) EACH_SET words[set] = min(words[set], (uint4)(1));
            if (to.kind < IEEE) return;
            /* A small integer that is put in the low bits of 1.5 * 2^23 needs no converting, which is slow. */
            float offset = 0x1.8p23f + conversion.zero_point;
            if (from.size < 4) EACH_SET words[set] = as_uint4((as_float4(words[set] + 0x4b400000u) - offset) * conversion.factor);
            else if (from.kind == SIGNED) EACH_SET words[set] = as_uint4(convert_float4(as_int4(words[set])));
            else EACH_SET words[set] = as_uint4(convert_float4(words[set]));
        }
    }
    if (to.kind == BOOL) EACH_AS(narrow, BOOL, 1)
    else if (to.kind == BRAIN) EACH_AS(narrow, BRAIN, 2)
    else if (to.kind == SIGNED) EACH_AS(narrow, SIGNED, to.size)
    else if (to.kind == UNSIGNED) EACH_AS(narrow, UNSIGNED, to.size)
    else if (to.size == 2) EACH_AS(narrow, IEEE, 2)
}

#define CONVERT_ARGUMENTS global uchar *dst, global const uchar *src, global const uint *table, Conversion conversion

/* Each move is that of four aligned elements. */
KERNEL convert_fours(CONVERT_ARGUMENTS, Nest nest, Moves moves) {
    if (item_number() >= nest.items) return;
    Place place = locate_watching(&nest, item_number(), 0, moves.level);
    int left = start_moves(&moves, &place);
    uint from = conversion.from.size, from_step = moves.src[0] << moves.log_step, read = place.src.x + place.along * 4 * from;
    uint to = conversion.to.size, to_step = moves.dst << moves.log_step, written = place.dst + place.along * 4 * to;
    ROLLED for (; left > 0; left -= SETS, read += SETS * from_step, written += SETS * to_step) {
        uint4 words[SETS];
#define READ_FOURS(size) { \
            EACH_SET words[set] = load_unit(src + (read + min(set, (uint)left - 1) * from_step), 4 * size); \
            EACH_SET words[set] = split_elements(words[set], size); \
        }
        if (from == 1) READ_FOURS(1) else if (from == 2) READ_FOURS(2) else READ_FOURS(4)
        convert_sets(words, conversion, table);
#define WRITE_FOURS(size) { EACH_SET if (set < left) store_unit(dst + (written + set * to_step), 4 * size, join_elements(words[set], size)); }
        if (to == 1) WRITE_FOURS(1) else if (to == 2) WRITE_FOURS(2) else WRITE_FOURS(4)
    }
}

/* Any view. */
KERNEL convert_lanes(CONVERT_ARGUMENTS, Pass pass) {
    if (item_number() >= pass.items) return;
    uint4 firsts, edges = locate_item(&pass, &firsts, 2, 0);
    for (uint turn = 0; turn < TURNS; turn++) {
        Induction to = {firsts.x + turn * pass.set.inductions[0], pass.lane.inductions[0], pass.set.inductions[0]};
        Induction from = {firsts.y + turn * pass.set.inductions[1], pass.lane.inductions[1], pass.set.inductions[1]};
        uint mask = lanes_inside(&pass, edges, turn);
        uint4 words[SETS];
        EACH_SET words[set] = (uint4)(0);
        read_lanes(words, src, from, conversion.from.size, mask);
        convert_sets(words, conversion, table);
        write_lanes(dst, words, to, conversion.to.size, mask);
    }
}
