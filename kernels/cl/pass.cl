/* What a pass does at each stage. The same source makes two kinds of kernel, which follow this file.
 *
 * In the general one the stages are data. What they pick by number lies in local memory, since registers
 * cannot be indexed. A pass's own kernel has RECIPE defined, so each number is a constant. */

typedef struct {
    uint2 steps[INDUCTIONS]; /* by lane and by set */
    global uchar *buffers[INDUCTIONS];
    /* The rest is here to spare the T860's registers. */
    global const uint4 *recipe;
    uint first_save, entry_step;
} Shared;

/* On the T860, even an own kernel would spill if it had these in registers. */
#define SHARED IF_ROOMY(INDEXED, local)
/* What a group shares, and a work-item's own blocks: where its inductions start, then its saved results. */
#define ITEM_STATE SHARED const Shared *shared, INDEXED uint4 *own

INLINE uint first_save(SHARED const Shared *shared) { return IF_OWN(INDUCTIONS / 4, shared->first_save); }

INLINE Induction induction_of(ITEM_STATE, uint number) {
    uint2 steps = shared->steps[number];
    INDEXED uint4 *firsts = own_block(own, number / 4);
    Induction induction = {IF_OWN(pick(*firsts, number % 4), ((local uint *)firsts)[number % 4]), steps.x, SETS == 1 ? 0 : steps.y};
    return induction;
}

/* The lanes in which a predicate holds. */
INLINE uint lanes_within(ITEM_STATE, uint number, uint4 predicate) {
    Induction induction = induction_of(shared, own, number);
    induction.first -= predicate.y;
    return lanes_below(induction, predicate.z);
}

/* The second values of a stage, for the lanes in `mask`. */
INLINE void fetch(uint4 *seconds, ITEM_STATE, Stage stage, uint mask) {
    uint supply = supply_of(stage), size = from_of(stage).size;
    uint4 same = IF_WIDE((uint4)(stage.value, size == 8 ? stage.extra : 0, 0, 0), (uint4)(stage.value));
    if (supply >= SAVED && supply < SCALAR) {
        EACH_SET seconds[set] = *own_block(own, first_save(shared) + (supply - SAVED) * SETS + set);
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

/* A code up to WRITE. */
INLINE void access(ITEM_STATE, Stage stage, uint4 *values, uint mask) {
    if (mask == 0) return;
    uint size = from_of(stage).size, code = code_of(stage);
    global uchar *memory = shared->buffers[supply_of(stage)] + stage.value;
    Induction induction = induction_of(shared, own, supply_of(stage));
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

/* A code from SAVE to OTHERWISE, or the fetching for a later one. To spare a register, the upper half of `*lanes`
 * keeps those that passed the latest test. */
INLINE void supply(ITEM_STATE, Stage stage, uint4 *values, uint4 *seconds, uint *lanes, uint mask) {
    uint code = code_of(stage);
    if (code == SAVE) {
        EACH_SET *own_block(own, first_save(shared) + (supply_of(stage) - SAVED) * SETS + set) = values[set];
        return;
    }
    fetch(seconds, shared, own, stage, mask);
    if (code == TEST) {
        *lanes &= ALL_LANES;
        EACH_SET *lanes |= mask_of(min(seconds[set], (uint4)(1))) << (16 + 4 * set);
    } else if (code <= OTHERWISE) {
        if (code == OTHERWISE) mask = ~*lanes >> 16;
        EACH_SET values[set] = IF_WIDE(mask & 1 ? seconds[0] : values[0], choose(mask >> 4 * set, seconds[set], values[set]));
    }
}

/* Inputs that the pass lacks are the recipe, whose constants lie after its stages and predicates. */
#define PASS_KERNEL KERNEL IF_WIDE(pass_ones, pass_sixteens)
#define PASS_ARGUMENTS \
    global uchar *dst, global uchar *src1, global uchar *src2, global uchar *src3, global uchar *src4, global uchar *src5, \
    global uchar *src6, global uchar *src7, global uchar *src8, global uchar *recipe, global const uint *in_use, \
    Pass pass, Counting counting

#define SHARE(i, buffer) shared.steps[i] = (uint2)(pass.lane.inductions[i], pass.set.inductions[i]), shared.buffers[i] = buffer
#define SHARE_FIRST(count) { \
        shared.first_save = (count + 3) / 4, shared.entry_step = pass.entry_step, shared.recipe = (global const uint4 *)recipe; \
        SHARE(0, dst), SHARE(1, src1), SHARE(2, src2), SHARE(3, src3); \
        if (count > 4) SHARE(4, src4), SHARE(5, src5), SHARE(6, src6), SHARE(7, src7); \
        if (count > 8) SHARE(8, src8), SHARE(9, recipe), SHARE(10, recipe), SHARE(11, recipe); \
    }

/* Finds where the work-item's inductions start, and returns its lanes in all turns. */
INLINE uint start_item(const Pass *pass, uint inductions, INDEXED uint4 *own) {
    uint4 firsts, edges = locate_item(pass, &firsts, inductions, own_block(own, 1));
    *own_block(own, 0) = firsts;
    uint lanes = 0;
    UNROLL for (uint turn = 0; turn < TURNS; turn++) lanes |= lanes_inside(pass, edges, turn) << 4 * turn;
    return lanes;
}
