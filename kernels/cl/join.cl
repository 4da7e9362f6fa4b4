/* Joins rows unit by unit. */

KERNEL join(global uchar *dst, PART_ARGUMENT(0) FOR_JOINED(PART_ARGUMENT) Parts parts, Moves moves) {
    if (item_number() >= parts.items) return;
    uint2 at = locate_in_rows(&parts, &moves, item_number());
    uint row = at.x, byte = at.y;
    FIND_PART
    move_units(dst + (parts.dst + row * moves.dst + byte), moves.dst << moves.log_step,
               src + (part.offset + row * part.stride + byte - part.first), part.stride << moves.log_step,
               moves_within(&moves, sub_sat(moves.extent, row)), parts.width);
}
