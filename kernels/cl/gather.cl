/* Reads the slices that index tuples name. The nest's sources are the data, the indices, and a count
 * that is 0 only for the first unit of a slice. */

#define LOOKUPS IF_ROOMY(8, 2)

typedef struct {
    uint width; /* 0 if slices are empty */
    uint zeros;
    uint components, component_stride, index_size, is_signed;
    uint extents[MAX_RANK], strides[MAX_RANK];
} Gathering;

/* Adds the place that each of `count` tuples names to its offset, and returns whether all are in range.
 * The tuples come in pairs, which lie `step` apart. The second of each is `second` further on. */
INLINE bool follow_tuples(uint *offsets, int count, global const uchar *tuple, ptrdiff_t step, int second,
                          const Gathering *gathering) {
    uint size = gathering->index_size, extent = gathering->extents[0], stride = gathering->strides[0];
    uint are_inside = 1, goes_on = gathering->components;
    ROLLED for (uint component = 1; goes_on; component++, tuple += (int)gathering->component_stride) {
        uint positions[LOOKUPS], highest = 0;
#define EACH_LOOKUP UNROLL for (int i = 0; i < count; i++)
#define INDEX(type) *(global const type *)(tuple + i % 2 * second + i / 2 * step)
        if (size == 1) {
            EACH_LOOKUP positions[i] = INDEX(uchar);
        } else if (size == 2) {
            EACH_LOOKUP positions[i] = INDEX(ushort);
        } else if (size == 4) {
            EACH_LOOKUP positions[i] = INDEX(uint);
            if (gathering->is_signed) EACH_LOOKUP positions[i] += (positions[i] >> 31) * extent;
        } else {
            EACH_LOOKUP {
                uint2 index = INDEX(uint2);
                uint wrapped = index.x + extent;
                positions[i] = index.y == 0 ? index.x : index.y == ~0u && wrapped < extent ? wrapped : extent;
            }
        }
        EACH_LOOKUP highest = max(highest, positions[i]), offsets[i] += positions[i] * stride;
        are_inside &= highest < extent;
        goes_on = component < gathering->components;
        if (goes_on) {
            UNROLL for (uint i = 1; i < MAX_RANK; i++) {
                if (component == i) extent = gathering->extents[i], stride = gathering->strides[i];
            }
        }
    }
    return are_inside;
}

/* Whether a tuple that is out of range counts as that. */
INLINE uint is_counted(global const uchar *tuple, const Gathering *gathering) {
    uint counts = 1;
    ROLLED for (uint left = gathering->is_signed ? gathering->components : 0; left != 0; left--, tuple += (int)gathering->component_stride) {
        uint low = *(global const uint *)tuple;
        counts &= !is_unused(low, gathering->index_size == 8 ? ((global const uint *)tuple)[1] : ~0u);
    }
    return counts;
}

/* Moves one unit, or writes zeros. Returns whether its tuple counts as out of range. */
INLINE uint gather_unit(global uchar *to, global const uchar *data, uint offset, global const uchar *tuple, const Gathering *gathering) {
    bool is_inside = follow_tuples(&offset, 1, tuple, 0, 0, gathering);
    uint width = gathering->width;
    if (width != 0) store_unit(to, width, is_inside ? load_unit(data + offset, width) : (uint4)(gathering->zeros));
    return is_inside ? 0 : is_counted(tuple, gathering);
}

KERNEL gather(global uchar *dst, global const uchar *indices, global const uchar *data, global uint *skipped_sum,
              Nest nest, Moves moves, Gathering gathering) {
    if (item_number() >= nest.items) return;
    Place place = locate_watching(&nest, item_number(), 0, moves.level);
    uint left = start_moves(&moves, &place), width = gathering.width, skipped = 0, offsets[LOOKUPS];
    uint4 steps = four(moves.src) << moves.log_step, at = place.src + place.along * (uint4)(width, 0, 1, 0);
    uint to = place.dst + place.along * width;
    int to_step = moves.dst << moves.log_step;
    ROLLED for (; left >= LOOKUPS && width != 0; left -= LOOKUPS, at += LOOKUPS * steps, to += LOOKUPS * (uint)to_step) {
        UNROLL for (uint i = 0; i < LOOKUPS; i++) offsets[i] = at.x + i * steps.x;
        if (!follow_tuples(offsets, LOOKUPS, indices + at.y, 2 * (ptrdiff_t)(int)steps.y, steps.y, &gathering)) break;
#define FETCH_SOME(type, first, count) { \
            type units[count]; \
            UNROLL for (int i = 0; i < count; i++) units[i] = *(global const type *)(data + offsets[first + i]); \
            UNROLL for (int i = 0; i < count; i++) *(global type *)(dst + to + (ptrdiff_t)(first + i) * to_step) = units[i]; \
        }
#define FETCH(type) { \
            if (sizeof(type) <= 4) FETCH_SOME(type, 0, LOOKUPS) \
            else { FETCH_SOME(type, 0, LOOKUPS / 2) FETCH_SOME(type, LOOKUPS / 2, LOOKUPS / 2) } \
        }
        BY_WIDTH(width, FETCH)
    }
    /* The rest, and all from the first tuple that is out of range. */
    ROLLED for (; left != 0; left--, at += steps, to += to_step) {
        skipped += gather_unit(dst + to, data, at.x, indices + at.y, &gathering) && at.z == 0;
    }
    if (skipped != 0) atomic_add(skipped_sum, skipped);
}

