/* Applies sorted updates. Each chain holds all updates of one slice, in index order. */

#define IN_FLIGHT IF_ROOMY(4, 1)

/* One work-item for each unit of each short chain, or of each pair if they are not listed. */
KERNEL reduce_short(global uchar *dst, global const uchar *updates, global uint *scratch,
                    Slice slice, Chains chains, Rule rule) {
    uint number = item_number();
    if (number >= slice.items) return;
    uint unit = take_digit(&number, slice.units);
    uint4 chain = (uint4)(0);
    if (chains.short_list == 0) chain = short_chain_at(scratch, chains, number, unit == 0);
    else if (number < scratch[SHORT_CHAINS]) chain = ((global const uint4 *)(scratch + chains.short_list))[number];
    if (chain.z == 0) return;
    Offsets at = locate_unit(&slice, unit);
    global const uint2 *pairs = (global const uint2 *)(scratch + chains.pairs) + chain.y;
    global uchar *to = dst + (at.dst + chain.x * slice.key_bytes);

    uint4 result = combine(load_unit(to, slice.width), load_unit(updates + (at.src + chain.w), slice.width), rule);
    for (uint done = 1; done < chain.z; done += 2) {
        uint first = pairs[done].y, second = pairs[min(done + 1, chain.z - 1)].y;
        uint4 update = load_unit(updates + (at.src + first), slice.width);
        uint4 next = load_unit(updates + (at.src + second), slice.width);
        result = combine(result, update, rule);
        if (done + 1 < chain.z) result = combine(result, next, rule);
    }
    store_unit(to, slice.width, result);
}

/* Folds this lane's element of `count` staged units into `result`. */
INLINE uint fold(uint result, local const uint4 *stage, uint count, Rule rule) {
    local const uint *words = (local const uint *)stage + lane_number() * BITS / 32;
    uint shift = lane_number() * BITS % 32, i = 0;
    /* The chain is serial, so the usual reduction gets a loop with no branch between its steps. */
    const Rule add = {ADD, 0};
    for (; rule.op == ADD && i + 16 <= count; i += 16) {
        FOR_EACH(j, 16) result = combine_element(result, words[4 * (i + j)] >> shift & ELEMENT_MASK, add);
    }
    for (; i < count; i++) result = combine_element(result, words[4 * i] >> shift & ELEMENT_MASK, rule);
    return result;
}

#if defined FLOAT && BITS == 16
/* Each step of a chain of f16 sums waits for the last. So the lanes widen their updates together, up to four
 * to a unit, and the sum stays an f32. */
#define IS_WIDENED(rule) ((rule).op <= SUB)

INLINE uint4 staged(uint4 unit, Rule rule) {
    if (!IS_WIDENED(rule)) return unit;
    unit ^= rule.op == SUB ? 0x80008000u : 0;
    return as_uint4((float4)(widen_half(unit.x & 65535), widen_half(unit.x >> 16), widen_half(unit.y & 65535), widen_half(unit.y >> 16)));
}

INLINE uint add_widened(uint result, local const uint4 *stage, uint count) {
    local const float *updates = (local const float *)stage + lane_number();
    float sum = widen_half(result);
    uint i = 0;
    for (; i + 32 <= count; i += 32) {
        float rounded = sum, plain = sum, largest = 0;
        FOR_EACH(j, 32) {
            /* Veltkamp's split rounds to 11 bits, with ties to even. A subnormal sum is exact already. */
            float exact = rounded + updates[4 * (i + j)], shifted = exact * 8193.0f;
            rounded = shifted - (shifted - exact);
            largest = fmax(largest, fabs(rounded));
            plain += updates[4 * (i + j)];
        }
        if (isfinite(sum) && !(largest <= 65504.0f && isfinite(plain))) break;
        sum = isfinite(sum) ? rounded : plain;
    }
    /* The rest, and all from where the sum overflows. */
    for (; i < count; i++) sum = widen_half(narrow_to_half(sum + updates[4 * i]));
    return narrow_to_half(sum);
}
#else
#define IS_WIDENED(rule) false
#define staged(unit, rule) unit
#define add_widened(result, stage, count) result
#endif

/* Loads updates `done..` of a chain, IN_FLIGHT for each lane. Past its end, the last one stands in. */
INLINE void fetch(uint4 *units, global const uchar *updates, uint offset, global const uint2 *pairs,
                  uint done, uint length, uint width) {
    uint offsets[IN_FLIGHT];
    UNROLL for (uint i = 0; i < IN_FLIGHT; i++) offsets[i] = pairs[min(done + i * lane_count() + lane_number(), length - 1)].y;
    UNROLL for (uint i = 0; i < IN_FLIGHT; i++) units[i] = load_unit(updates + (offset + offsets[i]), width);
}

/* One group for each unit of each long chain. All lanes fetch. Where order matters, one lane for
 * each element then folds; elsewhere the lanes combine their updates first, in a tree. */
KERNEL reduce_long(global uchar *dst, global const uchar *updates, global const uint *scratch,
                   Slice slice, Chains chains, Rule rule) {
    local uint4 stage[IN_FLIGHT * MAX_GROUP];
    uint lane = lane_number(), lanes = lane_count();
    bool folds = lane * BITS < slice.width * 8;
#ifdef FLOAT
    bool any_order = rule.op >= MIN;
#else
    bool any_order = true;
#endif
    /* a - b - c is a - (b + c). */
    Rule among_updates = {rule.op == SUB ? ADD : rule.op, rule.sign_bit};

    uint tasks = scratch[LONG_CHAINS] * slice.units.value;
    for (uint task = group_number(); task < tasks; task += chains.groups) {
        uint number = task;
        Offsets at = locate_unit(&slice, take_digit(&number, slice.units));
        uint4 chain = ((global const uint4 *)(scratch + chains.long_list))[number];
        global const uint2 *pairs = (global const uint2 *)(scratch + chains.pairs) + chain.y;
        global uchar *to = dst + (at.dst + chain.x * slice.key_bytes + lane * BITS / 8);
        uint length = chain.z, result = folds ? load_unit(to, BITS / 8).x : 0;

        uint per_round = any_order ? length : IN_FLIGHT * lanes;
        for (uint done = 0; done < length; done += per_round) {
            uint4 units[IN_FLIGHT], mine = (uint4)(0);
            for (uint first = done; first < done + per_round; first += IN_FLIGHT * lanes) {
                fetch(units, updates, at.src, pairs, first, length, slice.width);
                UNROLL for (uint i = 0; i < IN_FLIGHT; i++) {
                    if (!any_order) stage[i * lanes + lane] = staged(units[i], rule);
                    else if (first + i == 0) mine = units[i];
                    else if (first + i * lanes + lane < length) mine = combine(mine, units[i], among_updates);
                }
            }
            if (any_order) stage[lane] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint half_way = any_order ? lanes / 2 : 0; half_way != 0; half_way /= 2) {
                if (lane < half_way && lane + half_way < length) stage[lane] = combine(stage[lane], stage[lane + half_way], among_updates);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            uint count = any_order ? 1 : min(length - done, per_round);
            if (folds) result = IS_WIDENED(rule) ? add_widened(result, stage, count) : fold(result, stage, count, rule);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (folds) store_unit(to, BITS / 8, (uint4)(result));
    }
}
