/* Shares fibers out to teams of work-items. A fiber is the elements that one result comes from.
 *
 * A work-item holds a quad: four elements that follow each other in one fiber, or by columns one
 * element from each of four neighbouring fibers. A slot is the number of a quad. A team takes one
 * chunk of the slots, and a long fiber takes several teams. */

#define TEAM_GROUP 128 /* the most work-items in a group of teams that read quads */

typedef struct {
    Divisor extent;
    uint stride;
} FiberAxis;

/* The nest's four sources, and `steps` to the next fiber, are offsets in the input and in two outputs,
 * and the fiber's number. A unit is what one team works on: a fiber, or four. */
typedef struct {
    uint teams;
    Divisor units;
    uint log_lanes, lane_shift; /* a team's members lie 2^lane_shift apart in their group */
    uint chunk_slots;
    uint by_columns, width, steps[4];
    uint len, skipped, size;
    uint has_dense_quads; /* whether the elements of each quad are neighbours */
    uint block_slots;     /* the slots below this are aligned too, and have all four elements */
    uint outermost_stride, inner_axes;
    FiberAxis inner[MAX_RANK - 1];
} Fibers;

typedef struct {
    uint4 at;
    uint fibers; /* how many it has: 0 if the team has no work */
    uint chunk, member, team;
} Member;

INLINE Member join_team(const Nest *nest, const Fibers *fibers) {
    uint lane = lane_number(), shift = fibers->lane_shift;
    uint team = (lane & ((1u << shift) - 1)) | (lane >> (shift + fibers->log_lanes) << shift);
    uint number = group_number() * (lane_count() >> fibers->log_lanes) + team, chunk = number;
    Place place = locate(nest, take_digit(&chunk, fibers->units));
    uint first = fibers->by_columns ? 4 * place.along : place.along;
    uint count = number >= fibers->teams ? 0 : fibers->by_columns ? min(fibers->width - first, 4u) : 1;
    Member member = {place.src + first * four(fibers->steps), count, chunk, lane >> shift & ((1u << fibers->log_lanes) - 1), team};
    return member;
}

INLINE uint offset_in_fiber(const Fibers *fibers, uint position) {
    uint rest = position + fibers->skipped, offset = 0;
    /* Mesa 22 crashes on llvmpipe if this loop returns. */
    UNROLL for (uint i = 0; i < MAX_RANK - 1; i++) {
        if (i >= fibers->inner_axes) break;
        offset += take_digit(&rest, fibers->inner[i].extent) * fibers->inner[i].stride;
    }
    return offset + rest * fibers->outermost_stride;
}

#define QUAD ((uint4)(0, 1, 2, 3))

INLINE uint4 positions_of(const Fibers *fibers, uint slot) { return fibers->by_columns ? (uint4)(slot) : 4 * slot + QUAD; }

INLINE uint last_slot(const Fibers *fibers) { return fibers->by_columns ? fibers->len - 1 : (fibers->len - 1) / 4; }

/* How many of a quad's elements exist. */
INLINE uint filled(const Fibers *fibers, Member member, uint slot) {
    if (fibers->by_columns) return slot < fibers->len ? member.fibers : 0;
    return member.fibers != 0 && slot <= (fibers->len - 1) / 4 ? min(fibers->len - 4 * slot, 4u) : 0;
}

INLINE int4 are_filled(uint count) { return QUAD < (uint4)(count); }

/* Moves a quad up by one, or down. Oclgrind's check for uninitialised reads crashes on a swizzle of three,
 * and on a vector that is made straight from the components of several calls' results. */
INLINE uint4 after(uint first, uint4 rest) { return (uint4)(first, rest.x, rest.y, rest.z); }
INLINE uint4 followed_by(uint4 rest, uint last) { return (uint4)(rest.y, rest.z, rest.w, last); }

/* Where element `i` of a quad lies. In place of one that does not exist, the loads below repeat the last that does. */
INLINE uint locate_in_quad(const Fibers *fibers, Member member, uint slot, uint i) {
    uint beside = min(i, sub_sat(member.fibers, 1u)) * fibers->steps[0];
    return member.at.x + beside + offset_in_fiber(fibers, min(fibers->by_columns ? slot : 4 * slot + i, fibers->len - 1));
}

/* Each element in a word. */
INLINE uint4 load_quad(global const uchar *src, const Fibers *fibers, Member member, uint slot) {
    uint size = fibers->size, at = locate_in_quad(fibers, member, slot, 0);
    bool is_block = fibers->has_dense_quads && (at & (4 * size - 1)) == 0 && filled(fibers, member, slot) == 4;
    if (is_block) return split_elements(load_unit(src + at, 4 * size), size);
    uint4 quad = (uint4)(0);
    ROLLED for (uint i = 4 * get_work_dim(); i-- > 0;) quad = after(load_unit(src + locate_in_quad(fibers, member, slot, i), size).x, quad);
    return quad;
}