/* Long rows that do not line up. The nest's line runs over the blocks of one. */
KERNEL gather_rows(global uchar *dst, global const uchar *indices, global const uchar *data, global uint *skipped_sum,
                   Nest nest, Moves moves, Gathering gathering, uint length) {
    if (item_number() >= nest.items) return;
    Place place = locate_watching(&nest, item_number(), 0, moves.level);
    uint skipped = 0;
    ROLLED for (uint left = start_moves(&moves, &place); left != 0; left--) {
        Span span = cut(place.along, 16, place.dst & 15, length);
        uint from = place.src.x + span.offset;
        bool is_inside = follow_tuples(&from, 1, indices + place.src.y, 0, 0, &gathering);
        if (!is_inside && (place.src.z | place.along) == 0) skipped += is_counted(indices + place.src.y, &gathering);
        if (span.hi != 0) {
            uint4 block = is_inside ? read_block(data, from, span.lo, span.hi) : (uint4)(gathering.zeros);
            write_block(dst, place.dst + span.offset, block, span.lo, span.hi);
        }
        place.dst += moves.dst << moves.log_step;
        place.src += four(moves.src) << moves.log_step;
    }
    if (skipped != 0) atomic_add(skipped_sum, skipped);
}

#define FOURS (LOOKUPS / 2)

/* Slices of three or more units of one or two bytes, which follow each other in the output. A work-item moves
 * four units at a time, and those belong to at most two slices. The nest's line runs over the fours of some tuples. */
KERNEL gather_fours(global uchar *dst, global const uchar *indices, global const uchar *data, global uint *skipped_sum,
                    Nest nest, Moves moves, Gathering gathering, Divisor units) {
    if (item_number() >= nest.items) return;
    uint part = item_number(), within = 4 * take_digit(&part, nest.line), column = take_digit(&within, units);
    uint tuple = (part << moves.log_step) * moves.times + within;
    /* So many of the four belong to the first tuple. */
    uint own = units.value - column, next = own < 4, width = gathering.width, skipped = 0, offsets[LOOKUPS];
    uint left = moves_within(&moves, sub_sat(moves.extent, tuple));
    uint whole = moves_within(&moves, sub_sat(moves.extent, tuple + next));
    uint to = nest.dst + tuple * moves.dst + column * width, at = nest.src[1] + tuple * moves.src[1];
    uint to_step = moves.dst << moves.log_step, step = moves.src[1] << moves.log_step;
    ROLLED for (; whole >= FOURS; whole -= FOURS, left -= FOURS, to += FOURS * to_step, at += FOURS * step) {
        UNROLL for (uint i = 0; i < LOOKUPS; i++) offsets[i] = nest.src[0] + (i % 2 ? 0 : column * width);
        if (!follow_tuples(offsets, LOOKUPS, indices + at, (int)step, next * moves.src[1], &gathering)) break;
#define UNIT(j) (uint)(j == 0 || j < own ? first : second)[j]
#define FETCH_FOURS(type) { \
            uint4 fours[FOURS]; \
            UNROLL for (uint i = 0; i < FOURS; i++) { \
                global const type *first = (global const type *)(data + offsets[2 * i]); \
                global const type *second = (global const type *)(data + offsets[2 * i + 1]) - next * own; \
                fours[i] = join_elements((uint4)(UNIT(0), UNIT(1), UNIT(2), UNIT(3)), sizeof(type)); \
            } \
            UNROLL for (uint i = 0; i < FOURS; i++) store_unit(dst + (to + i * to_step), 4 * sizeof(type), fours[i]); \
        }
        if (width == 1) FETCH_FOURS(uchar) else FETCH_FOURS(ushort)
    }
    /* The rest unit by unit, and all from the first tuple that is out of range. */
    ROLLED for (uint unit = 0; left != 0; unit = (unit + 1) % 4) {
        uint is_second = unit >= own, place = is_second ? unit - own : column + unit;
        if (!is_second || whole != 0) {
            uint counts = gather_unit(dst + (to + unit * width), data, nest.src[0] + place * width,
                                      indices + (at + is_second * moves.src[1]), &gathering);
            skipped += counts && place == 0;
        }
        if (unit == 3) left--, whole = sub_sat(whole, 1u), to += to_step, at += step;
    }
    if (skipped != 0) atomic_add(skipped_sum, skipped);
}
