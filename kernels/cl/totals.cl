/* Sums of integers, in 64 bits and in any order. */

/* `count` is what a mean divides by, or 0. */
typedef struct {
    uint is_signed, count, result_size;
} Totalling;

INLINE Longs plus(Longs a, uint4 high, uint4 low) {
    Longs sum = {a.high + high - as_uint4(a.low + low < low), a.low + low};
    return sum;
}

INLINE Longs negated_where(int4 is_negated, Longs a) {
    uint4 mask = as_uint4(is_negated);
    Longs inverted = {a.high ^ mask, a.low ^ mask};
    return plus(inverted, (uint4)(0), mask & 1);
}

/* Long division, a bit at a time: 64-bit division is not to be had on every Mali. */
INLINE Longs truncated_quotients(Longs sums, Totalling totalling) {
    int4 is_negative = totalling.is_signed ? as_int4(sums.high) >> 31 : (int4)(0);
    Longs digits = negated_where(is_negative, sums);
    uint4 rest = (uint4)(0), count = (uint4)(totalling.count);
    ROLLED for (uint i = 0; i < 64 * get_work_dim(); i++) {
        uint4 doubled = rest << 1 | digits.high >> 31, fits = as_uint4((as_int4(rest) >> 31) | (doubled >= count));
        rest = doubled - (count & fits);
        digits.high = digits.high << 1 | digits.low >> 31;
        digits.low = digits.low << 1 | (fits & 1);
    }
    return negated_where(is_negative, digits);
}

KERNEL sum_integers(global uchar *dst, global const uchar *src, Nest nest, Fibers fibers, Totalling totalling) {
    local uint4 cells[TEAM_GROUP];
    Member member = join_team(&nest, &fibers);
    uint lanes = 1u << fibers.log_lanes, first = member.chunk * fibers.chunk_slots, spare = 32 - 8 * min(fibers.size, 4u);
    Longs sums = {(uint4)(0), (uint4)(0)};
    ROLLED for (uint i = member.member; i < fibers.chunk_slots; i += lanes) {
        uint count = filled(&fibers, member, first + i);
        if (count == 0) break;
        Longs terms;
        if (fibers.size == 8) {
            terms = load_longs(src, &fibers, member, first + i);
        } else {
            terms.low = load_quad(src, &fibers, member, first + i);
            if (totalling.is_signed) terms.low = as_uint4(as_int4(terms.low << spare) >> spare);
            terms.high = totalling.is_signed ? as_uint4(as_int4(terms.low) >> 31) : (uint4)(0);
        }
        sums = plus(sums, terms.high & as_uint4(are_filled(count)), terms.low & as_uint4(are_filled(count)));
    }
    FOR_EACH_EXCHANGE(turn, &fibers) {
        uint distance = distance_at(&fibers, turn);
        uint4 high = exchange(cells, &fibers, distance, sums.high), low = exchange(cells, &fibers, distance, sums.low);
        if (distance != 0) sums = plus(sums, high, low);
    }
    if (!fibers.by_columns) {
        sums = plus(sums, sums.high.zwxy, sums.low.zwxy);
        sums = plus(sums, sums.high.yxwz, sums.low.yxwz);
    }
    if (totalling.count != 0 && results_of(member) != 0) sums = truncated_quotients(sums, totalling);
    store_quad(dst, member.at.y + member.chunk * RECORD, fibers.steps[1], totalling.result_size, results_of(member),
               sums.low, sums.high);
}
