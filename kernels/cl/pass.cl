/* Takes each element through a list of stages. The list is data, and every work-item follows the
 * same branches through it. What a stage picks by number lies in local memory, since registers
 * cannot be indexed. */

/* What a group shares: each track's steps by lane and by set, and the buffer that it points into. */
typedef struct {
    uint2 steps[TRACKS];
    global uchar *buffers[TRACKS];
    global const uint4 *recipe;
    uint first_save, table_step;
} Shared;

INLINE uint4 four_from(const Steps *steps, uint first) {
    return (uint4)(steps->tracks[first], steps->tracks[first + 1], steps->tracks[first + 2], steps->tracks[first + 3]);
}

/* A work-item's own blocks of local memory: where its tracks start, then its saved results. */
INLINE local uint4 *own_block(local uint4 *own, uint number) { return own + number * lane_count() + lane_number(); }

/* Notes where each track starts, and returns the lanes that this work-item has. */
INLINE uint locate_lanes(const Pass *pass, local uint4 *own) {
    uint item = item_number(), along_lanes = 0, along_sets = 0;
    uint4 firsts[3];
    UNROLL for (uint i = 0; i < 3; i++) firsts[i] = four_from(&pass->start, 4 * i);
    UNROLL for (uint i = 0; i < MAX_RANK; i++) {
        if (i >= pass->rank) break;
        const Steps *steps = &pass->levels[i].steps;
        uint position = take_digit(&item, pass->levels[i].extent);
        firsts[0] += position * four_from(steps, 0);
        if (pass->tracks > 4) firsts[1] += position * four_from(steps, 4);
        if (pass->tracks > 8) firsts[2] += position * four_from(steps, 8);
        along_lanes += position * steps->edges[0];
        along_sets += position * steps->edges[1];
    }
    UNROLL for (uint i = 0; i < 3; i++) {
        if (pass->tracks > 4 * i) *own_block(own, i) = firsts[i];
    }
    Track lanes = {along_lanes, pass->lane.edges[0], pass->set.edges[0]};
    uint mask = 0;
    UNROLL for (uint set = 0; set < ALL_SETS; set++) {
        uint4 at = places_of(lanes, set);
        uint in_set = at.w < pass->edges[0] ? 15 : set_below(at, pass->edges[0]);
        mask |= along_sets + set * pass->set.edges[1] < pass->edges[1] ? in_set << 4 * set : 0;
    }
    return mask;
}

INLINE local uint *first_of(local uint4 *own, uint track) { return (local uint *)own_block(own, track / 4) + track % 4; }

INLINE Track track_of(local const Shared *shared, local uint4 *own, uint number) {
    uint2 steps = shared->steps[number];
    Track track = {*first_of(own, number), steps.x, steps.y};
    return track;
}

/* Follows the recipe for the first sets of `lanes`. */
INLINE void follow(local const Shared *shared, local uint4 *own, uint lanes) {
    uint4 values[SETS];
    uint tested = 0;
    EACH_SET values[set] = (uint4)(0);
    for (global const uint4 *next = shared->recipe;; next++) {
        uint4 block = *next;
        Stage stage = {block.x, block.y, block.z, block.w};
        uint mask = lanes & FIRST_LANES * 15, size = from_of(stage).size, code = code_of(stage), supply = supply_of(stage);
        for (uint i = 0; i < (stage.supply >> 8 & 255); i++) {
            uint4 guard = next[(stage.supply >> 16) + i];
            Track track = track_of(shared, own, guard.x);
            track.first -= guard.y;
            mask &= lanes_below(track, guard.z);
        }

        /* Set on every path, or Mesa would keep it in registers from stage to stage. */
        uint4 seconds[SETS];
        EACH_SET seconds[set] = IF_WIDE((uint4)(stage.value, size == 8 ? stage.extra : 0, 0, 0), (uint4)(stage.value));
        if (supply < SAVED) {
            global uchar *memory = shared->buffers[supply] + stage.value;
            Track track = track_of(shared, own, supply);
            uint entry_step = code != LOOK_UP ? 0 : stage.value != 0 ? 1 : shared->table_step;
            if (code == WRITE) {
                IF_WIDE(if (mask) store_unit(memory + track.first * size, size, values[0]),
                        write_lanes(memory, values, track, size, mask));
                return;
            }
#ifdef WIDE
            if (mask != 0) seconds[0] = load_unit(memory + (track.first + (values[0].x & 255) * entry_step) * size, size);
#else
            EACH_SET seconds[set] = values[set];
            if (mask != 0) read_lanes(seconds, memory, track, entry_step, size, mask);
            if (code == TAKE || code == LOOK_UP) {
                EACH_SET values[set] = seconds[set];
                continue;
            }
#endif
        } else if (supply < SCALAR) {
            uint first = shared->first_save + (supply - SAVED) * SETS;
            if (code == SAVE) {
                EACH_SET *own_block(own, first + set) = values[set];
                continue;
            }
            EACH_SET seconds[set] = *own_block(own, first + set);
        }
#ifdef WIDE
        seconds[0].zw = (uint2)(0);
#endif

        if (code >= KEEP) {
            apply(stage, values, seconds);
        } else if (code == TEST) {
            tested = 0;
            EACH_SET tested |= mask_of(min(seconds[set], (uint4)(1))) << 4 * set;
        } else {
            if (code == OTHERWISE) mask = ~tested;
            EACH_SET values[set] = IF_WIDE(mask & 1 ? seconds[0] : values[0], choose(mask >> 4 * set, seconds[set], values[set]));
        }
    }
}

/* Inputs that the pass lacks are the recipe, whose constants lie after its stages and guards. */
KERNEL IF_WIDE(pass_ones, pass_sixteens)(
    global uchar *dst, global uchar *src1, global uchar *src2, global uchar *src3, global uchar *src4, global uchar *src5,
    global uchar *src6, global uchar *src7, global uchar *src8, global uchar *recipe, Pass pass, local uint4 *own) {
    local Shared shared;
    if (lane_number() == 0) {
#define SHARE(i, buffer) shared.steps[i] = (uint2)(pass.lane.tracks[i], pass.set.tracks[i]), shared.buffers[i] = buffer
        shared.recipe = (global const uint4 *)recipe;
        shared.first_save = (pass.tracks + 3) / 4;
        shared.table_step = pass.entry_step;
        SHARE(0, dst), SHARE(1, src1), SHARE(2, src2), SHARE(3, src3);
        if (pass.tracks > 4) SHARE(4, src4), SHARE(5, src5), SHARE(6, src6), SHARE(7, src7);
        if (pass.tracks > 8) SHARE(8, src8), SHARE(9, recipe), SHARE(10, recipe), SHARE(11, recipe);
    }
    uint lanes = item_number() < pass.items ? locate_lanes(&pass, own) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (lanes != 0) {
        follow(&shared, own, lanes);
        if (SETS == ALL_SETS) break;
        for (uint track = 0; track < 4 * shared.first_save; track++) *first_of(own, track) += shared.steps[track].y;
        lanes >>= 4;
    }
}
