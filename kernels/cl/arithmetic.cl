/* Functions of one or two elements, on the bits of an f32 or an integer. OpenCL's own division,
 * square root and exp differ from device to device, so these are built from exact operations. */

/* src/launch/code.rs reads these. Each is followed by a comma, and no comment among them has one. */
enum {
    READ_IN, LOOK_UP, WRITE, SAVE, TAKE, TEST, OTHERWISE,
    /* With second values. */
    ADD_FLOATS, SUB_FLOATS, MUL_FLOATS, ADD, SUB, MUL, AND, OR, XOR, ABS, MIN, MAX, COMPARE,
    DIV, MOD, REM, SQRT, EXP, SIGMOID, SIGN, LOG, POW, TANH, ERF, SIN, COS, CAST_WIDE,
    /* Without. */
    WIDEN, NARROW, ADD_SCALAR, MUL_SCALAR, FLOOR, CEIL, NEAREST_EVEN, TRUNC,
    TO_FLOAT, SATURATE, NONZERO, DEQUANTIZE, QUANTIZE_ROUGHLY, QUANTIZE,
};

#define SIGN_BIT 0x80000000u
#define INFINITE 0x7f800000u
#define QUIET_NAN 0x7fc00000u
#define LEAST_NORMAL 0x800000u

INLINE bool is_nan(uint bits) { return (bits & ~SIGN_BIT) > INFINITE; }

/* A device may flush subnormals. Those of this `sign` round as the least normal number does. */
INLINE float unflushed(uint bits, uint sign) { return as_float((bits ^ sign) - 1 < LEAST_NORMAL ? sign | LEAST_NORMAL : bits); }

/* Bits that sort as the numbers do, with -0 below +0. */
INLINE uint sortable(uint bits, uint kind) {
    return kind >= IEEE ? bits ^ ((uint)((int)bits >> 31) | SIGN_BIT) : kind == SIGNED ? bits ^ SIGN_BIT : bits;
}

/* MIN, MAX or COMPARE. The bits of `verdicts` are the results for less, equal and greater. */
INLINE uint by_order(uint code, uint a, uint b, uint kind, uint verdicts) {
    bool is_less = sortable(a, kind) < sortable(b, kind), is_unordered = kind >= IEEE && (is_nan(a) || is_nan(b));
    if (code != COMPARE) return is_unordered ? QUIET_NAN : is_less == (code == MIN) ? a : b;
    bool is_equal = a == b || (kind >= IEEE && (a | b) == SIGN_BIT);
    return is_unordered ? 0 : verdicts >> (is_equal ? 1 : is_less ? 0 : 2) & 1;
}

/* A finite magnitude other than 0, as 24 digits that start with a 1, and the exponent's field. */
typedef struct {
    uint digits;
    int field;
} Normal;

INLINE Normal normalize_bits(uint magnitude) {
    int field = (int)(magnitude >> 23), shift = field == 0 ? (int)clz(magnitude) - 8 : 0;
    Normal normal = {(magnitude << shift & 0x7fffffu) | LEAST_NORMAL, max(field, 1) - shift};
    return normal;
}

/* Rounds 26 digits that start with a 1. The last is set if any after it would be. */
INLINE uint round_digits(uint digits, int field) {
    uint dropped = (uint)clamp(3 - field, 2, 31), kept = digits >> dropped, rest = digits << (32 - dropped);
    kept += (rest | (kept & 1)) > SIGN_BIT ? 1 : 0;
    return field > 254 ? INFINITE : ((uint)max(field - 1, 0) << 23) + kept;
}

