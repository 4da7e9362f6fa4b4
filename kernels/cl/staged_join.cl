/* Joins the rows of dense inputs by way of local memory. */

typedef struct {
    uint rows, log_rows; /* of all groups, and of each */
    uint row;            /* its bytes */
    uint log_lanes;      /* an input is read by so many work-items for each byte of its rows */
} Batches;

/* The items cover the rows of one group. */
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
