/* Sums of floats, in the order that `Reduce` documents, and softmax.
 *
 * A block of 256 adds its second half to its first until one term is left. So a work-item can start
 * alone, on eight quads that lie evenly through the block, and its team then does the rest. */

/* `log_block` of a team's members share a block. `count` is the bits of what a mean divides by, or 0. */
typedef struct {
    uint log_block, count, result_size;
} Summing;

#define TERMS 8

INLINE float4 load_reals(global const uchar *src, const Fibers *fibers, Member member, uint slot, uint count) {
    uint4 bits = load_quad(src, fibers, member, slot, count);
    if (fibers->size == 2) {
        FOR_EACH(i, 4) bits = followed_by(bits, as_uint(widen_half(bits.x)));
    }
    return as_float4(bits);
}

INLINE uint4 narrowed(float4 reals, uint size) {
    uint4 bits = as_uint4(reals);
    if (size == 2) {
        FOR_EACH(i, 4) bits = followed_by(bits, narrow_to_half(as_float(bits.x)));
    }
    return bits;
}

INLINE float4 exponentials(float4 reals) {
    uint4 bits = as_uint4(reals);
    FOR_EACH(i, 4) bits = followed_by(bits, exponential(bits.x));
    return as_float4(bits);
}

/* Only the first `count` are divided, and the last of them fills the rest. */
INLINE float4 quotients(float4 dividends, float4 divisors, uint count) {
    float4 results = dividends;
    ROLLED for (uint i = 0; i < count; i++) {
        uint quotient = divide_floats(pick(as_uint4(dividends), i), pick(as_uint4(divisors), i));
        results = select((float4)(as_float(quotient)), results, are_filled(i));
    }
    return results;
}

INLINE uint slot_of_term(const Fibers *fibers, Summing summing, Member member, uint term) {
    uint within = member.member & ((1u << summing.log_block) - 1);
    return member.chunk * fibers->chunk_slots + TERMS * (member.member - within) + within + (term << summing.log_block);
}

INLINE float4 across_quad(const Fibers *fibers, float4 sums) {
    return fibers->by_columns ? sums : (float4)((sums.x + sums.z) + (sums.y + sums.w));
}

/* Every member gets the sum of its team's chunk: of the elements, or of their powers below `peaks`. */
INLINE float4 team_sum(local uint4 *cells, global const uchar *src, const Fibers *fibers, Summing summing, Member member,
                       bool of_powers, float4 peaks) {
    /* Taken in the order of their reversed bits, the terms to be added are always the latest two. */
    float4 sum = (float4)(0), one = sum;
    /* Midgard has no registers left for the sums of two terms and of four. */
    local uint4 *of_two = cells + (MAX_GROUP + lane_number()), *of_four = of_two + MAX_GROUP;
    ROLLED for (uint i = 0; i < TERMS * get_work_dim(); i++) {
        uint slot = slot_of_term(fibers, summing, member, (i & 1) << 2 | (i & 2) | i >> 2), count = filled(fibers, member, slot);
        sum = load_reals(src, fibers, member, slot, count);
        if (of_powers) sum = exponentials(sum - peaks);
        /* Adding -0 changes nothing. */
        sum = select(as_float4((uint4)(SIGN)), sum, are_filled(count));
        if ((i & 1) == 0) one = sum;
        else if ((i & 2) == 0) *of_two = as_uint4(one + sum);
        else if ((i & 4) == 0) *of_four = as_uint4(as_float4(*of_two) + (one + sum));
    }
    sum = as_float4(*of_four) + (as_float4(*of_two) + (one + sum));
    /* First within each block, which ends with the four of a quad, and then from block to block. */
    if (summing.log_block == 0) sum = across_quad(fibers, sum);
    FOR_EACH_EXCHANGE(turn, fibers) {
        uint distance = turn < summing.log_block ? 1u << (summing.log_block - 1 - turn) : distance_at(fibers, turn - summing.log_block);
        float4 other = as_float4(exchange(cells, fibers, distance, as_uint4(sum)));
        if (distance != 0) sum += other;
        if (turn + 1 == summing.log_block) sum = across_quad(fibers, sum);
    }
    return sum;
}

