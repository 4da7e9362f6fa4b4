/* Turns elements into keys, of which the greatest is the best. With WIDE, a key has a low word too. */

#ifdef WIDE
#define IF_WIDE(wide, narrow) wide
#else
#define IF_WIDE(wide, narrow) narrow
#endif

#define NOWHERE 0xffffffffu

/* `shift` moves an element to the top of a word. `infinity` is 0 for an integer, and `largest` 1 for a bool. */
typedef struct {
    uint shift, infinity, sign_bit, largest;
    uint flip, nan;
} Keying;

typedef Longs Keys;

/* The keys that take part. */
typedef struct {
    uint lowest, highest;
} Passing;

INLINE bool passes(uint key, Passing passing) { return key >= passing.lowest && key <= passing.highest; }

INLINE Keys keys_of(uint4 bits, uint4 low, Keying keying) {
    uint4 high = min(bits, (uint4)(keying.largest)) << keying.shift;
    Keys keys = {high ^ keying.sign_bit ^ keying.flip, low ^ IF_WIDE(keying.flip, 0)};
    if (keying.infinity != 0) {
        uint4 magnitude = high & 0x7fffffffu, rounded_up = magnitude + min(low, (uint4)(1));
        int4 is_negative = as_int4(high), is_nan = rounded_up > (uint4)(keying.infinity);
        keys.high = select(select(0x80000000u + magnitude, 0x80000000u - rounded_up, is_negative) ^ keying.flip, (uint4)(keying.nan), is_nan);
        keys.low = IF_WIDE(select(select(low, -low, is_negative) ^ keying.flip, (uint4)(keying.nan), is_nan), low);
    }
    return keys;
}

INLINE Keys load_keys(global const uchar *src, const Fibers *fibers, Keying keying, Member member, uint slot, uint count) {
#ifdef WIDE
    Longs quad = load_longs(src, fibers, member, slot, count);
    return keys_of(quad.high, quad.low, keying);
#else
    return keys_of(load_quad(src, fibers, member, slot, count), (uint4)(0), keying);
#endif
}
