/* Takes each element through a list of stages. The list is data, and every work-item follows the
 * same branches through it. What a stage picks by number lies in local memory, since registers
 * cannot be indexed. */

/* What a group shares: each induction's steps by lane and set, and the buffer that it points into.
 * The rest is here to spare the T860's registers. */
typedef struct {
    uint2 steps[INDUCTIONS];
    global uchar *buffers[INDUCTIONS];
    global const uint4 *recipe;
    uint first_save, entry_step;
} Shared;

/* A work-item's own blocks of local memory: where its inductions start, then its saved results. */
INLINE local uint4 *own_block(local uint4 *own, uint number) { return own + number * lane_count() + lane_number(); }

INLINE local uint *first_of(local uint4 *own, uint induction) { return (local uint *)own_block(own, induction / 4) + induction % 4; }

INLINE Induction induction_of(local const Shared *shared, local uint4 *own, uint number) {
    uint2 steps = shared->steps[number];
    Induction induction = {*first_of(own, number), steps.x, steps.y};
    return induction;
}

/* The second values of a stage, for the lanes in `mask`. */
INLINE void fetch(uint4 *seconds, local const Shared *shared, local uint4 *own, Stage stage, uint mask) {
    uint supply = supply_of(stage), size = from_of(stage).size;
    uint4 same = IF_WIDE((uint4)(stage.value, size == 8 ? stage.extra : 0, 0, 0), (uint4)(stage.value));
    if (supply >= SAVED && supply < SCALAR) {
        EACH_SET seconds[set] = *own_block(own, shared->first_save + (supply - SAVED) * SETS + set);
        return;
    }
    if (supply < SAVED && mask != 0) {
        global const uchar *memory = shared->buffers[supply] + stage.value;
        Induction induction = induction_of(shared, own, supply);
        if ((induction.lane | induction.set) != 0) {
            /* Set on every path, or Mesa would keep it in registers from stage to stage. */
            EACH_SET seconds[set] = same;
            IF_WIDE(, read_lanes(seconds, memory, induction, size, mask));
            return;
        }
        /* A constant for each channel is often the same in every lane. */
        same = load_unit(memory + induction.first * size, size);
        same = IF_WIDE(same, (uint4)(same.x));
    }
    EACH_SET seconds[set] = same;
}

/* Follows the recipe for `lanes`. To spare a register, the upper half of `lanes`
 * keeps those that passed the latest test. */
INLINE void follow(local const Shared *shared, local uint4 *own, uint lanes) {
    uint4 values[SETS];
    EACH_SET values[set] = (uint4)(0);
    for (uint next = 0;; next++) {
        uint4 block = shared->recipe[next];
        Stage stage = {block.x, block.y, block.z, block.w};
        uint mask = lanes & ALL_LANES, size = from_of(stage).size, code = code_of(stage), supply = supply_of(stage);
        if (code >= WIDEN) {
            if (change(stage, values)) next += 2;
            continue;
        }
        for (uint i = 0; i < (stage.supply >> 8 & 255); i++) {
            uint4 predicate = shared->recipe[next + (stage.supply >> 16) + i];
            Induction induction = induction_of(shared, own, predicate.x);
            induction.first -= predicate.y;
            mask &= lanes_below(induction, predicate.z);
        }

        if (code <= WRITE) {
            if (mask != 0) {
                global uchar *memory = shared->buffers[supply] + stage.value;
                Induction induction = induction_of(shared, own, supply);
#ifdef WIDE
                memory += (induction.first + (code == LOOK_UP ? (values[0].x & 255) * shared->entry_step : 0)) * size;
                if (code == WRITE) store_unit(memory, size, values[0]);
                else values[0] = load_unit(memory, size);
#else
                if (code == READ_IN) read_lanes(values, memory, induction, size, mask);
                else if (code == LOOK_UP) look_up_lanes(values, memory, induction, shared->entry_step, size, mask);
                else write_lanes(memory, values, induction, size, mask);
#endif
            }
            if (code == WRITE) return;
        } else if (code == SAVE) {
            EACH_SET *own_block(own, shared->first_save + (supply - SAVED) * SETS + set) = values[set];
        } else {
            uint4 seconds[SETS];
            fetch(seconds, shared, own, stage, mask);
            if (code >= ADD_FLOATS) {
                combine(stage, values, seconds);
            } else if (code == TEST) {
                lanes &= ALL_LANES;
                EACH_SET lanes |= mask_of(min(seconds[set], (uint4)(1))) << (16 + 4 * set);
            } else {
                if (code == OTHERWISE) mask = ~lanes >> 16;
                EACH_SET values[set] = IF_WIDE(mask & 1 ? seconds[0] : values[0], choose(mask >> 4 * set, seconds[set], values[set]));
            }
        }
    }
}

/* Inputs that the pass lacks are the recipe, whose constants lie after its stages and predicates. */
KERNEL IF_WIDE(pass_ones, pass_sixteens)(
    global uchar *dst, global uchar *src1, global uchar *src2, global uchar *src3, global uchar *src4, global uchar *src5,
    global uchar *src6, global uchar *src7, global uchar *src8, global uchar *recipe, Pass pass, local uint4 *own) {
    local Shared shared;
    if (lane_number() == 0) {
#define SHARE(i, buffer) shared.steps[i] = (uint2)(pass.lane.inductions[i], pass.set.inductions[i]), shared.buffers[i] = buffer
        shared.first_save = (pass.inductions + 3) / 4;
        shared.entry_step = pass.entry_step;
        shared.recipe = (global const uint4 *)recipe;
        SHARE(0, dst), SHARE(1, src1), SHARE(2, src2), SHARE(3, src3);
        if (pass.inductions > 4) SHARE(4, src4), SHARE(5, src5), SHARE(6, src6), SHARE(7, src7);
        if (pass.inductions > 8) SHARE(8, src8), SHARE(9, recipe), SHARE(10, recipe), SHARE(11, recipe);
    }
    uint4 firsts, edges = locate_item(&pass, &firsts, pass.inductions, own_block(own, 1));
    *own_block(own, 0) = firsts;
    uint lanes = 0;
    UNROLL for (uint turn = 0; turn < TURNS; turn++) lanes |= lanes_inside(&pass, edges, turn) << 4 * turn;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item_number() >= pass.items) return;
    while (lanes != 0) {
        follow(&shared, own, lanes & ALL_LANES);
        if (TURNS == 1) break;
        for (uint induction = 0; induction < 4 * shared.first_save; induction++) *first_of(own, induction) += shared.steps[induction].y;
        lanes >>= 4;
    }
}