/* Two estimates bring the quotient within 1, and the remainder, exact in 32 bits, settles it. */
INLINE uint divide_floats(uint a, uint b) {
    uint top = a & ~SIGN_BIT, bottom = b & ~SIGN_BIT;
    Normal x = normalize_bits(top), y = normalize_bits(bottom);
    uint shift = x.digits < y.digits ? 1 : 0, dividend = x.digits << shift;
    float reciprocal = 1.0f / (float)y.digits;
    uint quotient = (uint)((float)dividend * reciprocal * 0x1p25f);
    quotient += (uint)(int)rint((float)(int)((dividend << 25) - quotient * y.digits) * reciprocal);
    int rest = (int)((dividend << 25) - quotient * y.digits);
    uint bits = round_digits((quotient - (rest < 0 ? 1 : 0)) | (rest != 0 ? 1 : 0), x.field - y.field + 127 - (int)shift);
    bool is_zero = top == 0 || bottom == INFINITE, is_infinite = top == INFINITE || bottom == 0;
    if (max(top, bottom) > INFINITE || (is_zero && is_infinite)) return QUIET_NAN;
    return ((a ^ b) & SIGN_BIT) | (is_zero ? 0 : is_infinite ? INFINITE : bits);
}

/* By the same method. */
INLINE uint square_root(uint a) {
    Normal x = normalize_bits(a & ~SIGN_BIT);
    uint square = x.digits << (2 - (x.field & 1));
    float estimate = sqrt((float)square) * 0x1p12f;
    uint root = (uint)estimate;
    root += (uint)(int)rint((float)(int)((square << 24) - root * root) / (2.0f * estimate));
    int rest = (int)((square << 24) - root * root);
    uint bits = round_digits((root - (rest < 0 ? 1 : 0)) << 1 | (rest != 0 ? 1 : 0), (x.field + 127) >> 1);
    return a << 1 == 0 || a == INFINITE ? a : a > INFINITE ? QUIET_NAN : bits;
}

/* MOD or REM. The long division takes eight digits at a time. */
INLINE uint float_remainder(uint code, uint a, uint b) {
    uint top = a & ~SIGN_BIT, bottom = b & ~SIGN_BIT, rest = top;
    if (top >= INFINITE || bottom - 1 >= INFINITE) return QUIET_NAN;
    if (top >= bottom) {
        Normal x = normalize_bits(top), y = normalize_bits(bottom);
        int left = x.field - y.field;
        rest = x.digits;
        do {
            rest = (rest << min(left, 8)) % y.digits;
            left -= 8;
        } while (left > 0);
        int shift = (int)clz(rest) - 8;
        rest = rest == 0 ? 0 : round_digits(rest << (shift + 2), y.field - shift);
    }
    if (code == REM) return rest | (a & SIGN_BIT);
    bool crosses = rest != 0 && (a ^ b) >= SIGN_BIT;
    return (crosses ? as_uint(as_float(bottom) - as_float(rest)) : rest) | (b & SIGN_BIT);
}

#ifdef GROUP
/* What rounding took from `a + b`. */
INLINE float error_of_sum(float a, float b) {
    float sum = a + b, share = sum - a;
    return (a - (sum - share)) + (b - share);
}

/* The T860 has no fused multiply-add, and Mesa cannot compile its own stand-in there. This is Boldo and
 * Melquiond's: the errors of the product and the sum are added, rounded to odd. It holds where neither underflows. */
INLINE float fused(float a, float b, float c) {
    float a_high = as_float(as_uint(a) & ~0xfffu), b_high = as_float(as_uint(b) & ~0xfffu), product = a * b;
    float lost = a_high * b_high - product + a_high * (b - b_high) + (a - a_high) * b_high + (a - a_high) * (b - b_high);
    float also_lost = error_of_sum(c, product), beyond = error_of_sum(lost, also_lost);
    uint errors = as_uint(lost + also_lost), towards_zero = errors - ((errors ^ as_uint(beyond)) >> 31);
    return c + product + as_float(beyond == 0.0f ? errors : towards_zero | 1);
}
#else
#define fused fma
#endif

/* The greatest power of two below a magnitude, over 2^`places`. It is 0 where that would be subnormal. */
INLINE float binade_below(float magnitude, uint places) { return as_float(max(as_int(as_uint(magnitude) - 1 - (places << 23)), 0) & INFINITE); }

