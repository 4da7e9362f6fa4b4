/* The reductions, on elements of BITS bits that are integers unless FLOAT is defined.
 * The program for plain updates defines no BITS. */

enum { ADD, SUB, MUL, MIN, MAX };

typedef struct {
    uint op;
    uint sign_bit; /* 0 for an unsigned type */
} Rule;

#ifdef BITS

#define ELEMENT_MASK (~0u >> (32 - BITS))

#ifdef FLOAT

#define SIGN_BIT (1u << (BITS - 1))
#define INFINITE (BITS == 32 ? 0x7f800000u : 0x7c00u)

/* Bits that sort as the numbers do, with -0 below +0. Comparing floats could flush subnormals. */
INLINE uint sortable(uint bits) { return bits ^ (bits & SIGN_BIT ? ELEMENT_MASK : SIGN_BIT); }

INLINE uint combine_element(uint old, uint update, Rule rule) {
    if (rule.op >= MIN) {
        bool wins = (sortable(update) < sortable(old)) == (rule.op == MIN) || (old & ~SIGN_BIT) > INFINITE;
        return wins && (update & ~SIGN_BIT) <= INFINITE ? update : old;
    }
    /* f32 has over twice the digits of f16, so rounding twice gives what rounding once would. */
    float a = BITS == 32 ? as_float(old) : widen_half(old);
    float b = BITS == 32 ? as_float(update) : widen_half(update);
    float result = rule.op == ADD ? a + b : rule.op == SUB ? a - b : a * b;
    return BITS == 32 ? as_uint(result) : narrow_to_half(result);
}

#else

INLINE uint combine_element(uint old, uint update, Rule rule) {
    if (rule.op >= MIN) return ((update ^ rule.sign_bit) < (old ^ rule.sign_bit)) == (rule.op == MIN) ? update : old;
    return (rule.op == ADD ? old + update : rule.op == SUB ? old - update : old * update) & ELEMENT_MASK;
}

#endif

INLINE uint combine_word(uint old, uint update, Rule rule) {
    uint word = 0;
    UNROLL for (uint shift = 0; shift < 32; shift += BITS) {
        word |= combine_element(old >> shift & ELEMENT_MASK, update >> shift & ELEMENT_MASK, rule) << shift;
    }
    return word;
}

INLINE uint4 combine(uint4 old, uint4 update, Rule rule) {
    FOR_EACH(i, 4) {
        old = (uint4)(old.y, old.z, old.w, combine_word(old.x, update.x, rule));
        update = (uint4)(update.y, update.z, update.w, update.x);
    }
    return old;
}

#endif
