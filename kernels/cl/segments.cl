/* Shares segments out to clusters of work-items. A segment is the elements that one result comes from.
 *
 * A work-item holds a quad: four elements that follow each other in one segment, or by columns one
 * element from each of four neighbouring segments. A slot is the number of a quad. A cluster takes one
 * chunk of the slots, and a long segment takes several clusters. */

#define CLUSTER_GROUP 128 /* the most work-items in a group of clusters that read quads */

typedef struct {
    Divisor extent;
    uint stride;
} SegmentAxis;

/* The nest's four sources, and `steps` to the next segment, are offsets in the input and in two outputs,
 * and the segment's number. A unit is what one cluster works on: a segment, or four. */
typedef struct {
    uint clusters;
    Divisor units;
    uint log_lanes, lane_shift; /* a cluster's members lie 2^lane_shift apart in their group */
    uint chunk_slots;
    uint by_columns, width, steps[4];
    uint len, skipped, size;
    uint has_dense_quads; /* whether the elements of each quad are neighbours */
    uint block_slots;     /* the slots below this are aligned too, and have all four elements */
    uint outermost_stride, inner_axes;
    SegmentAxis inner[MAX_RANK - 1];
} Segments;

typedef struct {
    uint4 at;
    uint segments; /* how many it has: 0 if the cluster has no work */
    uint chunk, member, cluster;
} Member;

INLINE Member join_cluster(const Nest *nest, const Segments *segments) {
    uint lane = lane_number(), shift = segments->lane_shift;
    uint cluster = (lane & ((1u << shift) - 1)) | (lane >> (shift + segments->log_lanes) << shift);
    uint number = group_number() * (lane_count() >> segments->log_lanes) + cluster, chunk = number;
    Place place = locate(nest, take_digit(&chunk, segments->units));
    uint first = segments->by_columns ? 4 * place.along : place.along;
    uint count = number >= segments->clusters ? 0 : segments->by_columns ? min(segments->width - first, 4u) : 1;
    Member member = {place.src + first * four(segments->steps), count, chunk, lane >> shift & ((1u << segments->log_lanes) - 1), cluster};
    return member;
}

/* For any struct with such loops. A function of their fields would spill on the T860, and Mesa 22 crashes on llvmpipe if the loop returns. */
#define RETURN_OFFSET(loops, position) \
    uint rest = position, offset = 0; \
    UNROLL for (uint i = 0; i < MAX_RANK - 1; i++) { \
        if (i >= loops->inner_axes) break; \
        offset += take_digit(&rest, loops->inner[i].extent) * loops->inner[i].stride; \
    } \
    return offset + rest * loops->outermost_stride

INLINE uint offset_in_segment(const Segments *segments, uint position) { RETURN_OFFSET(segments, position + segments->skipped); }

#define QUAD ((uint4)(0, 1, 2, 3))

INLINE uint4 positions_of(const Segments *segments, uint slot) { return segments->by_columns ? (uint4)(slot) : 4 * slot + QUAD; }

INLINE uint last_slot(const Segments *segments) { return segments->by_columns ? segments->len - 1 : (segments->len - 1) / 4; }

/* How many of a quad's elements exist. */
INLINE uint filled(const Segments *segments, Member member, uint slot) {
    if (segments->by_columns) return slot < segments->len ? member.segments : 0;
    return member.segments != 0 && slot <= (segments->len - 1) / 4 ? min(segments->len - 4 * slot, 4u) : 0;
}

INLINE int4 are_filled(uint count) { return QUAD < (uint4)(count); }

/* Moves a quad up by one, or down. Oclgrind's check for uninitialised reads crashes on a swizzle of three,
 * and on a vector that is made straight from the components of several calls' results. */
INLINE uint4 after(uint first, uint4 rest) { return (uint4)(first, rest.x, rest.y, rest.z); }
INLINE uint4 followed_by(uint4 rest, uint last) { return (uint4)(rest.y, rest.z, rest.w, last); }

/* Where element `i` of a quad lies. In place of one that does not exist, the loads below repeat the last that does. */
INLINE uint locate_in_quad(const Segments *segments, Member member, uint slot, uint i) {
    uint beside = min(i, sub_sat(member.segments, 1u)) * segments->steps[0];
    return member.at.x + beside + offset_in_segment(segments, min(segments->by_columns ? slot : 4 * slot + i, segments->len - 1));
}