/* No remainder of an operand from this on is subnormal, unless it is too small to matter. */
#define LEAST_CHECKED 0x1p-100f

/* Of two magnitudes. One step improves the device's own estimate, and the remainder shows whether that is the
 * correctly rounded quotient. It nearly always is. */
INLINE float guess_quotient(float top, float bottom, bool *is_nearest) {
    float reciprocal = native_recip(bottom), first = top * reciprocal;
    float quotient = fused(fused(-bottom, first, top), reciprocal, first), rest = fused(-bottom, quotient, top);
    *is_nearest = fabs(rest) < bottom * binade_below(quotient, 24);
    return quotient;
}

/* The same for a square root. It clears `*is_sure` if it may be wrong. */
INLINE uint guess_root(uint a, bool *is_sure) {
    float square = as_float(a), reciprocal = native_rsqrt(square), first = square * reciprocal;
    float root = fused(fused(-first, first, square), 0.5f * reciprocal, first), rest = fused(-root, root, square);
    *is_sure &= (square >= LEAST_CHECKED & fabs(rest) < root * binade_below(root, 23)) | a == 0 | a >= SIGN_BIT;
    return a << 1 == 0 ? a : a > SIGN_BIT ? QUIET_NAN : as_uint(root);
}

#define LEAST_POWER -87.33654f

/* The exponential of `x` is `(1 + excess) * 2^n`, and `*scale` gets the exponent's field for `2^n`. It goes
 * step for step as in core/src/exponential.rs, which explains it. */
INLINE float excess_of_exponential(float x, uint *scale) {
    float rounder = 0x1.8p23f + 127.0f, rounded = fused(x, 1.44269502f, rounder), doublings = rounded - rounder;
    float rest = fused(doublings, -1.4286068e-6f, fused(doublings, -0x1.62e4p-1f, x)), square = rest * rest;
    float high = fused(square, 0x1.6a2434p-10f, fused(rest, 0x1.1239e2p-7f, 0x1.5558f2p-5f));
    *scale = as_uint(rounded) << 23;
    return fused(fused(high, square, fused(rest, 0x1.555492p-3f, 0x1.fffffcp-2f)), square, rest);
}

INLINE uint exponential(uint bits) {
    uint scale;
    float power = 1.0f + excess_of_exponential(fmin(fmax(as_float(bits), LEAST_POWER), 89.0f), &scale);
    uint scaled = min(as_uint(power) + (scale - as_uint(1.0f)), INFINITE);
    return is_nan(bits) ? QUIET_NAN : as_float(bits) < LEAST_POWER ? 0 : scaled;
}

/* The same with fewer steps, where `x` is not above 0. */
INLINE float small_exponential(float x) {
    uint scale;
    float excess = excess_of_exponential(x, &scale);
    return x < LEAST_POWER ? 0.0f : IF_ROOMY(fma(as_float(scale), excess, as_float(scale)), (1.0f + excess) * as_float(scale));
}

/* DIV, MOD or REM, from those of the magnitudes. */
#define SIGNED_QUOTIENT(code, quotient, rest, a_is_negative, b_is_negative, b) \
    ((b) == 0 ? 0 : (code) == DIV ? ((a_is_negative) != (b_is_negative) ? -(quotient) : (quotient)) \
     : ((a_is_negative) ? -(rest) : (rest)) + ((code) == MOD && (rest) != 0 && (a_is_negative) != (b_is_negative) ? (b) : 0))

/* A sigmoid is the quotient of these. */
INLINE float2 sigmoid_fraction(uint bits) {
    float power = small_exponential(-fabs(as_float(bits)));
    return (float2)(bits >= SIGN_BIT ? power : 1.0f, 1.0f + power);
}

