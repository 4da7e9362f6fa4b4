/* Transposes bytes and halves of any alignment: each group turns one tile in local memory.
 *
 * A tile is 8 aligned blocks of each of 64 columns. Columns line up differently, so the rows of one
 * more block are staged too, and no block is shared between tiles. */

#define COLUMNS 64
#define STAGED_BLOCKS (COLUMNS * 9)
#define ITEMS_IN_FLIGHT IF_ROOMY(3, 1)

INLINE void transpose_staged(global uchar *dst, global const uchar *src, Place place, Matrix matrix,
                             local uint *tile, uint size) {
    /* The spare word spreads a column over the banks. */
    const uint per_block = 16 / size, row_blocks = COLUMNS / per_block, pitch = 4 * row_blocks + 1;
    uint columns = min(matrix.columns - place.src.z, (uint)COLUMNS);
    /* A tile at the bottom stops one block past the last row. */
    uint items = min(matrix.rows + 2 * per_block - place.src.y, 9 * per_block) * row_blocks;
    for (uint first = lane_number(); first < items; first += ITEMS_IN_FLIGHT * lane_count()) {
        uint4 blocks[ITEMS_IN_FLIGHT], lasts[ITEMS_IN_FLIGHT];
        uint starts[ITEMS_IN_FLIGHT];
        UNROLL for (uint i = 0; i < ITEMS_IN_FLIGHT; i++) {
            uint item = first + i * lane_count(), row = item / row_blocks - per_block, byte = item % row_blocks * 16;
            starts[i] = place.src.x + row * matrix.row_stride + byte;
            blocks[i] = lasts[i] = (uint4)(0);
            if (item < items && place.src.y + row < matrix.rows && byte < columns * size) {
                blocks[i] = load_block(src, starts[i], 0, 0, 1);
                lasts[i] = load_block(src, starts[i], 15, 0, columns * size - byte);
            }
        }
        UNROLL for (uint i = 0; i < ITEMS_IN_FLIGHT; i++) {
            uint item = first + i * lane_count();
            if (item < items) vstore4(funnel(blocks[i], lasts[i], starts[i]), item, tile + item / row_blocks);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Neighbours write 4 blocks of a column, unless the tile is so flat that most would be idle. */
    uint run_bits = items <= 3 * per_block * row_blocks ? 0 : 2;
    for (uint item = lane_number(); item < 2 * COLUMNS << run_bits; item += lane_count()) {
        uint column = (item >> run_bits) % COLUMNS;
        uint number = (item & ((1 << run_bits) - 1)) + ((item >> run_bits) / COLUMNS << run_bits);
        uint outer = place.src.z + column, inner = take_digit(&outer, matrix.inner);
        uint to = place.dst + inner * matrix.column_stride + outer * matrix.outer_stride, lead = to & 15;
        Span span = cut(place.src.y / per_block + number, 16, lead, matrix.rows * size);
        if (column >= columns || span.hi == 0) continue;
        local const uint *elements = tile + (per_block * (number + 1) - lead / size) * pitch + column * size / 4;
        uint words[4] = {0, 0, 0, 0};
        UNROLL for (uint i = 0; i < per_block; i++) {
            local const uint *word = elements + i * pitch;
            uint element = size == 2 ? ((local const ushort *)word)[column % 2] : ((local const uchar *)word)[column % 4];
            words[i * size / 4] |= element << i * size % 4 * 8;
        }
        write_block(dst, to - lead + 16 * number, four(words), span.lo, span.hi);
    }
}

#define STAGED_KERNEL(size) \
    KERNEL transpose_staged##size(global uchar *dst, global const uchar *src, Nest nest, Matrix matrix) { \
        local uint tile[4 * STAGED_BLOCKS + 9 * 16 / size]; \
        transpose_staged(dst, src, locate(&nest, group_number()), matrix, tile, size); \
    }

STAGED_KERNEL(1)
STAGED_KERNEL(2)
