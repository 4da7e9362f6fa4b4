/* Casts that need 64 bits. */

#define WIDE_BATCH IF_ROOMY(4, 1)
#define EACH_WIDE UNROLL for (int i = 0; i < WIDE_BATCH; i++)
#define LOW_WORDS(bits) (uint4)((uint)bits[0], (uint)bits[1 % WIDE_BATCH], (uint)bits[2 % WIDE_BATCH], (uint)bits[3 % WIDE_BATCH])

/* What the exponents of an f32 and an f64 differ by, in the upper word of the f64. */
#define REBIAS 0x38000000u

/* The usual casts to f64 only move the fields of an f32. Returns false, and changes nothing, for the others. */
INLINE bool lengthen(ulong *bits, Type from) {
    if (from.kind < IEEE && from.size == 4) return false;
    uint4 singles = widen(LOW_WORDS(bits), from);
    if (from.kind < IEEE) singles = as_uint4(convert_float4(as_int4(singles)));
    uint are_usual = 1;
    EACH_WIDE are_usual &= pick(singles, i) << 1 == 0 || (pick(singles, i) << 1) - 0x01000000u < 0xfe000000u;
    if (are_usual) EACH_WIDE {
        uint single = pick(singles, i), magnitude = single & 0x7fffffffu;
        bits[i] = upsample((magnitude == 0 ? 0 : (magnitude >> 3) + REBIAS) | (single & 0x80000000u), single << 29);
    }
    return are_usual;
}

/* The same from f64. A narrower type is reached by way of an f32 that is rounded to odd, which is as good as exact. */
INLINE bool shorten(ulong *bits, Type to) {
    if (to.size == 8 || (to.kind < IEEE && to.size == 4)) return false;
    uint are_usual = 1, singles[4] = {0, 0, 0, 0};
    EACH_WIDE {
        uint high = (uint)(bits[i] >> 32), low = (uint)bits[i], magnitude = high & 0x7fffffffu, rest = low << 3;
        uint kept = (magnitude - REBIAS) << 3 | low >> 29, is_zero = (magnitude | low) == 0;
        are_usual &= is_zero || magnitude - (REBIAS + 0x100000u) < 0x0fe00000u;
        kept = to.size == 4 ? kept + (rest > 0x80000000u - (kept & 1)) : kept | min(rest, 1u);
        singles[i] = (is_zero ? 0 : kept) | (high & 0x80000000u);
    }
    if (!are_usual) return false;
    uint4 narrowed = narrow(four(singles), to);
    EACH_WIDE bits[i] = pick(narrowed, i);
    return true;
}

/* The f64 of a 32-bit integer needs no rounding. */
INLINE ulong whole_double(uint word, bool is_signed) {
    uint sign = is_signed ? word & 0x80000000u : 0, magnitude = sign ? -word : word;
    uint zeros = clz(magnitude), digits = magnitude << zeros;
    /* The leading 1 adds to the exponent's field. */
    return upsample(magnitude == 0 ? 0 : sign | (((1053 - zeros) << 20) + (digits >> 11)), digits << 21);
}

/* The branches name the types where they can, so that much of each cast folds away. */
INLINE void cast_batch(ulong *bits, Type from, Type to) {
#define CAST_AS(from_type, to_type) { EACH_WIDE bits[i] = cast_bits(bits[i], from_type, to_type); }
    const Type f32 = {IEEE, 4}, f64 = {IEEE, 8};
    const Type word = {from.kind == SIGNED ? SIGNED : UNSIGNED, 4}, long_word = {word.kind, 8};
    const Type whole = {min(to.kind, (uint)SIGNED), to.size}, real = {max(to.kind, (uint)IEEE), to.size};
    if (from.size < 8) {
        if (to.kind == IEEE && lengthen(bits, from)) return;
        uint4 words = widen(LOW_WORDS(bits), from);
        EACH_WIDE bits[i] = pick(words, i);
        if (from.kind >= IEEE && to.kind >= IEEE) CAST_AS(f32, f64)
        else if (from.kind >= IEEE) CAST_AS(f32, ((Type){to.kind == SIGNED ? SIGNED : UNSIGNED, 8}))
        else if (to.kind == IEEE) EACH_WIDE bits[i] = whole_double(pick(words, i), from.kind == SIGNED);
        else if (to.kind == BRAIN) CAST_AS(word, ((Type){BRAIN, 2}))
        else if (from.kind == SIGNED) EACH_WIDE bits[i] = upsample(-(pick(words, i) >> 31), pick(words, i));
    } else if (from.kind == IEEE) {
        if (shorten(bits, to)) return;
        if (to.kind < IEEE) CAST_AS(f64, whole) else CAST_AS(f64, real)
    } else if (to.kind >= IEEE) {
        CAST_AS(long_word, real)
    } else if (to.kind == BOOL) {
        EACH_WIDE bits[i] = min(bits[i], (ulong)1);
    }
}

KERNEL cast_wide(CONVERT_ARGUMENTS, Nest nest, Moves moves) {
    if (item_number() >= nest.items) return;
    Place place = locate_watching(&nest, item_number(), 0, moves.level);
    int left = start_moves(&moves, &place), to_step = moves.dst << moves.log_step, from_step = moves.src[0] << moves.log_step;
    global uchar *to = dst + (place.dst + place.along * conversion.to.size);
    global const uchar *from = src + (place.src.x + place.along * conversion.from.size);
    ROLLED for (; left > 0; left -= WIDE_BATCH, from += (ptrdiff_t)from_step * WIDE_BATCH, to += (ptrdiff_t)to_step * WIDE_BATCH) {
        ulong bits[WIDE_BATCH];
#define BY_ELEMENT(size, DO) if (size == 8) { DO(ulong); } else if (size == 4) { DO(uint); } else if (size == 2) { DO(ushort); } else { DO(uchar); }
#define READ_WIDE(type) EACH_WIDE bits[i] = *(global const type *)(from + (ptrdiff_t)min(i, left - 1) * from_step)
        BY_ELEMENT(conversion.from.size, READ_WIDE)
        cast_batch(bits, conversion.from, conversion.to);
#define WRITE_WIDE(type) EACH_WIDE if (i < left) *(global type *)(to + (ptrdiff_t)i * to_step) = (type)bits[i]
        BY_ELEMENT(conversion.to.size, WRITE_WIDE)
    }
}
