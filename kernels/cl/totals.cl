/* Sums of integers, in 64 bits and in any order. */

/* `count` is what a mean divides by, or 0. */
typedef struct {
    uint is_signed, count, result_size, gives_doubles;
} Totalling;

INLINE Longs plus(Longs a, uint4 high, uint4 low) {
    Longs sum = {a.high + high - as_uint4(a.low + low < low), a.low + low};
    return sum;
}

/* Truncated, or else the f64 nearest to the sum over the count. */
INLINE ulong mean_of(ulong sum, Totalling totalling) {
    const Type real = {IEEE, 8};
    /* The sign is kept as a mask, since Midgard cannot carry a bool across a loop. */
    ulong negated = (ulong)((long)sum >> 63) & -(ulong)totalling.is_signed;
    Number number = {(sum ^ negated) - negated, 0, 0, 0};
    uint rest = 0;
    if (totalling.gives_doubles) {
        /* The dividend is shifted until the quotient has 63 or 64 bits. */
        number = unpack(pack_float(number, real), real);
        int shift = 42 - clz(totalling.count);
        rest = (uint)(number.magnitude >> (64 - shift));
        number.magnitude <<= shift;
        number.exponent -= shift;
    }
    number.magnitude = divide(&rest, number.magnitude, totalling.count);
    if (!totalling.gives_doubles) return (number.magnitude ^ negated) - negated;
    number.magnitude |= min(rest, 1u);
    return pack_float(number, real) | (negated & sign_of(real));
}

KERNEL sum_integers(global uchar *dst, global const uchar *src, global const uint *in_use,
                    Nest nest, Segments segments, Totalling totalling, Counting counting) {
    local uint4 exchanged[CLUSTER_GROUP];
    Member member = join_in_use(&nest, &segments, in_use, counting);
    uint lanes = 1u << segments.log_lanes, first = member.chunk * segments.chunk_slots, spare = 32 - 8 * min(segments.size, 4u);
    Longs sums = {(uint4)(0), (uint4)(0)};
    ROLLED for (uint i = member.member; i < segments.chunk_slots; i += lanes) {
        uint count = filled(&segments, member, first + i);
        if (count == 0) break;
        Longs terms;
        if (segments.size == 8) {
            terms = load_longs(src, &segments, member, first + i);
        } else {
            terms.low = load_quad(src, &segments, member, first + i);
            if (totalling.is_signed) terms.low = as_uint4(as_int4(terms.low << spare) >> spare);
            terms.high = totalling.is_signed ? as_uint4(as_int4(terms.low) >> 31) : (uint4)(0);
        }
        sums = plus(sums, terms.high & as_uint4(are_filled(count)), terms.low & as_uint4(are_filled(count)));
    }
    FOR_EACH_EXCHANGE(turn, &segments) {
        uint distance = distance_at(&segments, turn);
        uint4 high = exchange(exchanged, &segments, distance, sums.high), low = exchange(exchanged, &segments, distance, sums.low);
        if (distance != 0) sums = plus(sums, high, low);
    }
    if (!segments.by_columns) {
        sums = plus(sums, sums.high.zwxy, sums.low.zwxy);
        sums = plus(sums, sums.high.yxwz, sums.low.yxwz);
    }
    ROLLED for (uint left = totalling.count != 0 && results_of(member) != 0 ? 4 : 0; left != 0; left--) {
        ulong mean = mean_of(upsample(sums.high.x, sums.low.x), totalling);
        sums.high = followed_by(sums.high, (uint)(mean >> 32));
        sums.low = followed_by(sums.low, (uint)mean);
    }
    store_quad(dst, member.at.y + member.chunk * RECORD, segments.steps[1], totalling.result_size, results_of(member),
               sums.low, sums.high);
}
