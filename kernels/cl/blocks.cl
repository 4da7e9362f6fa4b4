/* Lines of any length and alignment, read and written in aligned 16-byte blocks.
 *
 * A work-item owns an aligned tile of the destination. It reads only blocks that hold a byte that
 * it needs, and writes only the bytes of its line. */

typedef struct {
    uint offset; /* of the tile in the line; negative if the tile starts before it */
    uint lo, hi; /* the bytes of the tile that lie in the line; hi is 0 if none does */
} Span;

/* Tile `number` of a line of `length` bytes that starts `lead` bytes into tile 0. */
INLINE Span cut(uint number, uint tile, uint lead, uint length) {
    uint offset = number * tile - lead;
    uint lo = number == 0 ? lead : 0;
    uint start = offset + lo;
    Span span = {offset, lo, start < length ? lo + min(length - start, tile - lo) : 0};
    return span;
}

/* The block that holds byte `byte` of the window at `at`, or the nearest one that holds a byte in lo..hi. */
INLINE uint4 load_block(global const uchar *src, uint at, uint byte, uint lo, uint hi) {
    return *(global const uint4 *)(src + ((at + clamp(byte, lo, hi - 1)) & ~15u));
}

/* The 16 bytes that start `shift` bytes into a pair of blocks. */
INLINE uint4 funnel(uint4 first, uint4 second, uint shift) {
    bool by8 = shift & 8, by4 = shift & 4;
    uint a = by8 ? first.z : first.x, b = by8 ? first.w : first.y;
    uint c = by8 ? second.x : first.z, d = by8 ? second.y : first.w;
    uint e = by8 ? second.z : second.x, f = by8 ? second.w : second.y;
    uint4 words = (uint4)(by4 ? b : a, by4 ? c : b, by4 ? d : c, by4 ? e : d);
    uint bits = 8 * (shift & 3);
    if (bits == 0) return words;
    return words >> bits | (uint4)(words.y, words.z, words.w, by4 ? f : e) << (32 - bits);
}

/* Reads `count` blocks' worth of bytes from `at`. Only bytes lo..hi of them need exist. */
INLINE void read_blocks(uint4 *blocks, uint count, global const uchar *src, uint at, uint lo, uint hi) {
    UNROLL for (uint i = 0; i < count; i++) blocks[i] = load_block(src, at, 16 * i, lo, hi);
    if (at & 15) {
        uint4 last = load_block(src, at, 16 * count, lo, hi);
        UNROLL for (uint i = 1; i < count; i++) blocks[i - 1] = funnel(blocks[i - 1], blocks[i], at);
        blocks[count - 1] = funnel(blocks[count - 1], last, at);
    }
}

INLINE uint4 read_block(global const uchar *src, uint at, uint lo, uint hi) {
    uint4 block;
    read_blocks(&block, 1, src, at, lo, hi);
    return block;
}

#define LINE_REPEATS 4

/* `read_block` in each line that the item repeats over. They lie a multiple of 16 bytes apart. */
INLINE void read_repeated(uint4 *blocks, global const uchar *src, uint at, uint lo, uint hi, uint step,
                          const Repeat *repeat, uint left) {
    uint first = (at + lo) & ~15u, last = (at + hi - 1) & ~15u;
    uint4 lasts[LINE_REPEATS];
    UNROLL for (uint i = 0; i < LINE_REPEATS; i++) {
        blocks[i] = lasts[i] = (uint4)(0);
        if (is_repeated(repeat, left, i)) blocks[i] = load_unit(src + (first + i * step), 16);
        if (is_repeated(repeat, left, i) && at & 15) lasts[i] = load_unit(src + (last + i * step), 16);
    }
    if (at & 15) {
        UNROLL for (uint i = 0; i < LINE_REPEATS; i++) blocks[i] = funnel(blocks[i], lasts[i], at);
    }
}

/* Writes those of the bytes lo..hi that share a word with `byte`. */
INLINE void write_bytes_around(global uchar *to, uint4 block, uint byte, uint lo, uint hi) {
    uint word = pick(block, byte / 4), first = byte & ~3u;
    UNROLL for (uint i = 0; i < 4; i++) {
        if (first + i >= lo && first + i < hi) to[first + i] = (uchar)(word >> 8 * i);
    }
}

/* Writes bytes lo..hi, at least one, of the aligned block at `at`. */
INLINE void write_block(global uchar *dst, uint at, uint4 block, uint lo, uint hi) {
    global uchar *to = dst + at;
    if (hi - lo == 16) {
        *(global uint4 *)to = block;
        return;
    }
    UNROLL for (uint i = 0; i < 4; i++) {
        if (lo <= 4 * i && 4 * i + 4 <= hi) ((global uint *)to)[i] = pick(block, i);
    }
    if (lo & 3) write_bytes_around(to, block, lo, lo, hi);
    if (hi & 3) write_bytes_around(to, block, hi, lo, hi);
}
