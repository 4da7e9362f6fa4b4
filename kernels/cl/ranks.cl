/* The best k of each fiber, in order. A team sorts the best of its chunk into a run, and later launches
 * merge runs, up to WAYS at a time. An entry finds its place by counting those that come before it. */

#define WAYS 16
#define ROOM IF_WIDE(4, 8) /* entries of local memory for each work-item */

/* x is the key, y the position, and z any low word of the key. */
typedef IF_WIDE(uint4, uint2) Entry;

#define NO_ENTRY IF_WIDE((uint4)(0, NOWHERE, 0, 0), (uint2)(0, NOWHERE))

/* The runs that a launch writes. Each covers `span` positions and holds up to `longest` entries, and a fiber has `held` in all.
 * They start at entry `start` of the scratch buffer, unless there is an `index_size`: the last launch of a top-k writes the outputs. */
typedef struct {
    uint k, span, longest, held, start;
    uint index_size, steps[2];
} Runs;

INLINE bool comes_before(Entry a, Entry b) {
    return a.x != b.x ? a.x > b.x : IF_WIDE(a.z != b.z ? a.z > b.z :, ) a.y < b.y;
}

INLINE uint length_of_run(uint number, uint span, uint k, uint len) { return min(min(len - number * span, span), k); }

INLINE void emit(global uchar *values, global uchar *indices, global const uchar *src, const Fibers *fibers, Runs runs, uint4 at,
                 uint run, uint place, Entry entry) {
    if (runs.index_size == 0) {
        ((global Entry *)values)[runs.start + at.w * runs.held + run * runs.longest + place] = entry;
    } else if (entry.y != NOWHERE) {
        uint4 element = load_unit(src + (at.x + entry.y * fibers->outermost_stride), fibers->size);
        store_unit(values + (at.y + place * runs.steps[0]), fibers->size, element);
        store_unit(indices + (at.z + place * runs.steps[1]), runs.index_size, (uint4)(entry.y, 0, 0, 0));
    }
}

INLINE Entry entry_of(Keys keys, Passing passing, uint slot, uint i) {
    uint key = pick(keys.high, i);
    Entry entry = IF_WIDE((uint4)(key, 4 * slot + i, pick(keys.low, i), 0), (uint2)(key, 4 * slot + i));
    return passes(key, passing) ? entry : NO_ENTRY;
}

KERNEL sort_runs(global uchar *values, global uchar *indices, global const uchar *src, Nest nest, Fibers fibers, Keying keying,
                 Passing passing, Runs runs) {
    local Entry entries[ROOM * MAX_GROUP], bounds[MAX_GROUP];
    local uint counts[MAX_GROUP];
    Member member = join_team(&nest, &fibers);
    uint lanes = 1u << fibers.log_lanes, first = member.chunk * fibers.chunk_slots, room = ROOM * lanes;
    local Entry *list = entries + member.team * room;

    /* The k-th best of the members' bests is a bound that few elements reach. */
    bool is_bounded = runs.k <= lanes;
    Entry best = NO_ENTRY;
    ROLLED for (uint i = member.member; is_bounded && i < fibers.chunk_slots; i += lanes) {
        uint count = filled(&fibers, member, first + i);
        if (count == 0) break;
        Keys keys = load_keys(src, &fibers, keying, member, first + i, count);
        FOR_EACH(j, 4) {
            Entry entry = entry_of(keys, passing, first + i, j);
            if (j < count && comes_before(entry, best)) best = entry;
        }
    }
    list[member.member] = best;
    if (member.member == 0) {
        counts[member.team] = 0;
        bounds[member.team] = NO_ENTRY;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (best.y != NOWHERE) {
        uint place = 0;
        ROLLED for (uint i = 0; i < lanes; i++) place += comes_before(list[i], best) ? 1 : 0;
        if (place == runs.k - 1) bounds[member.team] = best;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    Entry bound = bounds[member.team];
    ROLLED for (uint i = member.member; i < fibers.chunk_slots; i += lanes) {
        uint count = filled(&fibers, member, first + i);
        if (count == 0) break;
        Keys keys = load_keys(src, &fibers, keying, member, first + i, count);
        if (max(max(keys.high.x, keys.high.y), max(keys.high.z, keys.high.w)) < bound.x) continue;
        ROLLED for (uint j = 0; j < count; j++) {
            Entry entry = entry_of(keys, passing, first + i, j);
            if (entry.y == NOWHERE || comes_before(bound, entry)) continue;
            /* There is room, unless another queue has changed the input since the bound was found. */
            uint place = atomic_inc(&counts[member.team]);
            if (place < room) list[place] = entry;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint found = min(counts[member.team], room);
    uint length = member.fibers != 0 ? length_of_run(member.chunk, runs.span, runs.k, fibers.len) : 0;
    ROLLED for (uint i = member.member; i < max(found, length); i += lanes) {
        Entry entry = NO_ENTRY;
        uint place = i;
        if (i < found) {
            entry = list[i];
            place = 0;
            for (uint j = 0; j < found; j++) place += comes_before(list[j], entry) ? 1 : 0;
        }
        if (place < length) emit(values, indices, src, &fibers, runs, member.at, member.chunk, place, entry);
    }
}

/* The runs that a merge reads. */
typedef struct {
    uint items, span, count, start;
    Divisor longest, held;
} Merging;

/* One work-item for each entry. Places that are not in use tie, and go in the order of their runs. */
KERNEL merge_runs(global uchar *values, global uchar *indices, global const uchar *src, global const Entry *scratch, Nest nest,
                  Fibers fibers, Merging merging, Runs runs) {
    uint fiber = item_number();
    if (fiber >= merging.items) return;
    uint own = take_digit(&fiber, merging.held);
    global const Entry *entries = scratch + (merging.start + fiber * merging.held.value);
    Entry entry = entries[own];
    uint place = take_digit(&own, merging.longest), first = own / WAYS * WAYS;
    ROLLED for (uint run = first; run < min(first + WAYS, merging.count) && place < runs.k; run++) {
        uint low = 0, high = run == own ? 0 : length_of_run(run, merging.span, runs.k, fibers.len);
        while (low < high) {
            uint middle = (low + high) / 2;
            Entry other = entries[run * merging.longest.value + middle];
            if (other.y == entry.y ? run < own : comes_before(other, entry)) low = middle + 1;
            else high = middle;
        }
        place += low;
    }
    Place start = locate(&nest, fiber);
    if (place < runs.k) emit(values, indices, src, &fibers, runs, start.src + start.along * four(fibers.steps), own / WAYS, place, entry);
}
