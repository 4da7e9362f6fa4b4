/* The kernel that runs any pass. Every work-item follows the same branches through the list of stages. */

#ifndef RECIPE
INLINE void follow(ITEM_STATE, uint lanes) {
    uint4 values[SETS];
    EACH_SET values[set] = (uint4)(0);
    for (uint next = 0;; next++) {
        uint4 block = shared->recipe[next];
        Stage stage = {block.x, block.y, block.z, block.w};
        uint mask = lanes & ALL_LANES, code = code_of(stage);
        if (code >= WIDEN) {
            if (change(stage, values)) next += 2;
            continue;
        }
        for (uint i = 0; i < (stage.supply >> 8 & 255); i++) {
            uint4 predicate = shared->recipe[next + (stage.supply >> 16) + i];
            mask &= lanes_within(shared, own, predicate.x, predicate);
        }
        if (code <= WRITE) {
            access(shared, own, stage, values, mask);
            if (code == WRITE) return;
        } else {
            uint4 seconds[SETS];
            supply(shared, own, stage, values, seconds, &lanes, mask);
            if (code >= ADD_FLOATS) combine(stage, values, seconds);
        }
    }
}

PASS_KERNEL(PASS_ARGUMENTS, local uint4 *own) {
    local Shared shared;
    if (lane_number() == 0) SHARE_FIRST(pass.inductions)
    uint lanes = start_item(&pass, pass.inductions, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item_number() >= pass.items || is_past_count(in_use, counting, item_number())) return;
    while (lanes != 0) {
        follow(&shared, own, lanes & ALL_LANES);
        if (TURNS == 1) break;
        for (uint i = 0; i < 4 * shared.first_save; i++) ((local uint *)own_block(own, i / 4))[i % 4] += shared.steps[i].y;
        lanes >>= 4;
    }
}
#endif
