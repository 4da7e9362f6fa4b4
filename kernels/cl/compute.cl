/* One stage of a pass, on all of a work-item's lanes. */

typedef struct {
    uint code;   /* a byte each: the code, its detail (see src/launch/stages.rs), and the types before and after */
    uint supply; /* a byte each: the supply and the count of predicates; then how many blocks on those lie */
    uint value;  /* a scalar, or the byte at which a constant starts */
    uint extra;  /* the scalar's upper half, or what the code needs besides */
} Stage;

/* The order of the constants in src/launch/stages.rs. Inductions come first. */
enum { SAVED = INDUCTIONS, SCALAR = 16 };

INLINE Type type_in(uint byte) {
    Type type = {byte & 15, byte >> 4 & 15};
    return type;
}

INLINE uint code_of(Stage stage) { return stage.code & 255; }
INLINE uint detail_of(Stage stage) { return stage.code >> 8 & 255; }
INLINE Type from_of(Stage stage) { return type_in(stage.code >> 16); }
INLINE Type to_of(Stage stage) { return type_in(stage.code >> 24); }
INLINE uint supply_of(Stage stage) { return stage.supply & 255; }

#ifdef WIDE
#define EACH_LANE(result) { \
        uint a = values[0].x, b = seconds[0].x; \
        values[0] = (uint4)((result), 0, 0, 0); \
    }
#else
#define EACH_LANE(result) EACH_SET { \
        uint4 as = values[set], bs = seconds[set]; \
        uint a = as.x, b = bs.x, x = (result); \
        a = as.y, b = bs.y; \
        uint y = (result); \
        a = as.z, b = bs.z; \
        uint z = (result); \
        a = as.w, b = bs.w; \
        values[set] = (uint4)(x, y, z, (result)); \
    }
#endif

/* Adding this rounds a small number to even, and leaves it in the low bits. */
#define ROUNDER 0x1.8p23f

/* Converting is slow, and an integer of up to 16 bits needs none. The general kernel would spill by this,
 * except on the T860, where it would without. */
#define SPARES_CONVERTING IF_OWN(true, IF_ROOMY(false, true))
INLINE float small_to_float(uint word) { return SPARES_CONVERTING ? as_float(word + as_uint(ROUNDER)) - ROUNDER : (float)(int)word; }

/* Multiplies by the reciprocal of the scale, unless that could round to another whole number than
 * dividing would. Then it returns false, and changes nothing. */
INLINE bool quantize_roughly(uint4 *values, float reciprocal, float rounder, float least) {
    bool is_safe = true;
    EACH_SET {
        float4 steps = as_float4(values[set]) * reciprocal, error = fabs(steps - (steps + rounder - rounder));
        is_safe &= error.x < 0.4999f & error.y < 0.4999f & error.z < 0.4999f & error.w < 0.4999f;
    }
    if (is_safe) EACH_SET values[set] = as_uint4(fmin(fmax(as_float4(values[set]) * reciprocal + rounder, least), least + 255.0f));
    return is_safe;
}

/* A code from WIDEN on. Returns whether it did the work of the next two stages. */
INLINE bool change(Stage stage, uint4 *values) {
    const uint4 *seconds = values;
    uint code = code_of(stage);
    float value = as_float(stage.value), extra = as_float(stage.extra);
    Type from = from_of(stage), to = to_of(stage);
    if (code <= MUL_SCALAR) {
        if (code == MUL_SCALAR) EACH_LANE(as_uint(as_float(a) * value))
        else if (code == ADD_SCALAR) EACH_LANE(as_uint(as_float(a) + value))
        else if (code == WIDEN) EACH_SET values[set] = widen(values[set], from);
        else if (to.kind == BRAIN) EACH_LANE(single_to_brain(a))
        else if (to.kind == IEEE) EACH_LANE(single_to_half(a))
        else EACH_SET values[set] &= to.size == 1 ? 255u : 65535u;
    } else if (code <= TRUNC) {
        if (code == FLOOR) EACH_LANE(as_uint(floor(unflushed(a, SIGN_BIT))) | (a & SIGN_BIT))
        else if (code == CEIL) EACH_LANE(as_uint(ceil(unflushed(a, 0))) | (a & SIGN_BIT))
        else if (code == TRUNC) EACH_LANE(as_uint(trunc(as_float(a))) | (a & SIGN_BIT))
        else EACH_LANE(as_uint(rint(as_float(a))) | (a & SIGN_BIT))
    } else if (code <= DEQUANTIZE) {
        if (code == SATURATE) EACH_LANE(saturate(a, to))
        else if (code == TO_FLOAT && SPARES_CONVERTING && from.size < 4) EACH_LANE(as_uint(small_to_float(a)))
        else if (code == TO_FLOAT && from.kind == SIGNED) EACH_LANE(as_uint((float)(int)a))
        else if (code == TO_FLOAT) EACH_LANE(as_uint((float)a))
        else if (code == NONZERO) EACH_LANE(min(a & stage.extra, 1u))
        else EACH_LANE(as_uint((small_to_float(a) - extra) * value))
    } else {
        float lowest = -(float)detail_of(stage), least = lowest - extra;
        if (code == QUANTIZE_ROUGHLY) return quantize_roughly(values, value, ROUNDER + extra, ROUNDER + lowest);
        EACH_LANE(as_uint(fmin(fmax(is_nan(a) ? 0.0f : as_float(a), least), least + 255.0f) + ROUNDER) + (uint)(int)extra)
    }
    return false;
}