/* Each element in a word. */
INLINE uint4 load_quad(global const uchar *src, const Segments *segments, Member member, uint slot) {
    uint size = segments->size, at = locate_in_quad(segments, member, slot, 0);
    bool is_block = segments->has_dense_quads && (at & (4 * size - 1)) == 0 && filled(segments, member, slot) == 4;
    if (is_block) return split_elements(load_unit(src + at, 4 * size), size);
    uint4 quad = (uint4)(0);
    ROLLED for (uint i = 4 * get_work_dim(); i-- > 0;) quad = after(load_unit(src + locate_in_quad(segments, member, slot, i), size).x, quad);
    return quad;
}

/* So many quads wait for memory together. */
#if defined GROUP || defined WIDE || defined FEW_REGISTERS
#define AHEAD 1
#else
#define AHEAD 4
#endif

#define EACH_AHEAD(i) UNROLL for (uint i = 0; i < AHEAD; i++)
#define BY_SIZE(size, DO) if (size == 4) DO(4) else if (size == 2) DO(2) else DO(1)

/* The quads from `slot` on, `apart` slots from each other. */
INLINE void load_quads(uint4 *quads, global const uchar *src, const Segments *segments, Member member, uint slot, uint apart) {
    uint slots[AHEAD], stride = segments->outermost_stride, start = member.at.x + segments->skipped * stride;
    EACH_AHEAD(i) slots[i] = min(slot + i * apart, last_slot(segments)), quads[i] = (uint4)(0);
    if (IF_ROOMY(false, true) || segments->inner_axes != 0) {
        ROLLED for (uint next = 0; next < AHEAD; next++) {
            take_first(quads, AHEAD);
            quads[AHEAD - 1] = load_quad(src, segments, member, min(slot + next * apart, last_slot(segments)));
        }
    } else if (max(slots[0], slots[AHEAD - 1]) < segments->block_slots && member.segments == (segments->by_columns ? 4 : 1)) {
        uint step = segments->by_columns ? stride : 4 * stride;
#define LOAD_BLOCKS(size) { EACH_AHEAD(i) quads[i] = split_elements(load_unit(src + (start + slots[i] * step), 4 * size), size); }
        BY_SIZE(segments->size, LOAD_BLOCKS)
    } else {
        uint4 starts = start + min(QUAD, (uint4)(sub_sat(member.segments, 1u))) * segments->steps[0];
#define LOAD_ELEMENTS(size) { EACH_AHEAD(i) { \
            uint4 at = starts + min(positions_of(segments, slots[i]), (uint4)(segments->len - 1)) * stride; \
            uint x = load_unit(src + at.x, size).x, y = load_unit(src + at.y, size).x; \
            uint z = load_unit(src + at.z, size).x, w = load_unit(src + at.w, size).x; \
            quads[i] = (uint4)(x, y, z, w); \
        } }
        BY_SIZE(segments->size, LOAD_ELEMENTS)
    }
}

/* How many times each member loads AHEAD quads of its cluster's chunk. */
INLINE uint rounds_of(const Segments *segments, Member member) {
    uint last = min(last_slot(segments) - member.chunk * segments->chunk_slots, segments->chunk_slots - 1);
    return member.segments != 0 && segments->len != 0 ? (last >> segments->log_lanes) / AHEAD + 1 : 0;
}

/* Four integers of 64 bits. */
typedef struct {
    uint4 high, low;
} Longs;

INLINE Longs load_longs(global const uchar *src, const Segments *segments, Member member, uint slot) {
    Longs quad = {(uint4)(0), (uint4)(0)};
    ROLLED for (uint i = 4 * get_work_dim(); i-- > 0;) {
        uint2 words = *(global const uint2 *)(src + locate_in_quad(segments, member, slot, i));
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

/* Goes round a cluster's exchanges. A cluster of one has one with itself: PoCL copies all that follows a barrier
 * that may be skipped, and takes minutes to compile the copies. */
#define FOR_EACH_EXCHANGE(turn, segments) ROLLED for (uint turn = 0, goes_on = 1; goes_on; goes_on = ++turn < (segments)->log_lanes)

INLINE uint distance_at(const Segments *segments, uint turn) { return 1u << segments->log_lanes >> (turn + 1); }

/* What the member holds whose number differs by the bit `distance`. The whole group must call this. */
INLINE uint4 exchange(local uint4 *exchanged, const Segments *segments, uint distance, uint4 own) {
    barrier(CLK_LOCAL_MEM_FENCE);
    exchanged[lane_number()] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    return exchanged[lane_number() ^ (distance << segments->lane_shift)];
}

/* How many results this member writes for its cluster. */
INLINE uint results_of(Member member) { return member.member == 0 ? member.segments : 0; }

/* The results of a segment's chunks lie this far apart in the scratch buffer. The next launch reads them as its segment. */
#define RECORD 16
