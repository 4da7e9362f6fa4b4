/* Lists the elements that are not zero, in order. Each group notes those of its tile as bits, one
 * group adds up the tiles' counts, and each group then writes its own. */

#define BITS 32 /* elements for each work-item */

/* Offsets count words of the scratch buffer. A tile has one start, and the total follows the last. */
typedef struct {
    uint bits, counts, starts, tiles;
    uint zero, mask; /* which drops a float's sign from its last word */
} Marking;

/* The sum of `own` over the lanes before this one. The whole group must call this. */
INLINE uint sum_before(local uint *sums, uint own) {
    uint sum = own;
    ROLLED for (uint distance = 1; distance < lane_count(); distance *= 2) {
        sums[lane_number()] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane_number() >= distance) sum += sums[lane_number() - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sum - own;
}

KERNEL mark_kept(global uint *scratch, global const uchar *src, Segments segments, Marking marking, uint start) {
    local uint sum;
    if (lane_number() == 0) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    Member member = {(uint4)(start), min(segments.len, 1u), 0, 0, 0};
    uint bits = 0;
    ROLLED for (uint done = 0; done < BITS / 4; done += AHEAD) {
        uint slot = item_number() * (BITS / 4) + done;
        if (filled(&segments, member, slot) == 0) break;
        uint4 quads[AHEAD];
        if (segments.size == 8) {
            EACH_AHEAD(i) quads[i] = (uint4)(0);
            ROLLED for (uint i = 0; i < AHEAD; i++) {
                Longs longs = load_longs(src, &segments, member, slot + i);
                take_first(quads, AHEAD);
                quads[AHEAD - 1] = longs.low | (longs.high & marking.mask);
            }
        } else {
            load_quads(quads, src, &segments, member, slot, 1);
            EACH_AHEAD(i) quads[i] = (quads[i] ^ marking.zero) & marking.mask;
        }
        EACH_AHEAD(i) {
            uint4 marks = min(quads[i], (uint4)(1)) << QUAD;
            bits |= (marks.x | marks.y | marks.z | marks.w) << (4 * (done + i));
        }
    }
    uint existing = sub_sat(segments.len, item_number() * BITS);
    if (existing < BITS) bits &= (1u << existing) - 1;
    scratch[marking.bits + item_number()] = bits;
    if (bits != 0) atomic_add(&sum, popcount(bits));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane_number() == 0) scratch[marking.counts + group_number()] = sum;
}

/* Counts number `first` up to `end`, which lie `stride` apart from word `from`. */
typedef struct {
    uint from, stride, to, first, end;
} Adding;

/* One group sets each start to the sum of the counts before it, and the one after the last to them all. */
KERNEL add_counts(global uint *scratch, Adding adding) {
    local uint sums[MAX_GROUP];
    uint share = (adding.end - adding.first + lane_count() - 1) / lane_count(), own = 0;
    uint first = adding.first + lane_number() * share, end = min(first + share, adding.end);
    for (uint i = first; i < end; i++) own += scratch[adding.from + i * adding.stride];
    uint sum = sum_before(sums, own) + (adding.first != 0 ? scratch[adding.to + adding.first] : 0);
    if (first == 0 && lane_number() == 0) scratch[adding.to] = 0;
    for (uint i = first; i < end; i++) {
        sum += scratch[adding.from + i * adding.stride];
        scratch[adding.to + i + 1] = sum;
    }
}

/* Extents go innermost first. */
typedef struct {
    uint rank;
    Divisor extents[MAX_RANK];
} Shape;

/* Each of a tile's words of bits, in x, with how many were kept before it. The whole group must call this. */
INLINE void share_marks(local uint2 *marks, local uint *sums, global uchar *kept, global uchar *left_out, global const uint *scratch,
                        Marking marking, Counters counters, uint capacity) {
    uint own = scratch[marking.bits + item_number()], start = scratch[marking.starts + group_number()];
    marks[lane_number()] = (uint2)(own, start + sum_before(sums, popcount(own)));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item_number() == 0) {
        uint total = scratch[marking.starts + marking.tiles];
        *(global uint *)(kept + counters.kept) = min(total, capacity);
        *(global uint *)(left_out + counters.left_out) = sub_sat(total, capacity);
    }
}

typedef struct {
    uint position, row, is_kept;
} Fate;

/* Of element `i` of a tile. The tiles cover the capacity too, and each element that is not kept stands for one unused row. */
INLINE Fate fate_of(local const uint2 *marks, uint i, uint total) {
    uint2 mark = marks[i / BITS];
    uint position = group_number() * BITS * lane_count() + i;
    uint earlier = mark.y + popcount(mark.x & ((1u << i % BITS) - 1)), is_kept = mark.x >> i % BITS & 1;
    Fate fate = {position, is_kept ? earlier : total + position - earlier, is_kept};
    return fate;
}

KERNEL list_kept(global uchar *dst, global uchar *kept, global uchar *left_out, global const uint *scratch, Marking marking,
                 List list, Counters counters, Shape shape) {
    local uint2 marks[MAX_GROUP];
    local uint sums[MAX_GROUP];
    share_marks(marks, sums, kept, left_out, scratch, marking, counters, list.capacity);
    uint total = scratch[marking.starts + marking.tiles];
    ROLLED for (uint i = lane_number(); i < BITS * lane_count(); i += lane_count()) {
        Fate fate = fate_of(marks, i, total);
        if (fate.row >= list.capacity) continue;
        UNROLL for (uint axis = 0; axis < MAX_RANK; axis++) {
            if (axis >= shape.rank) break;
            put_index(dst, list, fate.row, shape.rank - 1 - axis, fate.is_kept, take_digit(&fate.position, shape.extents[axis]));
        }
    }
}

/* Slices of a few neighbouring units, which have the size of the list's elements. */
typedef struct {
    uint offset, stride, units, zeros;
} ShortSlices;

/* Moves the kept slices at once, with no list of their positions. */
KERNEL move_kept(global uchar *dst, global uchar *kept, global uchar *left_out, global const uint *scratch, global const uchar *src,
                 Marking marking, List list, Counters counters, ShortSlices slices) {
    local uint2 marks[MAX_GROUP];
    local uint sums[MAX_GROUP];
    share_marks(marks, sums, kept, left_out, scratch, marking, counters, list.capacity);
    uint total = scratch[marking.starts + marking.tiles];
    ROLLED for (uint first = lane_number(); first < BITS * lane_count(); first += AHEAD * lane_count()) {
        Fate fates[AHEAD];
        EACH_AHEAD(i) fates[i] = fate_of(marks, first + i * lane_count(), total);
        ROLLED for (uint unit = 0; unit < slices.units; unit++) {
#define MOVE_KEPT(type) { \
                type units[AHEAD]; \
                EACH_AHEAD(i) { \
                    uint from = slices.offset + fates[i].position * slices.stride + unit * (uint)sizeof(type); \
                    units[i] = (type)(slices.zeros); \
                    if (fates[i].is_kept) units[i] = *(global const type *)(src + from); \
                } \
                EACH_AHEAD(i) if (fates[i].row < list.capacity) *(global type *)element_at(dst, list, fates[i].row, unit) = units[i]; \
            }
            BY_WIDTH(list.size, MOVE_KEPT)
        }
    }
}
