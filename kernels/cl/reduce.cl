/* Applies sorted updates. Each segment holds all updates of one slice, in index order. */

#define IN_FLIGHT 4

/* One work-item for each unit of each short segment. */
kernel void reduce_short(global uchar *dst, global const uchar *updates, global const uint *scratch,
                         Slice slice, Segments segments, Rule rule) {
    uint number = item_number();
    if (number >= slice.items) return;
    Offsets at = locate_unit(&slice, take_digit(&number, slice.units));
    if (number >= scratch[SHORT_SEGMENTS]) return;
    uint4 segment = ((global const uint4 *)(scratch + segments.short_list))[number];
    global const uint2 *pairs = (global const uint2 *)(scratch + segments.pairs) + segment.y;
    global uchar *to = dst + (at.dst + segment.x * slice.key_bytes);

    uint4 result = combine(load_unit(to, slice.width), load_unit(updates + (at.src + segment.w), slice.width), rule);
    for (uint done = 1; done < segment.z; done += 2) {
        uint first = pairs[done].y, second = pairs[min(done + 1, segment.z - 1)].y;
        uint4 update = load_unit(updates + (at.src + first), slice.width);
        uint4 next = load_unit(updates + (at.src + second), slice.width);
        result = combine(result, update, rule);
        if (done + 1 < segment.z) result = combine(result, next, rule);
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
        UNROLL for (uint j = 0; j < 16; j++) result = combine_element(result, words[4 * (i + j)] >> shift & ELEMENT_MASK, add);
    }
    for (; i < count; i++) result = combine_element(result, words[4 * i] >> shift & ELEMENT_MASK, rule);
    return result;
}

/* One group for each unit of each long segment: all lanes fetch, and one for each element folds. */
kernel void reduce_long(global uchar *dst, global const uchar *updates, global const uint *scratch,
                        Slice slice, Segments segments, Rule rule) {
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

    uint tasks = scratch[LONG_SEGMENTS] * slice.units.value;
    for (uint task = group_number(); task < tasks; task += segments.groups) {
        uint number = task;
        Offsets at = locate_unit(&slice, take_digit(&number, slice.units));
        uint4 segment = ((global const uint4 *)(scratch + segments.long_list))[number];
        global const uint2 *pairs = (global const uint2 *)(scratch + segments.pairs) + segment.y;
        global uchar *to = dst + (at.dst + segment.x * slice.key_bytes + lane * BITS / 8);
        uint length = segment.z, result = folds ? load_unit(to, BITS / 8).x : 0;

        uint per_round = any_order ? length : IN_FLIGHT * lanes;
        for (uint done = 0; done < length; done += per_round) {
            uint count = min(length - done, IN_FLIGHT * lanes);
            uint offsets[IN_FLIGHT];
            UNROLL for (uint i = 0; i < IN_FLIGHT; i++) offsets[i] = pairs[done + min(i * lanes + lane, count - 1)].y;
            UNROLL for (uint i = 0; i < IN_FLIGHT; i++) stage[i * lanes + lane] = load_unit(updates + (at.src + offsets[i]), slice.width);
            if (any_order && length > count) {
                uint4 mine = stage[lane];
                for (uint i = count + lane; i < length; i += lanes) {
                    mine = combine(mine, load_unit(updates + (at.src + pairs[i].y), slice.width), among_updates);
                }
                stage[lane] = mine;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (folds) result = fold(result, stage, count, rule);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (folds) store_unit(to, BITS / 8, (uint4)(result));
    }
}
