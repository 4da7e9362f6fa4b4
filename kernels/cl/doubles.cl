/* The functions of f64 that need only integers, as a Mali has no doubles. */

#define WIDE_SIGN ((ulong)1 << 63)
#define WIDE_INFINITE ((ulong)0x7ff << 52)
#define WIDE_NAN ((ulong)0xfff << 51)

/* A finite magnitude is its digits times 2^(field - 1075). */
INLINE uint field_of_double(ulong magnitude) { return max((uint)(magnitude >> 52), 1u); }

INLINE ulong digits_of_double(ulong magnitude) { return magnitude - ((ulong)(field_of_double(magnitude) - 1) << 52); }

/* Rounds digits with ten more after them. The last is set if any after it would be. */
INLINE ulong round_double(ulong digits, uint field) {
    uint shift = min((uint)leading_zeros(digits) - 1, field - 1);
    ulong moved = digits << shift, kept = (moved + 511 + (moved >> 10 & 1)) >> 10;
    return digits == 0 ? 0 : ((ulong)(field - 1 - shift) << 52) + kept;
}

/* Of two magnitudes, the first of which is the larger. */
INLINE ulong subtract_doubles(ulong a, ulong b) {
    uint apart = min(field_of_double(a) - field_of_double(b), 63u);
    ulong whole = digits_of_double(b) << 10, aligned = whole >> apart;
    aligned = aligned << apart != whole ? aligned | 1 : aligned;
    return a == WIDE_INFINITE ? a : round_double((digits_of_double(a) << 10) - aligned, field_of_double(a));
}

/* MOD or REM. The long division takes one digit at a time. */
INLINE ulong double_remainder(uint code, ulong a, ulong b) {
    ulong top = a & ~WIDE_SIGN, bottom = b & ~WIDE_SIGN, rest = top;
    if (top >= WIDE_INFINITE || bottom - 1 >= WIDE_INFINITE) return WIDE_NAN;
    if (top >= bottom) {
        ulong coming = digits_of_double(top) << 11, divisor = digits_of_double(bottom);
        rest = 0;
        ROLLED for (uint left = 53 + field_of_double(top) - field_of_double(bottom); left != 0; left--, coming <<= 1) {
            rest = rest << 1 | coming >> 63;
            rest -= rest >= divisor ? divisor : 0;
        }
        rest = round_double(rest << 10, field_of_double(bottom));
    }
    if (code == REM) return rest | (a & WIDE_SIGN);
    return (rest != 0 && (a ^ b) >= WIDE_SIGN ? subtract_doubles(bottom, rest) : rest) | (b & WIDE_SIGN);
}

/* MIN, MAX, COMPARE, MOD or REM. The bits of `verdicts` are the results for less, equal and greater. */
INLINE ulong calculate_doubles(uint code, ulong a, ulong b, uint verdicts) {
    if (code >= MOD) return double_remainder(code, a, b);
    bool is_less = (a ^ b) >= WIDE_SIGN ? a >= WIDE_SIGN : (a < b) != (a >= WIDE_SIGN);
    if (max(a & ~WIDE_SIGN, b & ~WIDE_SIGN) > WIDE_INFINITE) return code == COMPARE ? 0 : WIDE_NAN;
    if (code != COMPARE) return is_less == (code == MIN) ? a : b;
    return verdicts >> (a == b || (a | b) == WIDE_SIGN ? 1 : is_less ? 0 : 2) & 1;
}
