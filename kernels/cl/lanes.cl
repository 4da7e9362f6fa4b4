/* The elements of one work-item of a pass: where they lie, and how they are read and written.
 *
 * A work-item has four sets of four lanes, and each lane holds one element in a word. With WIDE it
 * has one element, in the first two lanes. An induction is a number that moves by a fixed step with each
 * loop, lane and set: see core/src/plan/pass.rs. Bit 4 * set + lane of a mask stands for one lane. */

#ifdef WIDE
#define IF_WIDE(wide, narrow) wide
#else
#define IF_WIDE(wide, narrow) narrow
#endif

#ifdef RECIPE
#define IF_OWN(own, general) own
#else
#define IF_OWN(own, general) general
#endif
/* The address space of what a stage picks by number. */
#define INDEXED IF_OWN(private, local)

#define ALL_SETS IF_WIDE(1, 4)
/* Where registers are scarce, the sets take turns. */
#define SETS IF_SPARING(1, IF_ROOMY(ALL_SETS, 1))
#define TURNS (ALL_SETS / SETS)
#define EACH_SET UNROLL for (uint set = 0; set < SETS; set++)
#define FIRST_LANES (0x1111u >> 4 * (4 - SETS))
#define ALL_LANES (FIRST_LANES * 15)
#define INDUCTIONS 12

typedef struct {
    uint inductions[INDUCTIONS];
    /* Three more, in a block of four: the positions on loops that were cut into parts, which may
     * overrun them. Lanes move only the first, and sets only the first two. */
    uint edges[4];
} Steps;

typedef struct {
    Divisor extent;
    Steps steps;
} Level;

typedef struct {
    uint items, rank, inductions, entry_step;
    uint ends[4]; /* of the edges */
    Steps start, lane, set;
    Level levels[MAX_RANK];
} Pass;

/* One induction of a work-item. */
typedef struct {
    uint first, lane, set;
} Induction;

INLINE INDEXED uint4 *own_block(INDEXED uint4 *own, uint number) {
    return own + IF_OWN(number, number * lane_count() + lane_number());
}

#define NEXT_BLOCK IF_OWN(1, lane_count())

/* Where this work-item starts: in the first four inductions, and on the edges. Any more `inductions` are
 * summed in its own blocks from `later`, as they would spill on the T860. */
INLINE uint4 locate_item(const Pass *pass, uint4 *firsts, uint inductions, INDEXED uint4 *later) {
    uint item = item_number();
    uint4 edges = (uint4)(0);
    *firsts = four(pass->start.inductions);
    if (inductions > 4) later[0] = four(pass->start.inductions + 4);
    if (inductions > 8) later[NEXT_BLOCK] = four(pass->start.inductions + 8);
    /* NVIDIA unrolls this only if it is given the count. It is a tenth slower if it may skip the first level,
     * whose steps are 0 past the rank. */
    _Pragma("unroll 8") for (uint level = 0; level < MAX_RANK; level++) {
        if (IF_OWN(IF_ROOMY(level > 0, true), true) && level >= pass->rank) break;
        const Steps *steps = &pass->levels[level].steps;
        uint position = take_digit(&item, pass->levels[level].extent);
        *firsts += position * four(steps->inductions);
        if (inductions > 4) later[0] += position * four(steps->inductions + 4);
        if (inductions > 8) later[NEXT_BLOCK] += position * four(steps->inductions + 8);
        edges += position * four(steps->edges);
    }
    return edges;
}

INLINE uint4 places_of(Induction induction, uint set) { return induction.first + set * induction.set + (uint4)(0, 1, 2, 3) * induction.lane; }

INLINE uint mask_of(uint4 bools) { return bools.x | bools.y << 1 | bools.z << 2 | bools.w << 3; }

INLINE uint4 choose(uint mask, uint4 set, uint4 clear) {
    return (uint4)(mask & 1 ? set.x : clear.x, mask & 2 ? set.y : clear.y, mask & 4 ? set.z : clear.z, mask & 8 ? set.w : clear.w);
}

INLINE uint set_below(uint4 at, uint end) { return mask_of((uint4)(at.x < end, at.y < end, at.z < end, at.w < end)); }

/* The lanes in which the induction is below `end`, as an unsigned number. */
INLINE uint lanes_below(Induction induction, uint end) {
    uint mask = 0;
    if (induction.set == 0) return set_below(places_of(induction, 0), end) * FIRST_LANES;
    if (induction.lane == 0) {
        EACH_SET mask |= induction.first + set * induction.set < end ? 15u << 4 * set : 0;
    } else {
        EACH_SET mask |= set_below(places_of(induction, set), end) << 4 * set;
    }
    return mask;
}

