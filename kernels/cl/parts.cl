/* The inputs of a join, up to JOINED, each of which has a part of every row of the output. */

#define JOINED 16
#define FOR_JOINED(DO) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)

typedef struct {
    uint items, width;
    Divisor units; /* of a row */
    uint dst;
    uint firsts[JOINED]; /* the byte of a row from which each input is read */
    uint offsets[JOINED], strides[JOINED];
} Parts;

typedef struct {
    uint first, offset, stride;
} Part;

#define PART_ARGUMENT(i) global const uchar *src##i,
#define CHOOSE_PART(i) if (byte >= parts.firsts[i]) src = src##i, part = (Part){parts.firsts[i], parts.offsets[i], parts.strides[i]};

/* Declares the `part` that holds `byte` of a row, and points `src` at its input. */
#define FIND_PART \
    global const uchar *src = src0; \
    Part part = {0, parts.offsets[0], parts.strides[0]}; \
    FOR_JOINED(CHOOSE_PART)

/* The row and the byte in it at which an item starts to move along the rows. */
INLINE uint2 locate_in_rows(const Parts *parts, const Moves *moves, uint item) {
    uint byte = take_digit(&item, parts->units) * parts->width;
    return (uint2)(item + skipped_before(moves, item), byte);
}
