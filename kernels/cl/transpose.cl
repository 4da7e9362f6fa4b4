/* Transposes whose tiles fit in registers. */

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
    KERNEL transpose##size(global uchar *dst, global const uchar *src, Nest nest, Matrix matrix) { \
        transpose_tile(dst, src, &nest, matrix, side, size); \
    }

TRANSPOSE_KERNEL(1, 8)
TRANSPOSE_KERNEL(2, 4)
TRANSPOSE_KERNEL(4, 4)
TRANSPOSE_KERNEL(8, 2)
