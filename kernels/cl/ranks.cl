/* The best k of each segment, which has one axis, in order. A cluster sorts the best of its chunk into a run, and later
 * launches merge runs. An entry finds its place by counting those that come before it.
 *
 * However a segment is divided into parts, its best k lie in the k parts whose own bests come first. For a small k the parts
 * are the members of a cluster. For a larger one they are subranges of neighbouring slots, which earlier launches rank. */

#define ROOM IF_WIDE(4, 8) /* entries of local memory for each work-item */

/* x is the key, y the position, and z any low word of the key. */
typedef IF_WIDE(uint4, uint2) Entry;

#define NO_ENTRY IF_WIDE((uint4)(0, NOWHERE, 0, 0), (uint2)(0, NOWHERE))

/* The runs that a launch writes. Each covers `span` positions and holds up to `longest` entries, and a segment has `held` in all.
 * They start at entry `start` of the scratch buffer, unless there is an `index_size`: the last launch of a top-k writes the outputs. */
typedef struct {
    uint k, span, longest, held, start;
    uint index_size, steps[2];
} Runs;

INLINE bool comes_before(Entry a, Entry b) {
    return a.x != b.x ? a.x > b.x : IF_WIDE(a.z != b.z ? a.z > b.z :, ) a.y < b.y;
}

INLINE uint length_of_run(uint number, uint span, uint k, uint len) { return min(min(len - number * span, span), k); }

INLINE void emit(global uchar *values, global uchar *indices, global const uchar *src, const Segments *segments, Runs runs, uint4 at,
                 uint run, uint place, Entry entry) {
    if (runs.index_size == 0) {
        ((global Entry *)values)[runs.start + at.w * runs.held + run * runs.longest + place] = entry;
    } else if (entry.y != NOWHERE) {
        uint4 element = load_unit(src + (at.x + entry.y * segments->outermost_stride), segments->size);
        store_unit(values + (at.y + place * runs.steps[0]), segments->size, element);
        store_unit(indices + (at.z + place * runs.steps[1]), runs.index_size, (uint4)(entry.y, 0, 0, 0));
    }
}

/* Keys below `lowest` take no part. */
INLINE Entry entry_of(Keys keys, uint i, uint position, uint lowest) {
    uint key = pick(keys.high, i);
    Entry entry = IF_WIDE((uint4)(key, position, pick(keys.low, i), 0), (uint2)(key, position));
    return key >= lowest ? entry : NO_ENTRY;
}

INLINE Entry best_in_quad(Keys keys, uint position) {
#ifdef WIDE
    Entry best = NO_ENTRY;
    FOR_EACH(i, 4) {
        Entry entry = entry_of(keys, i, position, 0);
        if (comes_before(entry, best)) best = entry;
    }
    return best;
#else
    return (uint2)(max(max(keys.high.x, keys.high.y), max(keys.high.z, keys.high.w)), position);
#endif
}

/* The best key of some quads, with the last position of the first quad that has it. */
INLINE Entry best_of_part(global const uchar *src, const Segments *segments, Keying keying, Member member, uint first, uint apart,
                          uint quads, uint lowest) {
    Entry best = NO_ENTRY;
    uint end = member.segments != 0 ? min(first + quads * apart, last_slot(segments) + 1) : 0;
    ROLLED for (uint slot = first; slot < end; slot += AHEAD * apart) {
        Keys keys[AHEAD];
        load_keys_ahead(keys, src, segments, keying, member, slot, apart);
        EACH_AHEAD(i) {
            Entry entry = best_in_quad(keys[i], min(4 * (slot + i * apart) + 3, segments->len - 1));
            if (slot + i * apart < end && comes_before(entry, best)) best = entry;
        }
    }
    return best.x >= lowest ? best : NO_ENTRY;
}

/* How many of a list come before `entry`. */
INLINE uint place_among(local const Entry *list, uint count, Entry entry) {
    uint place = 0;
    for (uint i = 0; i < count; i++) place += comes_before(list[i], entry) ? 1 : 0;
    return place;
}

