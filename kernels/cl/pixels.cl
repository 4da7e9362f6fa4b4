/* Lines of narrow pixels: mirrored, with channels swapped, interleaved or taken apart. */

typedef struct {
    uint length;    /* of a line of the destination */
    uint size;      /* of a channel; for `flip`, what to XOR each byte's place with */
    uint backwards; /* whether the source runs down from its offset */
    uint staged;    /* whether stores go through local memory */
} Pixels;

/* The span of the source that holds a tile of `tile` bytes. */
INLINE Span in_source(Span span, uint tile, bool backwards) {
    Span source = {backwards ? -span.offset - tile : span.offset, backwards ? tile - span.hi : span.lo,
                   backwards ? tile - span.lo : span.hi};
    return source;
}

/* Pixels whose size is a power of two. */
KERNEL flip(global uchar *dst, global const uchar *src, Nest nest, Pixels pixels, Repeat repeat) {
    if (item_number() >= nest.items) return;
    Place place = locate_watching(&nest, item_number(), 0, repeat.level);
    Span span = cut(place.along, 16, place.dst & 15, pixels.length), source = in_source(span, 16, pixels.backwards);
    if (span.hi == 0) return;
    uint left = positions_left(&repeat, place);
    uint4 blocks[LINE_REPEATS];
    read_repeated(blocks, src, place.src.x + source.offset, source.lo, source.hi, repeat.src[0], &repeat, left);
    FOR_EACH(i, LINE_REPEATS) {
        if (!is_repeated(&repeat, left, i)) break;
        uint4 block = take_first(blocks, LINE_REPEATS);
        if (pixels.size & 8) block = (uint4)(block.z, block.w, block.x, block.y);
        if (pixels.size & 4) block = (uint4)(block.y, block.x, block.w, block.z);
        if (pixels.size & 2) block = block >> 16 | block << 16;
        if (pixels.size & 1) block = (block >> 8 & 0x00ff00ffu) | (block << 8 & 0xff00ff00u);
        write_block(dst, place.dst + span.offset + i * repeat.dst, block, span.lo, span.hi);
    }
}

/* The item's tile of `count` blocks, which starts on a block and on a pixel. Empty past the last item. */
INLINE Span cut_tile(const Nest *nest, Place place, uint count, uint length) {
    /* 3 * 11 = 1 modulo 16, so the first is a multiple of 3 with the same remainder as the second. */
    uint lead = count == 3 ? 3 * (place.dst * 11 & 15) : place.dst & 15;
    return cut(place.along, 16 * count, lead, item_number() < nest->items ? length : 0);
}

#define NOT_WHOLE 1u /* no tile starts at an odd offset */

/* Neighbouring items hold blocks that lie a tile apart. Where local memory is fast, the group deals
 * its blocks out afresh, so that neighbours store side by side. Every item must call this. */
INLINE void write_tile(global uchar *dst, uint line, Span span, uint4 *blocks, uint count,
                       bool staged, local uint4 *stage) {
    staged = IF_ROOMY(staged, false);
    uint at = line + span.offset;
    bool whole = span.lo == 0 && span.hi == 16 * count;
    if (whole && !staged) {
        UNROLL for (uint i = 0; i < count; i++) ((global uint4 *)(dst + at))[i] = blocks[i];
    }
    if (!whole && span.hi != 0) {
        FOR_EACH(i, count) {
            uint4 block = take_first(blocks, count);
            uint lo = max(span.lo, 16 * i), hi = min(span.hi, 16 * i + 16);
            if (lo < hi) write_block(dst, at + 16 * i, block, lo - 16 * i, hi - 16 * i);
        }
    }
    local uint *offsets = (local uint *)(stage + (staged ? count * lane_count() : 0));
    if (staged) {
        offsets[lane_number()] = whole ? at : NOT_WHOLE;
        UNROLL for (uint i = 0; i < count; i++) stage[count * lane_number() + i] = blocks[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint i = 0; i < count; i++) {
            uint dealt = i * lane_count() + lane_number();
            uint tile = offsets[dealt / count];
            if (tile != NOT_WHOLE) ((global uint4 *)(dst + tile))[dealt % count] = stage[dealt];
        }
    }
}

INLINE void reverse_triples(uint4 *blocks, uint order, uint size) {
    if (size == 1) shuffle_blocks(blocks, order, 16, 3, 1);
    else if (size == 2) shuffle_blocks(blocks, order, 8, 3, 2);
    else if (size == 4) shuffle_blocks(blocks, order, 4, 3, 4);
    else shuffle_blocks(blocks, order, 2, 3, 8);
}