/* The lanes that exist, of the sets from `turn` on. */
INLINE uint lanes_inside(const Pass *pass, uint4 edges, uint turn) {
    Induction lanes = {edges.x + turn * pass->set.edges[0], pass->lane.edges[0], pass->set.edges[0]};
    Induction sets = {edges.y + turn * pass->set.edges[1], 0, pass->set.edges[1]};
    if (edges.z >= pass->ends[2]) return 0;
    if (places_of(lanes, SETS - 1).w < pass->ends[0] && places_of(sets, SETS - 1).x < pass->ends[1]) return ALL_LANES;
    return lanes_below(lanes, pass->ends[0]) & lanes_below(sets, pass->ends[1]);
}

/* Whether each set is wholly in or out of `mask`, and is one aligned unit that runs forwards. */
INLINE bool is_in_units(Induction induction, uint mask) {
    return induction.lane == 1 && ((induction.first | induction.set) & 3) == 0 && (mask & FIRST_LANES) * 15 == mask;
}

/* Does `ACCESS(type, lane)` for each lane in `mask`, with `at` the places of its set. */
#define BY_LANES(type, mask, places, ACCESS) EACH_SET { \
        uint4 at = places; \
        if (mask >> 4 * set & 1) ACCESS(type, x); \
        if (mask >> 4 * set & 2) ACCESS(type, y); \
        if (mask >> 4 * set & 4) ACCESS(type, z); \
        if (mask >> 4 * set & 8) ACCESS(type, w); \
    }
#define BY_SIZE(mask, places, ACCESS) \
    if (size == 4) BY_LANES(uint, mask, places, ACCESS) \
    else if (size == 1) BY_LANES(uchar, mask, places, ACCESS) \
    else BY_LANES(ushort, mask, places, ACCESS)
#define READ(type, lane) words[set].lane = ((global const type *)src)[at.lane]
#define WRITE_TO(type, lane) ((global type *)dst)[at.lane] = (type)words[set].lane
#define EACH_UNIT EACH_SET if (mask >> 4 * set & 1)

/* Sets the lanes in `mask`, and leaves the others. */
INLINE void read_lanes(uint4 *words, global const uchar *src, Induction induction, uint size, uint mask) {
    bool is_backwards = induction.lane == ~0u;
    Induction forwards = {induction.first - (is_backwards ? 3 : 0), is_backwards ? 1 : induction.lane, induction.set};
    if (is_in_units(forwards, mask)) {
        /* All the loads come first, so that they wait for memory together. */
#define UNIT(type) ((global const type *)src)[(forwards.first + set * induction.set) / 4]
        if (size == 4) {
            EACH_UNIT words[set] = UNIT(uint4);
        } else if (size == 2) {
            EACH_UNIT words[set] = load_unit((global const uchar *)&UNIT(uint2), 8);
            EACH_UNIT words[set] = split_elements(words[set], 2);
        } else {
            EACH_UNIT words[set].x = UNIT(uint);
            EACH_UNIT words[set] = split_elements(words[set], 1);
        }
        if (is_backwards) EACH_UNIT words[set] = (uint4)(words[set].w, words[set].z, words[set].y, words[set].x);
    } else {
        BY_SIZE(mask, places_of(induction, set), READ)
    }
}

/* Each lane's low byte picks its entry. */
INLINE void look_up_lanes(uint4 *words, global const uchar *src, Induction induction, uint entry_step, uint size, uint mask) {
    BY_SIZE(mask, places_of(induction, set) + (words[set] & 255) * entry_step, READ)
}

INLINE void write_lanes(global uchar *dst, uint4 *words, Induction given, uint size, uint mask) {
    /* In a transpose, it is the sets that are neighbours in the output. */
    bool is_turned = SETS == 4 && given.set == 1 && mask == ALL_LANES;
    Induction induction = {given.first, is_turned ? 1 : given.lane, is_turned ? given.lane : given.set};
    if (is_turned) {
        uint4 a = words[0], b = words[1 % SETS], c = words[2 % SETS], d = words[3 % SETS];
        words[0] = (uint4)(a.x, b.x, c.x, d.x), words[1 % SETS] = (uint4)(a.y, b.y, c.y, d.y);
        words[2 % SETS] = (uint4)(a.z, b.z, c.z, d.z), words[3 % SETS] = (uint4)(a.w, b.w, c.w, d.w);
    }
    if (is_in_units(induction, mask)) {
#define UNIT_OUT(type) ((global type *)dst)[(induction.first + set * induction.set) / 4]
        if (size == 4) {
            EACH_UNIT UNIT_OUT(uint4) = words[set];
        } else if (size == 2) {
            EACH_UNIT store_unit((global uchar *)&UNIT_OUT(uint2), 8, join_elements(words[set], 2));
        } else {
            EACH_UNIT UNIT_OUT(uint) = join_elements(words[set], 1).x;
        }
    } else {
        BY_SIZE(mask, places_of(induction, set), WRITE_TO)
    }
}
