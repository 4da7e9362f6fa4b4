/* A group looks at a candidate for each work-item, and then goes through those that touch its tile, in order. */

#define CHOSEN_WORDS (MAX_GROUP / 32)

/* Every work-item of the group calls this. */
INLINE void choose(local uint *chosen, bool is_chosen) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint word = lane_number(); word < CHOSEN_WORDS; word += lane_count()) chosen[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_chosen) atomic_or(chosen + lane_number() / 32, 0x80000000u >> lane_number() % 32);
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* The first work-item from `lane` on whose candidate was chosen, or MAX_GROUP. */
INLINE uint next_chosen(local const uint *chosen, uint lane) {
    uint next = lane;
    while (next < MAX_GROUP && chosen[next / 32] << next % 32 == 0) next = (next | 31) + 1;
    return next < MAX_GROUP ? next + clz(chosen[next / 32] << next % 32) : MAX_GROUP;
}
