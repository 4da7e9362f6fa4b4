/* Sets a work-item's block of a view to one value. */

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
