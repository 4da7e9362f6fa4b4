/* Sets every element of a view to one value. */

typedef struct {
    uint length, pattern[2];
} Filling;

KERNEL fill(global uchar *dst, Nest nest, Filling filling) {
    if (item_number() >= nest.items) return;
    Place place = locate(&nest, item_number());
    Span span = cut(place.along, 16, place.dst & 15, filling.length);
    if (span.hi == 0) return;
    uint4 block = (uint4)(filling.pattern[0], filling.pattern[1], filling.pattern[0], filling.pattern[1]);
    write_block(dst, place.dst + span.offset, block, span.lo, span.hi);
}

/* What benchmarks measure the other kernels against. */
KERNEL plain_copy(global uint4 *dst, global const uint4 *src, uint blocks) {
    if (item_number() < blocks) dst[item_number()] = src[item_number()];
}