/* For a k of at most a cluster's members. There is room for all the elements of k of them. */
KERNEL sort_runs(global uchar *values, global uchar *indices, global const uchar *src, Nest nest, Segments segments, Keying keying,
                 Runs runs, uint lowest) {
    local Entry entries[ROOM * CLUSTER_GROUP], bounds[CLUSTER_GROUP];
    local uint counts[CLUSTER_GROUP], leaders[CLUSTER_GROUP];
    IF_SPARING(local uint4 starts[CLUSTER_GROUP], ); /* each cluster's `at` */
    IF_SPARING(segments.inner_axes = 0, ); /* as it always is here, but now the compiler knows */
    Member member = join_cluster(&nest, &segments);
    uint lanes = 1u << segments.log_lanes, first = member.chunk * segments.chunk_slots, room = ROOM * lanes;
    uint log_quads = 31 - clz(segments.chunk_slots) - segments.log_lanes;
    local Entry *list = entries + member.cluster * room;
    local uint *own_leaders = leaders + member.cluster * lanes;
    IF_SPARING(if (member.member == 0) starts[member.cluster] = member.at, );

    /* The k-th best of the members' bests is a bound that few elements reach. */
    Entry best = best_of_part(src, &segments, keying, member, first + member.member, lanes, 1u << log_quads, lowest);
    list[member.member] = best;
    own_leaders[member.member] = NOWHERE;
    if (member.member == 0) {
        counts[member.cluster] = 0;
        bounds[member.cluster] = NO_ENTRY;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (best.y != NOWHERE) {
        uint place = place_among(list, lanes, best);
        own_leaders[place] = member.member;
        if (place == runs.k - 1) bounds[member.cluster] = best;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The whole cluster reads the leaders' quads again. */
    Entry bound = bounds[member.cluster];
    ROLLED for (uint i = member.member; i < runs.k << log_quads; i += lanes) {
        uint leader = own_leaders[i >> log_quads], slot = first + leader + (i & ((1u << log_quads) - 1)) * lanes;
        uint count = leader != NOWHERE ? filled(&segments, member, slot) : 0;
        if (count == 0) continue;
        Keys keys = load_keys(src, &segments, keying, member, slot);
        FOR_EACH(j, 4) {
            Entry entry = entry_of(keys, j, 4 * slot + j, lowest);
            if (j < count && entry.y != NOWHERE && !comes_before(bound, entry)) list[atomic_inc(&counts[member.cluster])] = entry;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint found = counts[member.cluster];
    uint length = member.segments != 0 ? length_of_run(member.chunk, runs.span, runs.k, segments.len) : 0;
    ROLLED for (uint i = member.member; i < max(found, length); i += lanes) {
        Entry entry = i < found ? list[i] : NO_ENTRY;
        uint place = i < found ? place_among(list, found, entry) : i;
        if (place < length) emit(values, indices, src, &segments, runs, IF_SPARING(starts[member.cluster], member.at), member.chunk, place, entry);
    }
}

/* A segment has `count` contestants. With `quads`, each is a subrange of so many. Otherwise each is an element:
 * of the whole segment, or if there are `winners` of the subranges that they name, from entry `start` of the scratch buffer. */
typedef struct {
    uint count, quads, log_subrange, winners, start, lowest;
} Contest;

/* For any k. Each member has one contestant. */
KERNEL sort_contestants(global uchar *values, global uchar *indices, global const uchar *src, global const Entry *scratch, Nest nest,
                        Segments segments, Keying keying, Runs runs, Contest contest) {
    local Entry entries[MAX_GROUP];
    IF_SPARING(segments.inner_axes = 0, ); /* as it always is here, but now the compiler knows */
    Member member = join_cluster(&nest, &segments);
    uint number = (member.chunk << segments.log_lanes) + member.member, position = number;
    Entry entry = NO_ENTRY;
    if (member.segments != 0 && number < contest.count) {
        if (contest.quads != 0) {
            entry = best_of_part(src, &segments, keying, member, number * contest.quads, 1, contest.quads, contest.lowest);
        } else {
            if (contest.winners != 0) {
                uint won = scratch[contest.start + member.at.w * contest.winners + (number >> contest.log_subrange)].y;
                position = won == NOWHERE ? NOWHERE : won ^ ((won ^ number) & ((1u << contest.log_subrange) - 1));
            }
            if (position < segments.len) {
                uint4 element = load_unit(src + (member.at.x + position * segments.outermost_stride), segments.size);
                entry = entry_of(keys_of((uint4)(IF_WIDE(element.y, element.x)), (uint4)(IF_WIDE(element.x, 0)), keying), 0, position, contest.lowest);
            }
        }
    }
    entries[lane_number()] = entry;
    barrier(CLK_LOCAL_MEM_FENCE);
    local const Entry *list = entries + (lane_number() - member.member);
    uint length = member.segments != 0 ? length_of_run(member.chunk, runs.span, runs.k, contest.count) : 0, place = 0;
    if (entry.y != NOWHERE) {
        place = place_among(list, 1u << segments.log_lanes, entry);
    } else {
        /* Places that are not in use come last, in their own order. */
        for (uint i = 0; i < 1u << segments.log_lanes; i++) place += i < member.member || list[i].y != NOWHERE ? 1 : 0;
    }
    if (place < length) emit(values, indices, src, &segments, runs, member.at, member.chunk, place, entry);
}

/* The runs that a merge reads, of `len` contestants. It takes 2^log_ways at a time. */
typedef struct {
    uint entries, len, span, count, start;
    uint log_ways, log_lanes;
    Divisor longest, held;
} Merging;

/* For each entry, 2^log_lanes work-items share the runs to search. Places that are not in use tie, and go in the order of their runs. */
KERNEL merge_runs(global uchar *values, global uchar *indices, global const uchar *src, global const Entry *scratch, Nest nest,
                  Segments segments, Merging merging, Runs runs) {
    local uint places[MAX_GROUP];
    uint segment = min(item_number() >> merging.log_lanes, merging.entries - 1), lanes = 1u << merging.log_lanes;
    uint own = take_digit(&segment, merging.held), member = lane_number() & (lanes - 1);
    global const Entry *entries = scratch + (merging.start + segment * merging.held.value);
    Entry entry = entries[own];
    uint within = take_digit(&own, merging.longest), first = own >> merging.log_ways << merging.log_ways, place = member == 0 ? within : 0;
    ROLLED for (uint run = first + member; run < min(first + (1u << merging.log_ways), merging.count) && place < runs.k; run += lanes) {
        uint low = 0, high = run == own ? 0 : length_of_run(run, merging.span, runs.k, merging.len);
        while (low < high) {
            uint middle = (low + high) / 2;
            Entry other = entries[run * merging.longest.value + middle];
            if (other.y == entry.y ? run < own : comes_before(other, entry)) low = middle + 1;
            else high = middle;
        }
        place += low;
    }
    places[lane_number()] = place;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member != 0 || item_number() >> merging.log_lanes >= merging.entries) return;
    for (uint i = 1; i < lanes; i++) place += places[lane_number() + i];
    if (place >= runs.k) return;
    Place start = locate(&nest, segment);
    emit(values, indices, src, &segments, runs, start.src + start.along * four(segments.steps), own >> merging.log_ways, place, entry);
}
