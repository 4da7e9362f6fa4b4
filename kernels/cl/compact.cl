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

KERNEL mark_kept(global uint *scratch, global const uchar *src, Fibers fibers, Marking marking, uint start) {
    local uint sum;
    if (lane_number() == 0) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    Member member = {(uint4)(start), min(fibers.len, 1u), 0, 0, 0};
    uint bits = 0;
    ROLLED for (uint i = 0; i < BITS / 4; i++) {
        uint slot = item_number() * (BITS / 4) + i, count = filled(&fibers, member, slot);
        if (count == 0) break;
        uint4 quad;
        if (fibers.size == 8) {
            Longs longs = load_longs(src, &fibers, member, slot, count);
            quad = longs.low | (longs.high & marking.mask);
        } else {
            quad = (load_quad(src, &fibers, member, slot, count) ^ marking.zero) & marking.mask;
        }
        quad = (min(quad, (uint4)(1)) & as_uint4(are_filled(count))) << QUAD;
        bits |= (quad.x | quad.y | quad.z | quad.w) << (4 * i);
    }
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

/* The tiles cover the capacity too, and each element that is not kept marks one unused place. */
KERNEL list_kept(global uchar *dst, global uchar *kept, global uchar *left_out, global const uint *scratch, Marking marking,
                 Shape shape, List list, Counters counters) {
    local uint sums[MAX_GROUP], marks[MAX_GROUP];
    uint own = scratch[marking.bits + item_number()], total = scratch[marking.starts + marking.tiles];
    uint before = sum_before(sums, popcount(own));
    sums[lane_number()] = scratch[marking.starts + group_number()] + before;
    marks[lane_number()] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item_number() == 0) {
        *(global uint *)(kept + counters.kept) = min(total, list.capacity);
        *(global uint *)(left_out + counters.left_out) = sub_sat(total, list.capacity);
    }
    ROLLED for (uint i = lane_number(); i < BITS * lane_count(); i += lane_count()) {
        uint bits = marks[i / BITS], position = group_number() * BITS * lane_count() + i;
        uint earlier = sums[i / BITS] + popcount(bits & ((1u << i % BITS) - 1)), is_kept = bits >> i % BITS & 1;
        uint row = is_kept ? earlier : total + position - earlier;
        if (row >= list.capacity) continue;
        UNROLL for (uint axis = 0; axis < MAX_RANK; axis++) {
            if (axis >= shape.rank) break;
            put_index(dst, list, row, shape.rank - 1 - axis, is_kept, take_digit(&position, shape.extents[axis]));
        }
    }
}