/* So many quads wait for memory together. */
#if defined GROUP || defined WIDE
#define AHEAD 1
#else
#define AHEAD 4
#endif

#define EACH_AHEAD(i) UNROLL for (uint i = 0; i < AHEAD; i++)
#define BY_SIZE(size, DO) if (size == 4) DO(4) else if (size == 2) DO(2) else DO(1)

/* The quads from `slot` on, `apart` slots from each other. */
INLINE void load_quads(uint4 *quads, global const uchar *src, const Fibers *fibers, Member member, uint slot, uint apart) {
    uint slots[AHEAD], stride = fibers->outermost_stride, start = member.at.x + fibers->skipped * stride;
    EACH_AHEAD(i) slots[i] = min(slot + i * apart, last_slot(fibers)), quads[i] = (uint4)(0);
    if (AHEAD == 1 || fibers->inner_axes != 0) {
        ROLLED for (uint next = 0; next < AHEAD; next++) {
            take_first(quads, AHEAD);
            quads[AHEAD - 1] = load_quad(src, fibers, member, min(slot + next * apart, last_slot(fibers)));
        }
    } else if (max(slots[0], slots[AHEAD - 1]) < fibers->block_slots && member.fibers == (fibers->by_columns ? 4 : 1)) {
        uint step = fibers->by_columns ? stride : 4 * stride;
#define LOAD_BLOCKS(size) { EACH_AHEAD(i) quads[i] = split_elements(load_unit(src + (start + slots[i] * step), 4 * size), size); }
        BY_SIZE(fibers->size, LOAD_BLOCKS)
    } else {
        uint4 starts = start + min(QUAD, (uint4)(sub_sat(member.fibers, 1u))) * fibers->steps[0];
#define LOAD_ELEMENTS(size) { EACH_AHEAD(i) { \
            uint4 at = starts + min(positions_of(fibers, slots[i]), (uint4)(fibers->len - 1)) * stride; \
            uint x = load_unit(src + at.x, size).x, y = load_unit(src + at.y, size).x; \
            uint z = load_unit(src + at.z, size).x, w = load_unit(src + at.w, size).x; \
            quads[i] = (uint4)(x, y, z, w); \
        } }
        BY_SIZE(fibers->size, LOAD_ELEMENTS)
    }
}

/* How many times each member loads AHEAD quads of its team's chunk. */
INLINE uint rounds_of(const Fibers *fibers, Member member) {
    uint last = min(last_slot(fibers) - member.chunk * fibers->chunk_slots, fibers->chunk_slots - 1);
    return member.fibers != 0 && fibers->len != 0 ? (last >> fibers->log_lanes) / AHEAD + 1 : 0;
}

/* Four integers of 64 bits. */
typedef struct {
    uint4 high, low;
} Longs;

INLINE Longs load_longs(global const uchar *src, const Fibers *fibers, Member member, uint slot) {
    Longs quad = {(uint4)(0), (uint4)(0)};
    ROLLED for (uint i = 4 * get_work_dim(); i-- > 0;) {
        uint2 words = *(global const uint2 *)(src + locate_in_quad(fibers, member, slot, i));
        quad.high = after(words.y, quad.high);
        quad.low = after(words.x, quad.low);
    }
    return quad;
}

/* `highs` are for elements of 64 bits. */
INLINE void store_quad(global uchar *dst, uint at, uint step, uint size, uint count, uint4 lows, uint4 highs) {
    if (count == 4 && step == size && size < 8 && (at & (4 * size - 1)) == 0) {
        store_unit(dst + at, 4 * size, join_elements(lows, size));
        return;
    }
    uint4 low = lows, high = highs;
    ROLLED for (uint i = 0; i < count; i++, low = low.yzwx, high = high.yzwx) {
        store_unit(dst + (at + i * step), size, (uint4)(low.x, high.x, 0, 0));
    }
}

/* Goes round a team's exchanges. A team of one has one with itself: PoCL copies all that follows a barrier
 * that may be skipped, and takes minutes to compile the copies. */
#define FOR_EACH_EXCHANGE(turn, fibers) ROLLED for (uint turn = 0, goes_on = 1; goes_on; goes_on = ++turn < (fibers)->log_lanes)

INLINE uint distance_at(const Fibers *fibers, uint turn) { return 1u << fibers->log_lanes >> (turn + 1); }

/* What the member holds whose number differs by the bit `distance`. The whole group must call this. */
INLINE uint4 exchange(local uint4 *cells, const Fibers *fibers, uint distance, uint4 own) {
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[lane_number()] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    return cells[lane_number() ^ (distance << fibers->lane_shift)];
}

/* How many results this member writes for its team. */
INLINE uint results_of(Member member) { return member.member == 0 ? member.fibers : 0; }

/* The results of a fiber's chunks lie this far apart in the scratch buffer. The next launch reads them as its fiber. */
#define RECORD 16
