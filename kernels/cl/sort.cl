/* A stable radix sort of (key, offset of the update) pairs, and the search for runs of equal keys.
 *
 * A pass sorts by one byte of the key. Each group counts the digits in its tile. The next launch
 * adds up the counts before its own, so no group ever waits for another. */

#define DIGITS 256
#define CHUNK 16 /* groups whose counts are also kept as a sum, to shorten that addition */

/* Offsets count words of the scratch buffer. */
typedef struct {
    uint shift;
    uint rounds; /* pairs for each work-item */
    uint from, to;
    uint counts, sums, chunks;
} Pass;

INLINE uint digit_of(uint key, Pass pass) { return key >> pass.shift & (DIGITS - 1); }

INLINE uint first_pair(Pass pass) { return group_number() * pass.rounds * lane_count() + lane_number(); }

/* The first pass drops the tuples that are out of range. */
INLINE uint pair_count(global const uint *scratch, const Tuples *tuples, Pass pass) {
    return pass.shift == 0 ? tuples->count : scratch[VALID];
}

KERNEL count_digits(global const uchar *indices, global uint *scratch, Tuples tuples, Pass pass) {
    local uint counts[DIGITS], skipped_sum, valid_sum;
    global uint2 *pairs = (global uint2 *)(scratch + pass.from);
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) counts[digit] = 0;
    if (lane_number() == 0) skipped_sum = valid_sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint skipped = 0, valid = 0, first = first_pair(pass);
    uint end = min(first + pass.rounds * lane_count(), pair_count(scratch, &tuples, pass));
    if (pass.shift == 0) {
        for (uint i = first; i < end; i += lane_count()) {
            Tuple tuple = decode(indices, &tuples, i);
            pairs[i] = (uint2)(tuple.key, tuple.values);
            if (tuple.key != NO_KEY) atomic_inc(&counts[digit_of(tuple.key, pass)]);
            skipped += tuple.key == NO_KEY;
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

/* Sets `next` to where this group's first pair with each digit goes. */
INLINE void find_places(local uint *next, local uint *totals, local uint *subtotals, global const uint *scratch, Pass pass) {
    uint chunk = group_number() / CHUNK;
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) {
        uint total = 0, earlier = 0;
        _Pragma("unroll 8") for (uint i = 0; i < pass.chunks; i++) {
            uint sum = scratch[pass.sums + i * DIGITS + digit];
            total += sum;
            earlier += i < chunk ? sum : 0;
        }
        for (uint i = chunk * CHUNK; i < group_number(); i++) earlier += scratch[pass.counts + i * DIGITS + digit];
        totals[digit] = total;
        next[digit] = earlier;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = lane_number(); i < DIGITS / 16; i += lane_count()) {
        uint sum = 0;
        for (uint digit = 0; digit < 16; digit++) sum += totals[16 * i + digit];
        subtotals[i] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = lane_number(); digit < DIGITS; digit += lane_count()) {
        uint lower = 0;
        for (uint i = 0; i < digit / 16; i++) lower += subtotals[i];
        for (uint i = digit & ~15u; i < digit; i++) lower += totals[i];
        next[digit] += lower;
    }
}

#define MASK_WORDS (MAX_GROUP / 32)

KERNEL place_pairs(global uint *scratch, Tuples tuples, Pass pass) {
    local uint next[DIGITS], totals[DIGITS], subtotals[DIGITS / 16];
    /* Which lanes hold each digit in this round. A pair's rank is the number of bits below its own. */
    local uint holders[MASK_WORDS * DIGITS];
    global const uint2 *from = (global const uint2 *)(scratch + pass.from);
    global uint2 *to = (global uint2 *)(scratch + pass.to);
    uint words = (lane_count() + 31) / 32, word = lane_number() / 32, bit = 1u << lane_number() % 32;
    uint count = pair_count(scratch, &tuples, pass), number = first_pair(pass);
    uint2 ahead = number < count ? from[number] : (uint2)(NO_KEY);

    for (uint i = lane_number(); i < words * DIGITS; i += lane_count()) holders[i] = 0;
    find_places(next, totals, subtotals, scratch, pass);

    for (uint round = 0; round < pass.rounds; round++) {
        uint2 pair = ahead;
        number += lane_count();
        ahead = number < count ? from[number] : (uint2)(NO_KEY);
        bool exists = pair.x != NO_KEY;
        uint digit = digit_of(pair.x, pass), rank = 0, equal = 0;
        if (exists) atomic_or(&holders[word * DIGITS + digit], bit);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < words; i++) {
            uint lanes = holders[i * DIGITS + digit];
            equal += popcount(lanes);
            rank += i < word ? popcount(lanes) : 0;
        }
        uint below = holders[word * DIGITS + digit] & (bit - 1);
        rank += popcount(below);
        if (exists) to[next[digit] + rank] = pair;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (exists && rank == 0) next[digit] += equal;
        if (exists && below == 0) holders[word * DIGITS + digit] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* How many of the sorted pairs from `start` share its key: a gallop, then a bisection. */
INLINE uint run_length(global const uint2 *pairs, uint start, uint end, uint key) {
    uint step = 1;
    while (start + step < end && pairs[start + step].x == key) step *= 2;
    uint last = step / 2;
    for (step /= 4; step != 0; step /= 2) {
        if (start + last + step < end && pairs[start + last + step].x == key) last += step;
    }
    return last + 1;
}

/* Lists each run as (key, start, length, offset of its first update), in no particular order. */
KERNEL find_segments(global uint *scratch, Segments segments) {
    local uint found, first_free;
    global const uint2 *pairs = (global const uint2 *)(scratch + segments.pairs);
    if (lane_number() == 0) found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint start = item_number(), end = scratch[VALID], length = 0, place = 0;
    uint2 pair = start < end ? pairs[start] : (uint2)(NO_KEY);
    if (start < end && (start == 0 || pairs[start - 1].x != pair.x)) length = run_length(pairs, start, end, pair.x);
    uint4 segment = (uint4)(pair.x, start, length, pair.y);
    bool is_long = length > segments.longest_short, is_short = length != 0 && !is_long;
    if (is_long) ((global uint4 *)(scratch + segments.long_list))[atomic_inc(&scratch[LONG_SEGMENTS])] = segment;
    if (is_short) place = atomic_inc(&found);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane_number() == 0) first_free = found != 0 ? atomic_add(&scratch[SHORT_SEGMENTS], found) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_short) ((global uint4 *)(scratch + segments.short_list))[first_free + place] = segment;
}
