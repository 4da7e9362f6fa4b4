/* Log, pow, tanh, erf, sin and cos, step for step as in core/src/transcendental.rs, which explains them.
 * Special values are told by their bits, as a device may take a subnormal for 0. */

#define ONE 0x3f800000u
#define ROOT_HALF 0x3f3504f3u
#define WHOLE 0x1p23f
#define TINY 0x1p-12f

/* Polynomials of so many terms, from the constant one. */
#define TERMS2(x, a, b) fused(b, x, a)
#define TERMS3(x, a, b, c) fused(TERMS2(x, b, c), x, a)
#define TERMS5(x, a, b, c, d, e) TERMS3(x, a, b, TERMS3(x, c, d, e))
#define TERMS7(x, a, b, c, d, e, f, g) TERMS3(x, a, b, TERMS5(x, c, d, e, f, g))

INLINE float size_up_to(uint bits, float limit) { return as_float(min(bits & ~SIGN_BIT, as_uint(limit))); }

INLINE float2 long_log(uint bits) {
    bool is_subnormal = bits < LEAST_NORMAL;
    uint centred = (is_subnormal ? as_uint(as_float(bits + ONE) - 1.0f) : bits) + (ONE - ROOT_HALF);
    float doublings = as_float((centred >> 23) + as_uint(WHOLE)) - (is_subnormal ? WHOLE + 253.0f : WHOLE + 127.0f);
    float excess = as_float((centred & 0x7fffffu) + ROOT_HALF) - 1.0f;

    float square = excess * excess, head = fused(square, -0.5f, excess);
    float lost = fused(fused(excess, excess, -square), -0.5f, fused(square, -0.5f, excess - head));
    float higher = TERMS7(excess, 0.20002073f, -0.16667996f, 0.14220327f, -0.12406032f, 0.11883568f, -0.11671449f, 0.06750956f);
    float tail = fused(square * excess, TERMS3(excess, 0.33333313f, -0.2500001f, higher), fused(doublings, 1.4286068e-6f, lost));
    float whole = doublings * 0x1.62e4p-1f, sum = whole + head, rest = whole - sum + head + tail;
    return (float2)(sum + rest, rest - (sum + rest - sum));
}

/* `log` is that of the magnitude of `x`. */
INLINE uint power_by_log(uint x, uint y, float2 log) {
    uint base = x & ~SIGN_BIT;
    float times = size_up_to(y, 0x1p32f), factor = as_float(as_uint(times) | (y & SIGN_BIT)), product = factor * log.x;
    float lost = fused(factor, log.y, fused(factor, log.x, -product));
    uint scale;
    float excess = excess_of_exponential(product, &scale);
    uint scaled = min(as_uint(1.0f + fused(1.0f + excess, lost, excess)) + (scale - ONE), INFINITE);
    scaled = product < -87.5f || (product < 0.0f && scaled < LEAST_NORMAL) ? 0 : product < 89.0f ? scaled : INFINITE;

    uint magnitude = base - 1 < INFINITE - 1 ? scaled : (base == 0) == (y >= SIGN_BIT) ? INFINITE : 0;
    float whole = times < WHOLE ? times + WHOLE : size_up_to(y, 2.0f * WHOLE);
    bool is_fraction = times < WHOLE && as_uint(whole - WHOLE) != as_uint(times);
    if (x == ONE || y << 1 == 0) return ONE;
    if (is_nan(x) || is_nan(y) || (is_fraction && x - SIGN_BIT - 1 < INFINITE - 1)) return QUIET_NAN;
    return magnitude | (is_fraction ? 0 : x & as_uint(whole) << 31);
}

INLINE float hyperbolic_tangent(float size) {
    float square = size * size, power = small_exponential(size * -2.0f);
    float near = fused(square * size, TERMS5(square, -0.33333284f, 0.13331486f, -0.053743172f, 0.020649709f, -0.005716203f), size);
    float far = TERMS7(power, 1.0f, -1.9999958f, 1.9997218f, -1.9936846f, 1.93224f, -1.61493f, 0.80667603f);
    return size < 0.625f ? near : far;
}

INLINE float error_function(float size) {
    float square = size * size, past = size - 1.0f;
    float near = TERMS7(square, 0.12837917f, -0.37612626f, 0.11283579f, -0.026853347f, 0.005187162f, -0.0007997853f, 7.806903e-5f);
    float far = TERMS7(past, -1.8496056f, -2.638963f, -0.84316707f, -0.041298f, 0.009547205f, -0.0015828382f, 0.00012711562f);
    return size < TINY ? size * M_2_SQRTPI_F : size < 1.0f ? fused(size, near, size) : 1.0f - small_exponential(far);
}

INLINE uint wave(float size, float lead) {
    float rounded = fused(size, M_1_PI_F, lead) + WHOLE, back = WHOLE - rounded + lead;
    float rest = fused(back, -3.430249e-15f, fused(back, -8.742278e-8f, fused(back, M_PI_F, size)));
    float angle = fabs(rest), square = rest * rest;
    float sum = TERMS5(square, -0.16666667f, 0.0083333505f, -0.00019843085f, 2.7626077e-6f, -2.5476592e-8f);
    return min(as_uint(fused(square * angle, sum, angle)), ONE) ^ (as_uint(rest) & SIGN_BIT) ^ as_uint(rounded) << 31;
}

/* A code from LOG to COS. */
INLINE uint transcendental(uint code, uint a, uint b) {
    uint size = a & ~SIGN_BIT, sign = a & SIGN_BIT, result;
    bool is_tiny = size < as_uint(TINY);
    if (code <= POW) {
        float2 log = long_log(size);
        if (code == POW) return power_by_log(a, b, log);
        return size == 0 ? SIGN_BIT | INFINITE : a > INFINITE ? QUIET_NAN : a == INFINITE ? a : as_uint(log.x);
    }
    if (code == TANH) result = is_tiny ? size : as_uint(hyperbolic_tangent(size_up_to(a, 10.0f)));
    else if (code == ERF) result = as_uint(error_function(size_up_to(a, 4.0f)));
    else result = is_tiny ? (code == SIN ? size : ONE) : wave(as_float(size), code == SIN ? 0.0f : 0.5f);
    return size > (code >= SIN ? as_uint(65536.0f) : INFINITE) ? QUIET_NAN : code == COS ? result : result ^ sign;
}
