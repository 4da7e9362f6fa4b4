/* Runs of equal keys in the sorted pairs. A chain is (key, start, length, offset of its first update). */

/* Offsets count words of the scratch buffer. */
typedef struct {
    uint pairs, long_list;
    uint short_list; /* 0 if short chains are not listed */
    uint longest_short;
    uint groups; /* that share the long chains */
} Chains;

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

/* The short chain that starts with pair `start`, or else one of length 0. A long one goes on its
 * list, by the one caller that `lists` it. */
INLINE uint4 short_chain_at(global uint *scratch, Chains chains, uint start, bool lists) {
    global const uint2 *pairs = (global const uint2 *)(scratch + chains.pairs);
    uint end = scratch[VALID], length = 0;
    uint2 pair = start < end ? pairs[start] : (uint2)(NO_KEY);
    if (start < end && (start == 0 || pairs[start - 1].x != pair.x)) length = run_length(pairs, start, end, pair.x);
    uint4 chain = (uint4)(pair.x, start, length, pair.y);
    if (length <= chains.longest_short) return chain;
    if (lists) ((global uint4 *)(scratch + chains.long_list))[atomic_inc(&scratch[LONG_CHAINS])] = chain;
    return (uint4)(0);
}
