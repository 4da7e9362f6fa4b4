/* A work-item writes the Y of four pixels and their U and V, as `ToYuv` does in core/src/picture/color.rs. */

/* `Encoding` in core/src/plan/sample.rs explains the output. The pictures start at `first` in their source. */
typedef struct {
    uint items, first[2], converts, black, y[3], chroma[4];
    uint planes[3], pitches[3], chroma_step, offset, strides[3];
    Divisor width, height, row;
} Encoding;

INLINE uint place_in_plane(const Encoding *it, uint plane, uint column, uint row) {
    uint line = it->planes[plane] + row * it->pitches[plane] + column, byte = take_digit(&line, it->row);
    return line * it->strides[1] + byte * it->strides[2];
}

KERNEL encode(global uchar *dst, PLANES, Source source, Encoding it) {
    uint picture = item_number();
    if (picture >= it.items) return;
    uint column = take_digit(&picture, it.width), row = take_digit(&picture, it.height), start = it.offset + picture * it.strides[0];
    int4 sums = (int4)(0);
    FOR_EACH(corner, 4) {
        uint x = 2 * column + (corner & 1), y = 2 * row + (corner >> 1);
        uint4 at = origins(source, picture) + distances(source, 0, it.first[0] + x) + distances(source, 1, it.first[1] + y);
        int4 pixel = levels_at(first, second, third, source, at);
        uint luma = ((pixel.x * it.y[0] + pixel.y * it.y[1] + pixel.z * it.y[2] + 128) >> 8) + it.black;
        dst[start + place_in_plane(&it, 0, x, y)] = (uchar)(it.converts ? luma : pixel.x);
        sums += pixel;
    }
    int red = sums.x - sums.y, blue = sums.z - sums.y;
    int4 shares = ((int4)(red, blue, red, blue) * as_int4(four(it.chroma)) + (1 << 14)) >> 15;
    int4 chroma = it.converts ? (int4)(0, shares.x + shares.y, shares.z + shares.w, 0) + 512 : sums;
    chroma = saturated((chroma + 2) >> 2);
    dst[start + place_in_plane(&it, 1, column * it.chroma_step, row)] = (uchar)chroma.y;
    dst[start + place_in_plane(&it, 2, column * it.chroma_step, row)] = (uchar)chroma.z;
}
