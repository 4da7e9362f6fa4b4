/* Places a box from a tensor, as `Placement::of_box` does in core. */

enum { STRETCH, LETTERBOX, CORNER, COVER, SHORT_SIDE };

/* `sides` are the frame's, and `corners` the distances to a box's low ends and then its high ones.
 * Both are in the order of the output's axes. */
typedef struct {
    uint are_given, offset, stride, corners[4], is_float, sides[2], fit, short_side;
    Count count;
} Regions;

/* The first pixel of one side of a box, and the count of its pixels. Floats are compared by their
 * bits, as a device may take a subnormal for 0. */
INLINE uint2 pixels_between(uint low, uint high, uint side, bool is_float) {
    int start = low, end = high;
    if (is_float) {
        bool has_nan = max(low & 0x7fffffffu, high & 0x7fffffffu) > 0x7f800000u;
        int limit = as_int((float)side);
        start = (int)as_float(clamp(start, 0, limit));
        end = has_nan || end <= 0 ? 0 : max((int)ceil(as_float(min(end, limit))), 1);
    }
    start = clamp(start, 0, (int)side);
    return (uint2)(start, clamp(end, start, (int)side) - start);
}

/* Ties go to the even one. */
INLINE uint nearest_quotient(uint dividend, uint divisor) {
    uint quotient = dividend / divisor;
    return quotient + (2 * (dividend - quotient * divisor) + (quotient & 1) > divisor);
}

INLINE uint resized(Regions regions, uint side, uint times, uint over) {
    return regions.fit <= CORNER ? max(nearest_quotient(side * times, over), 1u) : side * times / over;
}

INLINE void place_side(Placing *span, Regions regions, uint2 pixels, uint to, uint side) {
    span->first = span->step == 1 ? pixels.x : pixels.x + pixels.y - 1;
    span->from = pixels.y;
    span->to = to;
    span->margin = regions.fit == CORNER ? 0 : to <= side ? (side - to) / 2 : -nearest_quotient(to - side, 2);
}

/* Sets all but the steps of the spans. One that is resized to nothing gives only the fill. */
INLINE void place_box(global const uchar *boxes, global const uchar *count, Regions regions, uint number,
                      uint width, uint height, Placing *across, Placing *down) {
    uint at = regions.offset + number * regions.stride;
    uint2 columns = pixels_between(word_at(boxes, at + regions.corners[0]), word_at(boxes, at + regions.corners[2]),
                                   regions.sides[0], regions.is_float);
    uint2 rows = pixels_between(word_at(boxes, at + regions.corners[1]), word_at(boxes, at + regions.corners[3]),
                                regions.sides[1], regions.is_float);
    uint2 size = (uint2)(width, height);
    if (!is_in_use(count, regions.count, number) || columns.y == 0 || rows.y == 0) {
        size = (uint2)(0);
    } else if (regions.fit != STRETCH) {
        bool by_width = (columns.y * height > rows.y * width) == (regions.fit <= CORNER);
        uint times = regions.fit == SHORT_SIDE ? regions.short_side : by_width ? width : height;
        uint over = regions.fit == SHORT_SIDE ? min(columns.y, rows.y) : by_width ? columns.y : rows.y;
        size = (uint2)(resized(regions, columns.y, times, over), resized(regions, rows.y, times, over));
    }
    place_side(across, regions, columns, size.x, width);
    place_side(down, regions, rows, size.y, height);
}
