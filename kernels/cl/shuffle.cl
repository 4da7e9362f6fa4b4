/* Reorders the elements of up to four blocks in registers. All but the data are constants, so
 * each call folds to shifts and masks. */

enum { REVERSE_ROWS, REVERSE_COLUMNS, TRANSPOSE };

/* Which element of a `rows` x `columns` matrix becomes element `i`. */
INLINE uint origin(uint i, uint order, uint rows, uint columns) {
    uint row = order == TRANSPOSE ? i % rows : i / columns;
    uint column = order == TRANSPOSE ? i / rows : i % columns;
    return (order == REVERSE_ROWS ? rows - 1 - row : row) * columns
         + (order == REVERSE_COLUMNS ? columns - 1 - column : column);
}

/* `size` is that of an element, in bytes. */
INLINE void shuffle_blocks(uint4 *blocks, uint order, uint rows, uint columns, uint size) {
    uint count = rows * columns * size / 16, piece = size < 4 ? size : 4;
    uint before[16], after[16];
    UNROLL for (uint i = 0; i < count; i++) {
        before[4 * i] = blocks[i].x;
        before[4 * i + 1] = blocks[i].y;
        before[4 * i + 2] = blocks[i].z;
        before[4 * i + 3] = blocks[i].w;
    }
    UNROLL for (uint i = 0; i < 4 * count; i++) {
        uint word = 0;
        UNROLL for (uint byte = 0; byte < 4; byte += piece) {
            uint to = 4 * i + byte;
            uint from = origin(to / size, order, rows, columns) * size + to % size;
            word |= (before[from / 4] >> 8 * (from % 4) & ~0u >> (32 - 8 * piece)) << 8 * byte;
        }
        after[i] = word;
    }
    UNROLL for (uint i = 0; i < count; i++) {
        blocks[i] = (uint4)(after[4 * i], after[4 * i + 1], after[4 * i + 2], after[4 * i + 3]);
    }
}

/* Transposes four matrices side by side. Each lies in the same word of every block. */
INLINE void transpose_in_words(uint4 *blocks, uint rows, uint columns, uint size) {
    uint count = rows * columns * size / 4;
    uint4 before[4];
    UNROLL for (uint i = 0; i < count; i++) before[i] = blocks[i];
    UNROLL for (uint i = 0; i < count; i++) {
        blocks[i] = (uint4)(0);
        UNROLL for (uint byte = 0; byte < 4; byte += size) {
            uint from = origin((4 * i + byte) / size, TRANSPOSE, rows, columns) * size;
            blocks[i] |= (before[from / 4] >> 8 * (from % 4) & ~0u >> (32 - 8 * size)) << 8 * byte;
        }
    }
}
