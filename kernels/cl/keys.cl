/* Turns elements into keys, of which the greatest is the best. With WIDE, a key has a low word too. */

#ifdef WIDE
#define IF_WIDE(wide, narrow) wide
#else
#define IF_WIDE(wide, narrow) narrow
#endif

#define NOWHERE 0xffffffffu

/* `shift` moves an element to the top of a word. `infinity` is 0 for an integer, and `largest` 1 for bools that tie.
 * If `is_total` is 1, -0 is below +0. */
typedef struct {
    uint shift, infinity, sign_bit, largest;
    uint flip, nan, is_total;
} Keying;

typedef Longs Keys;

INLINE Keys keys_of_integers(uint4 bits, uint4 low, Keying keying) {
    Keys keys = {(min(bits, (uint4)(keying.largest)) << keying.shift) ^ (keying.sign_bit ^ keying.flip), low ^ IF_WIDE(keying.flip, 0)};
    return keys;
}

INLINE Keys keys_of_floats(uint4 bits, uint4 low, Keying keying) {
    uint4 high = bits << keying.shift, magnitude = high & 0x7fffffffu, rounded_up = magnitude + IF_WIDE(min(low, (uint4)(1)), 0);
    int4 is_below = (as_int4(high) < 0) ^ (int)keying.flip, is_nan = rounded_up > (uint4)(keying.infinity);
    uint4 depth = max(rounded_up, magnitude + keying.is_total);
    Keys keys = {select(select(0x80000000u + magnitude, 0x80000000u - depth, is_below), (uint4)(keying.nan), is_nan),
                 IF_WIDE(select(select(low, -low - keying.is_total, is_below), (uint4)(keying.nan), is_nan), low)};
    return keys;
}

INLINE Keys keys_of(uint4 bits, uint4 low, Keying keying) {
    return keying.infinity == 0 ? keys_of_integers(bits, low, keying) : keys_of_floats(bits, low, keying);
}

INLINE Keys load_keys(global const uchar *src, const Segments *segments, Keying keying, Member member, uint slot) {
#ifdef WIDE
    Longs quad = load_longs(src, segments, member, slot);
    return keys_of(quad.high, quad.low, keying);
#else
    return keys_of(load_quad(src, segments, member, slot), (uint4)(0), keying);
#endif
}

/* The keys of what `load_quads` gives. */
INLINE void load_keys_ahead(Keys *keys, global const uchar *src, const Segments *segments, Keying keying, Member member, uint slot,
                            uint apart) {
#if defined GROUP || defined WIDE
    keys[0] = load_keys(src, segments, keying, member, min(slot, last_slot(segments)));
#else
    uint4 quads[AHEAD];
    load_quads(quads, src, segments, member, slot, apart);
    if (keying.infinity == 0) EACH_AHEAD(i) keys[i] = keys_of_integers(quads[i], (uint4)(0), keying);
    else EACH_AHEAD(i) keys[i] = keys_of_floats(quads[i], (uint4)(0), keying);
#endif
}