/* What `calculate` gives for floats and a code from DIV, SQRT, EXP and SIGMOID, unless it clears `*is_sure`. */
INLINE uint guess(uint code, uint a, uint b, bool *is_sure) {
    if (code == SQRT) return guess_root(a, is_sure);
    if (code == EXP) return exponential(a);
    bool is_nearest;
    float2 fraction = code == DIV ? (float2)(fabs(as_float(a)), fabs(as_float(b))) : sigmoid_fraction(a);
    float quotient = guess_quotient(fraction.x, fraction.y, &is_nearest);
    if (code == SIGMOID) {
        *is_sure &= is_nearest | fraction.y == 1.0f;
        return as_uint(fraction.y == 1.0f ? fraction.x : quotient);
    }
    *is_sure &= (is_nearest & fraction.x >= LEAST_CHECKED) | (as_uint(fraction.x) | as_uint(quotient)) == 0;
    return as_uint(quotient) | ((a ^ b) & SIGN_BIT);
}

/* The functions from DIV to SIGN. */
INLINE uint calculate(uint code, uint a, uint b, uint kind) {
    if (code == SIGN) {
        if (kind < IEEE) return kind == SIGNED && a >= SIGN_BIT ? ~0u : min(a, 1u);
        return is_nan(a) ? a : a << 1 == 0 ? 0 : (a & SIGN_BIT) | as_uint(1.0f);
    }
    if (kind < IEEE) {
        bool a_is_negative = kind == SIGNED && a >= SIGN_BIT, b_is_negative = kind == SIGNED && b >= SIGN_BIT;
        uint top = a_is_negative ? -a : a, bottom = max(b_is_negative ? -b : b, 1u);
        uint quotient = top / bottom, rest = top - quotient * bottom;
        return SIGNED_QUOTIENT(code, quotient, rest, a_is_negative, b_is_negative, b);
    }
    if (code == SQRT) return square_root(a);
    if (code == MOD || code == REM) return float_remainder(code, a, b);
    if (code == EXP) return exponential(a);
    uint2 fraction = code == DIV ? (uint2)(a, b) : as_uint2(sigmoid_fraction(a));
    return divide_floats(fraction.x, fraction.y);
}

/* The functions from ADD on, for integers of 64 bits, and those after REM for doubles. */
INLINE ulong calculate_wide(uint code, ulong a, ulong b, uint kind, uint verdicts) {
    ulong sign = kind == SIGNED ? (ulong)1 << 63 : 0;
    bool a_is_negative = (a & sign) != 0, b_is_negative = (b & sign) != 0, is_less = (a ^ sign) < (b ^ sign);
    ulong quotient = a_is_negative ? -a : a, bottom = b_is_negative ? -b : b, rest = 0;
    if (code == SIGN) {
        if (kind < IEEE) return a_is_negative ? ~(ulong)0 : min(a, (ulong)1);
        return a << 1 > (ulong)0x7ff << 53 ? a : a << 1 == 0 ? 0 : (a & (ulong)1 << 63) | (ulong)0x3ff << 52;
    }
    if (code <= MUL) return code == ADD ? a + b : code == SUB ? a - b : a * b;
    if (code <= XOR) return code == AND ? a & b : code == OR ? a | b : a ^ b;
    if (code == ABS) return quotient;
    if (code <= MAX) return is_less == (code == MIN) ? a : b;
    if (code == COMPARE) return verdicts >> (a == b ? 1 : is_less ? 0 : 2) & 1;
    /* One digit at a time, as a compiler's own division is written out 64 times. */
    for (uint i = 0; i < 64 * get_work_dim(); i++) {
        ulong shifted = rest << 1 | quotient >> 63;
        bool fits = rest >> 63 != 0 || shifted >= bottom;
        rest = fits ? shifted - bottom : shifted;
        quotient = fits ? quotient << 1 | 1 : quotient << 1;
    }
    return SIGNED_QUOTIENT(code, quotient, rest, a_is_negative, b_is_negative, b);
}