/* Pixels of three channels: mirrors a line that is read backwards, and otherwise swaps the channels. */
KERNEL flip_triples(global uchar *dst, global const uchar *src, Nest nest, Pixels pixels, local uint4 *stage) {
    Place place = locate(&nest, item_number());
    Span span = cut_tile(&nest, place, 3, pixels.length), source = in_source(span, 48, pixels.backwards);
    uint4 blocks[3] = {(uint4)(0), (uint4)(0), (uint4)(0)};
    if (span.hi != 0) read_blocks(blocks, 3, src, place.src.x + source.offset, source.lo, source.hi);
    if (pixels.backwards) reverse_triples(blocks, REVERSE_ROWS, pixels.size);
    else reverse_triples(blocks, REVERSE_COLUMNS, pixels.size);
    write_tile(dst, place.dst, span, blocks, 3, pixels.staged, stage);
}

/* These turn `count` blocks of one channel each into pixels, and back. Narrow channels move within
 * words in a step of their own: a direct shuffle would spill on Midgard. */
INLINE void to_pixels(uint4 *blocks, uint count, uint size) {
    if (size == 1) transpose_in_words(blocks, count, 4, 1);
    if (size == 2) transpose_in_words(blocks, count, 2, 2);
    if (size <= 4) shuffle_blocks(blocks, TRANSPOSE, count, 4, 4);
    else shuffle_blocks(blocks, TRANSPOSE, count, 2, 8);
}

INLINE void to_planes(uint4 *blocks, uint count, uint size) {
    if (size <= 4) shuffle_blocks(blocks, TRANSPOSE, 4, count, 4);
    else shuffle_blocks(blocks, TRANSPOSE, 2, count, 8);
    if (size == 1) transpose_in_words(blocks, 4, count, 1);
    if (size == 2) transpose_in_words(blocks, 2, count, 2);
}

INLINE void interleave(global uchar *dst, SOURCES, const Nest *nest, Pixels pixels, local uint4 *stage, uint count) {
    Place place = locate(nest, item_number());
    Span span = cut_tile(nest, place, count, pixels.length);
    uint4 blocks[4] = {(uint4)(0), (uint4)(0), (uint4)(0), (uint4)(0)};
    if (span.hi != 0) {
        uint lo = span.lo / count, hi = span.hi / count;
        uint4 at = place.src + (16 * place.along - (16 * count * place.along - span.offset) / count);
        uint4 shifted = at & 15;
        blocks[0] = load_block(src0, at.x, 0, lo, hi);
        blocks[1] = load_block(src1, at.y, 0, lo, hi);
        if (count > 2) blocks[2] = load_block(src2, at.z, 0, lo, hi);
        if (count > 3) blocks[3] = load_block(src3, at.w, 0, lo, hi);
        if (shifted.x) blocks[0] = funnel(blocks[0], load_block(src0, at.x, 16, lo, hi), at.x);
        if (shifted.y) blocks[1] = funnel(blocks[1], load_block(src1, at.y, 16, lo, hi), at.y);
        if (count > 2 && shifted.z) blocks[2] = funnel(blocks[2], load_block(src2, at.z, 16, lo, hi), at.z);
        if (count > 3 && shifted.w) blocks[3] = funnel(blocks[3], load_block(src3, at.w, 16, lo, hi), at.w);
    }
    to_pixels(blocks, count, pixels.size);
    write_tile(dst, place.dst, span, blocks, count, pixels.staged, stage);
}

/* The first `count` channels of each pixel go to planes `stride` apart. */
typedef struct {
    uint count, stride;
} Planes;

INLINE void deinterleave(global uchar *dst, global const uchar *src, const Nest *nest, Pixels pixels,
                         Planes planes, uint channels) {
    if (item_number() >= nest->items) return;
    Place place = locate(nest, item_number());
    Span span = cut(place.along, 16, place.dst & 15, pixels.length);
    if (span.hi == 0) return;
    uint4 blocks[4];
    uint hi = span.hi * channels - (channels - planes.count) * pixels.size;
    read_blocks(blocks, channels, src, place.src.x + span.offset * channels, span.lo * channels, hi);
    to_planes(blocks, channels, pixels.size);
    UNROLL for (uint i = 0; i < channels; i++) {
        if (i < planes.count) write_block(dst, place.dst + i * planes.stride + span.offset, blocks[i], span.lo, span.hi);
    }
}

#define CHANNEL_KERNELS(count) \
    KERNEL interleave##count(global uchar *dst, SOURCES, Nest nest, Pixels pixels, local uint4 *stage) { \
        interleave(dst, src0, src1, src2, src3, &nest, pixels, stage, count); \
    } \
    KERNEL deinterleave##count(global uchar *dst, global const uchar *src, Nest nest, Pixels pixels, Planes planes) { \
        deinterleave(dst, src, &nest, pixels, planes, count); \
    }

CHANNEL_KERNELS(2)
CHANNEL_KERNELS(3)
CHANNEL_KERNELS(4)
