/* An element's type, chosen at run time, and exact conversions that need no hardware floats. */

enum { BOOL, UNSIGNED, SIGNED, IEEE, BRAIN };

typedef struct {
    uint kind, size;
} Type;

INLINE ulong load_element(global const uchar *from, Type type) {
    uint4 unit = load_unit(from, type.size);
    return upsample(unit.y, unit.x);
}

INLINE void store_element(global uchar *to, Type type, ulong bits) {
    store_unit(to, type.size, (uint4)((uint)bits, (uint)(bits >> 32), 0, 0));
}

/* Mesa lacks the 64-bit clz() on Midgard, and the conversion of a bool to 64 bits. */
INLINE int leading_zeros(ulong bits) {
    uint high = (uint)(bits >> 32);
    return high != 0 ? clz(high) : 32 + clz((uint)bits);
}

INLINE ulong sign_of(Type type) { return (ulong)1 << (8 * type.size - 1); }

INLINE int fraction_bits(Type type) {
    return type.kind == BRAIN ? 7 : type.size == 2 ? 10 : type.size == 4 ? 23 : 52;
}

INLINE int bias_of(Type type) { return (1 << (8 * type.size - 2 - fraction_bits(type))) - 1; }

INLINE ulong infinity_of(Type type) { return (ulong)(2 * bias_of(type) + 1) << fraction_bits(type); }

/* magnitude * 2^exponent. An infinity has an exponent too large for any type. */
typedef struct {
    ulong magnitude;
    int exponent;
    uint is_negative, is_nan; /* Midgard has no bools in memory */
} Number;

INLINE Number unpack(ulong bits, Type type) {
    ulong sign = type.kind >= SIGNED ? sign_of(type) : 0, rest = bits & ~sign;
    Number number = {type.kind == BOOL ? min(bits, (ulong)1) : bits, 0, (bits & sign) != 0, false};
    if (type.kind == SIGNED && number.is_negative) number.magnitude = sign - rest;
    if (type.kind >= IEEE) {
        int digits = fraction_bits(type), field = max((int)(rest >> digits), 1);
        number.magnitude = rest - ((ulong)(field - 1) << digits);
        number.exponent = rest >= infinity_of(type) ? 4096 : field - bias_of(type) - digits;
        number.is_nan = rest > infinity_of(type);
    }
    return number;
}

/* Rounds to nearest, ties to even. */
INLINE ulong pack_float(Number number, Type type) {
    int digits = fraction_bits(type), bias = bias_of(type);
    int top = max(63 - leading_zeros(number.magnitude) + number.exponent, 1 - bias);
    int dropped = top - digits - number.exponent;
    ulong kept = dropped <= 0 ? number.magnitude << -dropped : dropped < 64 ? number.magnitude >> dropped : 0;
    ulong fraction = dropped > 0 && dropped <= 64 ? number.magnitude << (64 - dropped) : 0;
    kept += min(sub_sat(fraction | (kept & 1), (ulong)1 << 63), (ulong)1);
    /* The leading 1 adds to the exponent's field, and a carry out of the fraction does too. */
    ulong bits = top > bias ? infinity_of(type) : ((ulong)(top + bias - 1) << digits) + kept;
    if (number.magnitude == 0) bits = 0;
    if (number.is_nan) bits = sign_of(type) - 1;
    return number.is_negative ? bits | sign_of(type) : bits;
}

/* Long division, a bit at a time: 64-bit division is not to be had on every Mali. `*rest` starts
 * as the part of the dividend above `low`, and is below the divisor. */
INLINE ulong divide(uint *rest, ulong low, uint divisor) {
    for (uint i = 0; i < 64; i++) {
        uint doubled = *rest << 1 | (uint)(low >> 63);
        uint fits = *rest >> 31 | (doubled >= divisor);
        *rest = fits ? doubled - divisor : doubled;
        low = low << 1 | fits;
    }
    return low;
}

INLINE ulong truncate_saturating(Number number, Type type) {
    ulong most = (type.kind == SIGNED ? sign_of(type) : 2 * sign_of(type)) - 1;
    ulong limit = !number.is_negative ? most : type.kind == SIGNED ? most + 1 : 0;
    int exponent = number.exponent;
    ulong whole = exponent <= -64 ? 0 : exponent <= 0 ? number.magnitude >> -exponent
                : exponent <= leading_zeros(number.magnitude) ? number.magnitude << exponent : limit;
    return number.is_nan ? 0 : min(whole, limit);
}

/* Any cast. An integer's result has junk above its own bits. */
INLINE ulong cast_bits(ulong bits, Type from, Type to) {
    Number number = unpack(bits, from);
    if (to.kind >= IEEE) return pack_float(number, to);
    if (to.kind == BOOL) return min(number.magnitude, (ulong)1);
    bits = from.kind >= IEEE ? truncate_saturating(number, to) : number.magnitude;
    return number.is_negative ? -bits : bits;
}