INLINE void store_sums(global uchar *dst, const Fibers *fibers, Summing summing, Member member, float4 sums) {
    store_quad(dst, member.at.y + member.chunk * RECORD, fibers->steps[1], summing.result_size, results_of(member),
               narrowed(sums, summing.result_size), (uint4)(0));
}

KERNEL sum_floats(global uchar *dst, global const uchar *src, Nest nest, Fibers fibers, Summing summing) {
    local uint4 cells[3 * MAX_GROUP];
    Member member = join_team(&nest, &fibers);
    float4 sums = team_sum(cells, src, &fibers, summing, member, false, (float4)(0));
    sums = quotients(sums, (float4)(as_float(summing.count)), summing.count != 0 ? results_of(member) : 0);
    store_sums(dst, &fibers, summing, member, sums);
}

/* Writes the shares of a member's terms. `step` is that along a fiber of the output. */
INLINE void store_shares(global uchar *dst, global const uchar *src, const Fibers *fibers, Summing summing, Member member,
                         uint step, float4 peaks, float4 sums) {
    float4 factors = quotients((float4)(1.0f), sums, member.fibers);
    ROLLED for (uint i = 0; i < TERMS; i++) {
        uint slot = slot_of_term(fibers, summing, member, i), count = filled(fibers, member, slot);
        if (count == 0) break;
        uint4 shares = as_uint4(exponentials(load_reals(src, fibers, member, slot, count) - peaks) * factors);
        shares &= as_uint4(shares >= (uint4)(LEAST_NORMAL));
        store_quad(dst, member.at.y + positions_of(fibers, slot).x * step, fibers->by_columns ? fibers->steps[1] : step,
                   fibers->size, count, narrowed(as_float4(shares), fibers->size), (uint4)(0));
    }
}

/* For fibers that one team holds. */
KERNEL softmax(global uchar *dst, global const uchar *src, Nest nest, Fibers fibers, Summing summing, uint step) {
    local uint4 cells[3 * MAX_GROUP];
    Member member = join_team(&nest, &fibers);
    /* It is so anyway, and saying it frees a register. */
    member.chunk = 0;
    /* A NaN is passed over here, and shows in the sum. */
    float4 peaks = (float4)(-INFINITY);
    ROLLED for (uint i = 0; i < TERMS; i++) {
        uint slot = slot_of_term(&fibers, summing, member, i), count = filled(&fibers, member, slot);
        if (count == 0) break;
        peaks = select(peaks, fmax(peaks, load_reals(src, &fibers, member, slot, count)), are_filled(count));
    }
    FOR_EACH_EXCHANGE(turn, &fibers) {
        peaks = fmax(peaks, as_float4(exchange(cells, &fibers, distance_at(&fibers, turn), as_uint4(peaks))));
    }
    if (!fibers.by_columns) peaks = (float4)(fmax(fmax(peaks.x, peaks.y), fmax(peaks.z, peaks.w)));
    store_shares(dst, src, &fibers, summing, member, step, peaks, team_sum(cells, src, &fibers, summing, member, true, peaks));
}

/* Longer fibers keep a record each at the start of the scratch buffer: the peak, and here the sum. */
#define RECORDED_SUM 8

INLINE float4 recorded(global const uchar *scratch, Member member, uint field, uint size) {
    float4 reals = (float4)(0);
    ROLLED for (uint i = 0; i < member.fibers; i++) {
        uint bits = load_unit(scratch + ((member.at.w + i) * RECORD + field), size).x;
        reals = select((float4)(size == 2 ? widen_half(bits) : as_float(bits)), reals, are_filled(i));
    }
    return reals;
}

KERNEL sum_powers(global uchar *scratch, global const uchar *src, Nest nest, Fibers fibers, Summing summing) {
    local uint4 cells[3 * MAX_GROUP];
    Member member = join_team(&nest, &fibers);
    float4 sums = team_sum(cells, src, &fibers, summing, member, true, recorded(scratch, member, 0, fibers.size));
    store_sums(scratch, &fibers, summing, member, sums);
}

KERNEL write_shares(global uchar *dst, global const uchar *src, global const uchar *scratch, Nest nest, Fibers fibers,
                    Summing summing, uint step) {
    Member member = join_team(&nest, &fibers);
    store_shares(dst, src, &fibers, summing, member, step, recorded(scratch, member, 0, fibers.size),
                 recorded(scratch, member, RECORDED_SUM, 4));
}
