/* Sets a work-item's block of a view to one value. */

typedef struct {
    uint length, pattern[2];
} Filling;

/* It leaves the first `kept` bytes of each line. */
INLINE void fill_block_after(global uchar *dst, const Nest *nest, Filling filling, uint kept) {
    Place place = locate(nest, item_number());
    Span span = cut(place.along, 16, place.dst & 15, filling.length);
    span.lo += min(sub_sat(kept, span.offset + span.lo), 16u);
    if (span.hi <= span.lo) return;
    uint4 block = (uint4)(filling.pattern[0], filling.pattern[1], filling.pattern[0], filling.pattern[1]);
    write_block(dst, place.dst + span.offset, block, span.lo, span.hi);
}

INLINE void fill_block(global uchar *dst, const Nest *nest, Filling filling) { fill_block_after(dst, nest, filling, 0); }