/* A code from DIV up to CAST_WIDE, on one lane. */
INLINE uint calculate_lane(uint code, uint a, uint b, uint kind) {
    return code >= LOG ? transcendental(code, a, b) : calculate(code, a, b, kind);
}

#ifndef WIDE
/* Replaces each set by its guesses if all are sure, and returns a bit for each that it left. */
INLINE uint guess_sets(uint code, uint4 *values, const uint4 *seconds) {
    uint left = 0;
    EACH_SET {
        bool is_sure = true;
        uint4 as = values[set], bs = seconds[set];
        uint x = guess(code, as.x, bs.x, &is_sure), y = guess(code, as.y, bs.y, &is_sure);
        uint z = guess(code, as.z, bs.z, &is_sure), w = guess(code, as.w, bs.w, &is_sure);
        if (is_sure) values[set] = (uint4)(x, y, z, w);
        else left |= 1 << set;
    }
    return left;
}

/* A code from DIV up to CAST_WIDE, on all lanes. */
INLINE void calculate_lanes(uint code, uint kind, uint4 *values, uint4 *seconds) {
    uint left = (1 << SETS) - 1;
    /* Only an own kernel is told of a fused multiply-add, which the T860 lacks. So many copies of a stand-in
     * for it would take minutes to compile. */
#if defined HAS_FMA && !defined GROUP
    if (code == DIV && kind >= IEEE) left = guess_sets(DIV, values, seconds);
    else if (code == SQRT) left = guess_sets(SQRT, values, seconds);
    else if (code == EXP) left = guess_sets(EXP, values, seconds);
    else if (code == SIGMOID) left = guess_sets(SIGMOID, values, seconds);
    if (left == 0) return;
    if (code >= LOG) {
        EACH_LANE(transcendental(code, a, b))
        return;
    }
#endif
    /* The exact ways are long, so the lanes take turns at one copy of them. The count is hidden to keep it so. */
    for (uint turn = 0; turn < 4 * SETS * get_work_dim(); turn++) {
        uint result = left >> turn / 4 & 1 ? calculate_lane(code, values[0].x, seconds[0].x, kind) : values[0].x;
        EACH_SET {
            uint next = (set + 1) % SETS;
            values[set] = (uint4)(values[set].y, values[set].z, values[set].w, set + 1 < SETS ? values[next].x : result);
            seconds[set] = (uint4)(seconds[set].y, seconds[set].z, seconds[set].w, seconds[next].x);
        }
    }
}
#endif

/* A code from ADD_FLOATS to CAST_WIDE. Values of under 32 bits are widened, but not yet the seconds. */
INLINE void combine(Stage stage, uint4 *values, uint4 *seconds) {
    Type from = from_of(stage);
    uint code = code_of(stage), kind = from.kind;
#ifdef WIDE
    if (from.size == 8 || code == CAST_WIDE) {
        ulong a = upsample(from.size == 8 ? values[0].y : 0, values[0].x), b = upsample(seconds[0].y, seconds[0].x);
        if (code == CAST_WIDE) a = cast_bits(a, from, to_of(stage));
        else if (kind >= IEEE && code >= MIN && code <= REM) a = calculate_doubles(code, a, b, detail_of(stage));
        else a = calculate_wide(code, a, b, kind, detail_of(stage));
        values[0] = (uint4)((uint)a & ~0u >> 8 * sub_sat(4u, to_of(stage).size), (uint)(a >> 32), 0, 0);
        return;
    }
#endif
    if (from.size < 4 && kind != UNSIGNED) EACH_SET seconds[set] = widen(seconds[set], from);
    if (code <= MUL_FLOATS) {
        if (code == MUL_FLOATS) EACH_LANE(as_uint(as_float(a) * as_float(b)))
        else if (code == ADD_FLOATS) EACH_LANE(as_uint(as_float(a) + as_float(b)))
        else EACH_LANE(as_uint(as_float(a) - as_float(b)))
    } else if (code <= COMPARE) {
        if (code >= MIN) EACH_LANE(by_order(code, a, b, kind, detail_of(stage)))
        else if (code <= SUB) EACH_LANE(code == ADD ? a + b : a - b)
        else if (code == MUL) EACH_LANE(a * b)
        else if (code == ABS) EACH_LANE(kind == SIGNED && a >= SIGN_BIT ? -a : a)
        else EACH_LANE(code == AND ? a & b : code == OR ? a | b : a ^ b)
    } else {
#ifdef WIDE
        EACH_LANE(calculate_lane(code, a, b, kind))
#else
        calculate_lanes(code, kind, values, seconds);
#endif
    }
}
