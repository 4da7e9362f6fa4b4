/* Sets every element of a view to one value. */

typedef struct {
    uint length, pattern[2];
} Filling;

INLINE void fill_block(global uchar *dst, const Nest *nest, Filling filling) {
    Place place = locate(nest, item_number());
    Span span = cut(place.along, 16, place.dst & 15, filling.length);
    if (span.hi == 0) return;
    uint4 block = (uint4)(filling.pattern[0], filling.pattern[1], filling.pattern[0], filling.pattern[1]);
    write_block(dst, place.dst + span.offset, block, span.lo, span.hi);
}

KERNEL fill(global uchar *dst, Nest nest, Filling filling) {
    if (item_number() < nest.items) fill_block(dst, &nest, filling);
}

/* Also zeroes the first `words` of the scratch buffer, which saves a scatter into zeros a launch. */
KERNEL fill_and_clear(global uchar *dst, global uint *scratch, Nest nest, Filling filling, uint words) {
    if (item_number() < nest.items) fill_block(dst, &nest, filling);
    if (item_number() < words) scratch[item_number()] = 0;
}

/* What benchmarks measure the other kernels against. */
KERNEL plain_copy(global uint4 *dst, global const uint4 *src, uint blocks) {
    if (item_number() < blocks) dst[item_number()] = src[item_number()];
}
