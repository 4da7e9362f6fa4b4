/* Joins rows of up to JOINED inputs into rows of the output. */

#define JOINED 16
#define FOR_JOINED(DO) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)

typedef struct {
    uint items, width;
    Divisor units; /* of a row */
    uint dst;
    uint firsts[JOINED]; /* the byte of a row from which each input is read */
    uint offsets[JOINED], strides[JOINED];
} Parts;

typedef struct {
    uint first, offset, stride;
} Part;

#define PART_ARGUMENT(i) global const uchar *src##i,
#define CHOOSE_PART(i) if (byte >= parts.firsts[i]) src = src##i, part = (Part){parts.firsts[i], parts.offsets[i], parts.strides[i]};

/* Declares the `part` that holds `byte` of a row, and points `src` at its input. */
#define FIND_PART \
    global const uchar *src = src0; \
    Part part = {0, parts.offsets[0], parts.strides[0]}; \
    FOR_JOINED(CHOOSE_PART)

/* The row and the byte in it at which an item starts to move along the rows. */
INLINE uint2 locate_in_rows(const Parts *parts, const Moves *moves, uint item) {
    uint byte = take_digit(&item, parts->units) * parts->width;
    return (uint2)(item + skipped_before(moves, item), byte);
}

KERNEL join(global uchar *dst, PART_ARGUMENT(0) FOR_JOINED(PART_ARGUMENT) Parts parts, Moves moves) {
    if (item_number() >= parts.items) return;
    uint2 at = locate_in_rows(&parts, &moves, item_number());
    uint row = at.x, byte = at.y;
    FIND_PART
    move_units(dst + (parts.dst + row * moves.dst + byte), moves.dst << moves.log_step,
               src + (part.offset + row * part.stride + byte - part.first), part.stride << moves.log_step,
               moves_within(&moves, sub_sat(moves.extent, row)), parts.width);
}

typedef struct {
    uint rows, log_rows; /* of all groups, and of each */
    uint row;            /* its bytes */
    uint log_lanes;      /* an input is read by so many work-items for each byte of its rows */
} Batches;

/* The same for dense inputs, by way of local memory. Here the items cover the rows of one group. */
KERNEL join_staged(global uchar *dst, PART_ARGUMENT(0) FOR_JOINED(PART_ARGUMENT) Parts parts, Moves moves, Batches batches,
                   local uint4 *blocks) {
    /* For each byte of a row: where it lies in the tile, and in the upper half the step to the next row. */
    local uint *columns = (local uint *)blocks;
    local uchar *tile = (local uchar *)(columns + batches.row);
    uint first_row = group_number() << batches.log_rows, rows = min(batches.rows - first_row, 1u << batches.log_rows);
    /* A spare word for each byte of a row spreads the inputs over the banks. */
    uint pitch = (1 << batches.log_rows) + 4, byte = lane_number() >> batches.log_lanes;
    FIND_PART
    uint step = 16 * part.stride << batches.log_lanes, end = byte < batches.row ? rows * part.stride : 0;
    if (end != 0 && lane_number() == byte << batches.log_lanes) columns[byte] = part.stride << 16 | (part.first * (pitch - 1) + byte);
    ROLLED for (uint start = 16 * (lane_number() - (part.first << batches.log_lanes)); start < end; start += IN_FLIGHT * step) {
        uint count = 0;
        UNROLL for (uint i = 0; i < IN_FLIGHT; i++) count += start + i * step < end;
        stage_blocks(tile + part.first * pitch + start, step, src, part.offset + first_row * part.stride + start, step,
                     count, end - start, step);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (uint item = lane_number(); item < parts.items; item += lane_count()) {
        uint2 at = locate_in_rows(&parts, &moves, item);
        uint column = columns[at.y], stride = column >> 16;
        move_staged(dst + (parts.dst + (first_row + at.x) * moves.dst + at.y), moves.dst << moves.log_step,
                    tile + (column & 65535) + at.x * stride, stride << moves.log_step,
                    moves_within(&moves, sub_sat(rows, at.x)), parts.width);
    }
}
