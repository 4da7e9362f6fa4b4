/* A stable radix sort of (key, offset of the update) pairs, and the list of its runs of equal keys.
 *
 * A pass sorts by one byte of the key. Each group counts the digits in its tile. The next launch
 * adds up the counts before its own, so no group ever waits for another. */

#define DIGITS 256
#define ROUNDS 8 /* pairs for each work-item */
#define CHUNK 16 /* groups whose counts are also kept as a sum, to shorten that addition */

/* Offsets count words of the scratch buffer. */
typedef struct {
    uint shift;
    uint from, to;
    uint counts, sums, chunks;
} SortPass;

INLINE uint digit_of(uint key, SortPass pass) { return key >> pass.shift & (DIGITS - 1); }

INLINE uint tile_start(void) { return group_number() * ROUNDS * lane_count(); }

/* The first pass drops the tuples that are out of range. */
INLINE uint pair_count(global const uint *scratch, const Tuples *tuples, SortPass pass) {
    return pass.shift == 0 ? tuples->count : scratch[VALID];
}

KERNEL count_digits(global const uchar *indices, global uint *scratch, Tuples tuples, SortPass pass) {
    local uint counts[DIGITS], skipped_sum, valid_sum;
    global uint2 *pairs = (global uint2 *)(scratch + pass.from);
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) counts[digit] = 0;
    if (lane_number() == 0) skipped_sum = valid_sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint skipped = 0, valid = 0, first = tile_start() + lane_number();
    uint end = min(first + ROUNDS * lane_count(), pair_count(scratch, &tuples, pass));
    if (pass.shift == 0) {
        for (uint i = first; i < end; i += lane_count()) {
            Tuple tuple = decode(indices, &tuples, i);
            pairs[i] = (uint2)(tuple.key, tuple.values);
            if (tuple.key != NO_KEY) atomic_inc(&counts[digit_of(tuple.key, pass)]);
            skipped += tuple.counts;
            valid += tuple.key != NO_KEY;
        }
    } else {
        for (uint i = first; i < end; i += lane_count()) atomic_inc(&counts[digit_of(pairs[i].x, pass)]);
    }
    add_up(&scratch[SKIPPED], &skipped_sum, skipped);
    add_up(&scratch[VALID], &valid_sum, valid);

    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) {
        scratch[pass.counts + group_number() * DIGITS + digit] = counts[digit];
        if (counts[digit] != 0) atomic_add(&scratch[pass.sums + group_number() / CHUNK * DIGITS + digit], counts[digit]);
    }
}

/* Sets `starts` to where this group's pairs with each digit start: in the output, and in its sorted
 * tile. Returns how many it has. */
INLINE uint find_starts(local uint2 *starts, local uint2 *totals, local uint2 *subtotals,
                        global const uint *scratch, SortPass pass) {
    uint chunk = group_number() / CHUNK;
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) {
        uint total = 0, earlier = 0, own = scratch[pass.counts + group_number() * DIGITS + digit];
        _Pragma("unroll 8") for (uint i = 0; i < pass.chunks; i++) {
            uint sum = scratch[pass.sums + i * DIGITS + digit];
            total += sum;
            earlier += i < chunk ? sum : 0;
        }
        FOR_EACH(i, CHUNK - 1) {
            uint group = chunk * CHUNK + i;
            if (group < group_number()) earlier += scratch[pass.counts + group * DIGITS + digit];
        }
        totals[digit] = (uint2)(total, own);
        starts[digit] = (uint2)(earlier, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = lane_number(); i < DIGITS / 16; i += lane_count()) {
        uint2 sum = (uint2)(0);
        FOR_EACH(j, 16) {
            uint2 total = totals[16 * i + j];
            totals[16 * i + j] = sum;
            sum += total;
        }
        subtotals[i] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) {
        uint2 start = starts[digit] + totals[digit];
        for (uint i = 0; i < digit / 16; i++) start += subtotals[i];
        starts[digit] = start;
    }
    uint held = 0;
    FOR_EACH(i, DIGITS / 16) held += subtotals[i].y;
    return held;
}

/* A cluster of lanes ranks consecutive pairs. It has a counter for each digit: the low half says which
 * lanes hold the digit in this round, and the high half counts its pairs so far. */
#define CLUSTER 16

/* Sorts each tile in local memory, so that neighbours store side by side. */
KERNEL place_pairs(global uint *scratch, Tuples tuples, SortPass pass) {
    local uint2 starts[DIGITS], totals[DIGITS], subtotals[DIGITS / 16], tile[ROUNDS * MAX_GROUP];
    local uint *counters = (local uint *)tile, *own_counters = counters + lane_number() / CLUSTER * DIGITS;
    global const uint2 *from = (global const uint2 *)(scratch + pass.from);
    uint clusters = (lane_count() + CLUSTER - 1) / CLUSTER, member = lane_number() % CLUSTER, bit = 1u << member;
    uint first = tile_start() + (lane_number() - member) * ROUNDS + member, count = pair_count(scratch, &tuples, pass);

    uint2 pairs[ROUNDS];
    UNROLL for (uint i = 0; i < ROUNDS; i++) {
        uint number = first + i * min(lane_count(), (uint)CLUSTER);
        pairs[i] = number < count ? from[number] : (uint2)(NO_KEY);
    }
    for (uint i = lane_number(); i < clusters * DIGITS; i += lane_count()) counters[i] = 0;
    uint held = find_starts(starts, totals, subtotals, scratch, pass);

    uint places[ROUNDS];
    UNROLL for (uint i = 0; i < ROUNDS; i++) {
        local uint *counter = own_counters + digit_of(pairs[i].x, pass);
        if (pairs[i].x != NO_KEY) atomic_add(counter, 1u << CLUSTER | bit);
        barrier(CLK_LOCAL_MEM_FENCE);
        places[i] = (*counter >> CLUSTER) - popcount(*counter << CLUSTER >> CLUSTER >> member);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (pairs[i].x != NO_KEY) atomic_sub(counter, bit);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Each counter becomes the place in the tile of its first pair. */
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) {
        uint place = starts[digit].y;
        for (uint i = digit; i < clusters * DIGITS; i += DIGITS) {
            uint counter = counters[i];
            counters[i] = place;
            place += counter >> CLUSTER;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < ROUNDS; i++) places[i] += own_counters[digit_of(pairs[i].x, pass)];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < ROUNDS; i++) {
        if (pairs[i].x != NO_KEY) tile[places[i]] = pairs[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = lane_number(); i < held; i += lane_count()) {
        uint2 pair = tile[i], start = starts[digit_of(pair.x, pass)];
        ((global uint2 *)(scratch + pass.to))[start.x + i - start.y] = pair;
    }
}

/* Lists the runs, in no particular order. */
KERNEL find_chains(global uint *scratch, Chains chains) {
    local uint found, first_free;
    if (lane_number() == 0) found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint4 chain = short_chain_at(scratch, chains, item_number(), true);
    bool is_short = chain.z != 0;
    uint place = 0;
    if (is_short) place = atomic_inc(&found);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane_number() == 0) first_free = found != 0 ? atomic_add(&scratch[SHORT_CHAINS], found) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_short) ((global uint4 *)(scratch + chains.short_list))[first_free + place] = chain;
}
