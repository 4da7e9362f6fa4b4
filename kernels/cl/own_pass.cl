/* The kernel of one pass, in straight code. RECIPE calls the macros below: see `Outline` in src/launch/stages.rs.
 *
 * Only the codes, the types and the supplies are constants. Scalars and bounds stay in the table, so passes
 * that differ in them share a kernel. Each macro names only the code that its stage may need, as a compiler may
 * inline all of that before it drops any. */

#ifdef RECIPE
/* Where registers allow, the table is read first, so that no access waits for it. */
#define START(count, input_count) \
    const uint inputs = input_count; \
    uint4 blocks[count]; \
    UNROLL for (uint i = 0; i < count; i++) blocks[i] = SETS == 1 ? (uint4)(0) : shared.recipe[i];
#define BLOCK(number) (SETS == 1 ? shared.recipe[number] : blocks[number])
#define WITHIN(block, induction) mask &= lanes_within(&shared, own, induction, BLOCK(block));
#define AT(block, code, source, work) { \
        Stage stage = {code, source, source <= inputs ? 0 : BLOCK(block).z, BLOCK(block).w}; \
        if (skipped == 0) { work; } else skipped--; \
        mask = lanes & ALL_LANES; \
    }
#define ACCESS(block, code, source) AT(block, code, source, access(&shared, own, stage, values, mask))
#define SUPPLY(block, code, source) AT(block, code, source, supply(&shared, own, stage, values, seconds, &lanes, mask))
#define COMBINE(block, code, source) \
    AT(block, code, source, fetch(seconds, &shared, own, stage, mask); combine(stage, values, seconds))
#define CHANGE(block, code, source) AT(block, code, source, skipped = change(stage, values) ? 2 : 0)

PASS_KERNEL(PASS_ARGUMENTS) {
    SHARED Shared shared;
    uint4 own[INDUCTIONS / 4 + (SCALAR - SAVED) * SETS];
    if (IF_ROOMY(true, lane_number() == 0)) SHARE_FIRST(INDUCTIONS)
    IF_ROOMY(, barrier(CLK_LOCAL_MEM_FENCE));
    if (item_number() >= pass.items || is_past_count(in_use, counting, item_number())) return;
    for (uint left = start_item(&pass, INDUCTIONS, own); left != 0; left >>= 4) {
        uint lanes = left & ALL_LANES, mask = lanes, skipped = 0;
        uint4 values[SETS], seconds[SETS];
        EACH_SET values[set] = (uint4)(0);
#if SETS > 1
        /* Nearly every work-item has all its lanes, and this copy tests none. */
        if (lanes == ALL_LANES) {
            lanes = mask = ALL_LANES;
            RECIPE
            return;
        }
#endif
        RECIPE
        if (TURNS == 1) break;
        UNROLL for (uint i = 0; i < INDUCTIONS / 4; i++) own[i] += four(pass.set.inductions + 4 * i);
    }
}
#endif
