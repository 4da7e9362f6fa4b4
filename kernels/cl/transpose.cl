/* Copies whose source is contiguous along another axis than their destination.
 *
 * The nest walks tiles. Its second and third sources are no buffers: they count the tile's first
 * row and column. A row is contiguous in the source, and a column in the destination. */

typedef struct {
    uint rows, columns;
    uint row_stride;    /* in the source */
    uint column_stride; /* in the destination */
} Matrix;

/* Each work-item turns `side` x `side` elements in registers. Everything lines up with such tiles. */
INLINE void transpose_tile(global uchar *dst, global const uchar *src, const Nest *nest, Matrix matrix,
                           uint side, uint size) {
    if (item_number() >= nest->items) return;
    Place place = locate(nest, item_number());
    if (place.src.y >= matrix.rows || place.src.z >= matrix.columns) return;
    uint width = side * size;
    uint4 lines[8], blocks[4];
    UNROLL for (uint i = 0; i < side; i++) lines[i] = load_unit(src + (place.src.x + i * matrix.row_stride), width);
    UNROLL for (uint i = 0; i < side * width / 16; i++) {
        blocks[i] = width == 16 ? lines[i] : (uint4)(lines[2 * i].x, lines[2 * i].y, lines[2 * i + 1].x, lines[2 * i + 1].y);
    }
    shuffle_blocks(blocks, TRANSPOSE, side, side, size);
    UNROLL for (uint i = 0; i < side; i++) {
        uint4 line = blocks[i * width / 16];
        if (i * width % 16) line = (uint4)(line.z, line.w, 0, 0);
        store_unit(dst + (place.dst + i * matrix.column_stride), width, line);
    }
}

#define TRANSPOSE_KERNEL(size, side) \
    kernel void transpose##size(global uchar *dst, global const uchar *src, Nest nest, Matrix matrix) { \
        transpose_tile(dst, src, &nest, matrix, side, size); \
    }

TRANSPOSE_KERNEL(1, 8)
TRANSPOSE_KERNEL(2, 4)
TRANSPOSE_KERNEL(4, 4)
TRANSPOSE_KERNEL(8, 2)

#define SIDE 32
#define IN_FLIGHT 8

INLINE void transpose_staged(global uchar *dst, global const uchar *src, Place place, Matrix matrix,
                             local uint *tile, uint size) {
    uint rows = matrix.rows - place.src.y, columns = matrix.columns - place.src.z;
    for (uint first = lane_number(); first < SIDE * SIDE; first += IN_FLIGHT * lane_count()) {
        uint elements[IN_FLIGHT];
        UNROLL for (uint i = 0; i < IN_FLIGHT; i++) {
            uint cell = first + i * lane_count();
            uint row = min(cell / SIDE, rows - 1), column = min(cell % SIDE, columns - 1);
            elements[i] = load_unit(src + (place.src.x + row * matrix.row_stride + column * size), size).x;
        }
        UNROLL for (uint i = 0; i < IN_FLIGHT; i++) {
            uint cell = first + i * lane_count();
            tile[cell + cell / SIDE] = elements[i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint cell = lane_number(); cell < SIDE * SIDE; cell += lane_count()) {
        uint row = cell % SIDE, column = cell / SIDE;
        uint to = place.dst + column * matrix.column_stride + row * size;
        if (row < rows && column < columns) store_unit(dst + to, size, (uint4)(tile[row * (SIDE + 1) + column]));
    }
}

/* Any alignment: each group of at most 128 items turns one tile in local memory. */
#define STAGED_KERNEL(size) \
    kernel void transpose_staged##size(global uchar *dst, global const uchar *src, Nest nest, Matrix matrix) { \
        local uint tile[SIDE * (SIDE + 1)]; /* the spare column spreads a column over all banks */ \
        transpose_staged(dst, src, locate(&nest, group_number()), matrix, tile, size); \
    }

STAGED_KERNEL(1)
STAGED_KERNEL(2)
STAGED_KERNEL(4)
