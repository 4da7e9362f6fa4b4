/* Sums of floats, in the order that `Reduce` documents, and softmax.
 *
 * A block of 256 adds its second half to its first until one term is left. So a work-item can start
 * alone, on eight quads that lie evenly through the block, and its cluster then does the rest. */

/* `log_block` of a cluster's members share a block. `count` is the bits of what a mean divides by, or 0. */
typedef struct {
    uint log_block, count, result_size;
} Summing;

#define TERMS 8

/* A work-item keeps its terms in local memory, since Mali has too few registers. They lie a group apart. */
#define TERM(terms, number) (terms)[(number) * CLUSTER_GROUP + lane_number()]

INLINE uint4 widened(uint4 halves) {
    uint4 bits = halves;
    FOR_EACH(i, 4) bits = followed_by(bits, as_uint(widen_half(bits.x)));
    return bits;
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
    FOR_EACH(i, 4) bits = followed_by(bits, as_uint(small_exponential(as_float(bits.x))));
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

INLINE uint slot_of_term(const Segments *segments, Summing summing, Member member, uint term) {
    uint within = member.member & ((1u << summing.log_block) - 1);
    return member.chunk * segments->chunk_slots + TERMS * (member.member - within) + within + (term << summing.log_block);
}

INLINE float4 across_quad(const Segments *segments, float4 sums) {
    return segments->by_columns ? sums : (float4)((sums.x + sums.z) + (sums.y + sums.w));
}

/* Loads a member's terms, with `absent` for those past the end. Returns the largest. A NaN is passed over there. */
INLINE float4 hold_terms(local float4 *terms, global const uchar *src, const Segments *segments, Summing summing, Member member,
                         float absent) {
    float4 peaks = (float4)(-INFINITY);
    if (member.segments == 0) return peaks;
    ROLLED for (uint first = 0; first < IF_ROOMY(TERMS, TERMS * get_work_dim()); first += AHEAD) {
        uint slot = slot_of_term(segments, summing, member, first), apart = 1u << summing.log_block;
        uint4 quads[AHEAD];
        EACH_AHEAD(i) quads[i] = (uint4)(0);
        if (segments->len != 0) load_quads(quads, src, segments, member, slot, apart);
        if (segments->size == 2) EACH_AHEAD(i) quads[i] = widened(quads[i]);
        /* For each place in a quad, the first slot that has no element there. */
        uint4 ends = segments->by_columns ? (uint4)(segments->len) : segments->len / 4 - as_uint4(are_filled(segments->len % 4));
        EACH_AHEAD(i) {
            peaks = fmax(peaks, as_float4(quads[i]));
            TERM(terms, first + i) = select((float4)(absent), as_float4(quads[i]), (uint4)(slot + i * apart) < ends);
        }
    }
    return peaks;
}

INLINE void raise_terms(local float4 *terms, Member member, float4 peaks) {
    if (member.segments == 0) return;
    ROLLED for (uint i = 0; i < IF_ROOMY(TERMS, TERMS * get_work_dim()); i++) TERM(terms, i) = exponentials(TERM(terms, i) - peaks);
}

/* Every member gets the sum of its cluster's terms. */
INLINE float4 cluster_sum(local uint4 *exchanged, local const float4 *terms, const Segments *segments, Summing summing, Member member) {
    float4 sum = (float4)(0);
    if (member.segments != 0) {
        sum = (TERM(terms, 0) + TERM(terms, 4)) + (TERM(terms, 2) + TERM(terms, 6));
        sum += (TERM(terms, 1) + TERM(terms, 5)) + (TERM(terms, 3) + TERM(terms, 7));
    }
    /* First within each block, which ends with the four of a quad, and then from block to block. */
    if (summing.log_block == 0) sum = across_quad(segments, sum);
    FOR_EACH_EXCHANGE(turn, segments) {
        uint distance = turn < summing.log_block ? 1u << (summing.log_block - 1 - turn) : distance_at(segments, turn - summing.log_block);
        float4 other = as_float4(exchange(exchanged, segments, distance, as_uint4(sum)));
        if (distance != 0) sum += other;
        if (turn + 1 == summing.log_block) sum = across_quad(segments, sum);
    }
    return sum;
}

INLINE void store_sums(global uchar *dst, const Segments *segments, Summing summing, Member member, float4 sums) {
    store_quad(dst, member.at.y + member.chunk * RECORD, segments->steps[1], summing.result_size, results_of(member),
               narrowed(sums, summing.result_size), (uint4)(0));
}

KERNEL sum_floats(global uchar *dst, global const uchar *src, global const uint *in_use,
                  Nest nest, Segments segments, Summing summing, Counting counting) {
    local uint4 exchanged[CLUSTER_GROUP];
    local float4 terms[TERMS * CLUSTER_GROUP];
    Member member = join_in_use(&nest, &segments, in_use, counting);
    /* Adding -0 changes nothing. */
    hold_terms(terms, src, &segments, summing, member, as_float(SIGN_BIT));
    float4 sums = cluster_sum(exchanged, terms, &segments, summing, member);
    sums = quotients(sums, (float4)(as_float(summing.count)), summing.count != 0 ? results_of(member) : 0);
    store_sums(dst, &segments, summing, member, sums);
}

INLINE void store_scaled(global uchar *dst, local const float4 *powers, const Segments *segments, Summing summing, Member member,
                         uint step, float4 factors, uint size) {
    uint slot = slot_of_term(segments, summing, member, 0), slot_step = segments->by_columns ? step : 4 * step;
    ROLLED for (uint i = 0; i < IF_ROOMY(TERMS, TERMS * get_work_dim()); i++, slot += 1u << summing.log_block) {
        uint4 shares = as_uint4(TERM(powers, i) * factors);
        shares &= as_uint4(shares >= (uint4)(LEAST_NORMAL));
        store_quad(dst, member.at.y + slot * slot_step, segments->by_columns ? segments->steps[1] : step, size,
                   filled(segments, member, slot), narrowed(as_float4(shares), size), (uint4)(0));
    }
}

/* Writes the shares of a member's powers. `step` is that along a segment of the output. */
INLINE void store_shares(global uchar *dst, local const float4 *powers, const Segments *segments, Summing summing, Member member,
                         uint step, float4 sums) {
    if (member.segments == 0) return;
    float4 factors = quotients((float4)(1.0f), sums, member.segments);
    /* With one loop for both, NVIDIA's compiler would make the halves and then drop them. */
    if (segments->size == 2) store_scaled(dst, powers, segments, summing, member, step, factors, 2);
    else store_scaled(dst, powers, segments, summing, member, step, factors, 4);
}

/* For segments that one cluster holds. */
KERNEL softmax(global uchar *dst, global const uchar *src, global const uint *in_use,
               Nest nest, Segments segments, Summing summing, uint step, Counting counting) {
    local uint4 exchanged[CLUSTER_GROUP];
    local float4 terms[TERMS * CLUSTER_GROUP];
    Member member = join_in_use(&nest, &segments, in_use, counting);
    /* It is so anyway, and saying it frees a register. */
    member.chunk = 0;
    float4 peaks = hold_terms(terms, src, &segments, summing, member, -INFINITY);
    FOR_EACH_EXCHANGE(turn, &segments) {
        peaks = fmax(peaks, as_float4(exchange(exchanged, &segments, distance_at(&segments, turn), as_uint4(peaks))));
    }
    if (!segments.by_columns) peaks = (float4)(fmax(fmax(peaks.x, peaks.y), fmax(peaks.z, peaks.w)));
    raise_terms(terms, member, peaks);
    store_shares(dst, terms, &segments, summing, member, step, cluster_sum(exchanged, terms, &segments, summing, member));
}

/* Longer segments keep a record each at the start of the scratch buffer: the peak, and here the sum. */
#define RECORDED_SUM 8

INLINE float4 recorded(global const uchar *scratch, Member member, uint field, uint size) {
    float4 reals = (float4)(0);
    ROLLED for (uint i = 0; i < member.segments; i++) {
        uint bits = load_unit(scratch + ((member.at.w + i) * RECORD + field), size).x;
        reals = select((float4)(size == 2 ? widen_half(bits) : as_float(bits)), reals, are_filled(i));
    }
    return reals;
}

KERNEL sum_powers(global uchar *scratch, global const uchar *src, global const uint *in_use,
                  Nest nest, Segments segments, Summing summing, Counting counting) {
    local uint4 exchanged[CLUSTER_GROUP];
    local float4 terms[TERMS * CLUSTER_GROUP];
    Member member = join_in_use(&nest, &segments, in_use, counting);
    hold_terms(terms, src, &segments, summing, member, -INFINITY);
    raise_terms(terms, member, recorded(scratch, member, 0, segments.size));
    store_sums(scratch, &segments, summing, member, cluster_sum(exchanged, terms, &segments, summing, member));
}

KERNEL write_shares(global uchar *dst, global const uchar *src, global const uchar *scratch, global const uint *in_use,
                    Nest nest, Segments segments, Summing summing, uint step, Counting counting) {
    local float4 terms[TERMS * CLUSTER_GROUP];
    Member member = join_in_use(&nest, &segments, in_use, counting);
    hold_terms(terms, src, &segments, summing, member, -INFINITY);
    raise_terms(terms, member, recorded(scratch, member, 0, segments.size));
    store_shares(dst, terms, &segments, summing, member, step, recorded(scratch, member, RECORDED_SUM, 4));
}

/* A work-item takes a segment of f32s, as `soft_arg_max` in core/src/exponential.rs does. */
KERNEL soft_arg_max(global uchar *dst, global const uchar *src, global const uint *in_use, Nest nest, Segments segments, Counting counting) {
    Member member = join_in_use(&nest, &segments, in_use, counting);
    if (member.segments == 0) return;
    float peak = -INFINITY, total = 0, weighted = 0;
#define BIN(position) *(global const float *)(src + (member.at.x + (position) * segments.outermost_stride))
    ROLLED for (uint i = 0; i < segments.len; i++) peak = fmax(peak, BIN(i));
    ROLLED for (uint i = 0; i < segments.len; i++) {
        float power = small_exponential(BIN(i) - peak);
        total += power;
        weighted += power * (float)i;
    }
    *(global uint *)(dst + member.at.y) = divide_floats(as_uint(weighted), as_uint(total));
}
