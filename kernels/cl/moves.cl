/* A work-item finds one unit of 1 to 16 bytes, and moves it and those like it further along one level.
 * Finding the first may then take long, as each of the others costs only a load and a store. */

typedef struct {
    uint level, extent;
    uint log_step, times; /* a work-item's moves lie so many positions apart, and it makes up to so many */
    uint dst, src[4];     /* from one position to the next */
} Moves;

/* The nest counts only the positions at which work-items start. So many others come before this one. */
INLINE uint skipped_before(const Moves *moves, uint start) {
    return (start >> moves->log_step << moves->log_step) * (moves->times - 1);
}

/* How many of a work-item's moves fall in the next `positions`. */
INLINE uint moves_within(const Moves *moves, uint positions) {
    return positions == 0 ? 0 : min(((positions - 1) >> moves->log_step) + 1, moves->times);
}

/* Takes `*place`, which watches the moves' level second, to the item's first move. Returns their count. */
INLINE uint start_moves(const Moves *moves, Place *place) {
    uint skipped = skipped_before(moves, place->watched.y);
    place->dst += skipped * moves->dst;
    place->src += skipped * four(moves->src);
    return moves_within(moves, sub_sat(moves->extent, place->watched.y + skipped));
}

/* So many loads wait for memory together. */
#define BATCH(width) (IF_ROOMY((width) == 1 ? 16 : (width) <= 4 ? 8 : (width) == 8 ? 4 : 2, (width) == 16 ? 1 : 2))

#define MOVE_BATCHES(size, type, FROM, CHANGE) ROLLED for (; unmoved >= size; unmoved -= size) { \
        type units[size]; \
        UNROLL for (int i = 0; i < size; i++) units[i] = *(FROM const type *)(read + (ptrdiff_t)i * read_step); \
        UNROLL for (int i = 0; i < size; i++) *(global type *)(written + (ptrdiff_t)i * write_step) = CHANGE(units[i]); \
        read += (ptrdiff_t)size * read_step; \
        written += (ptrdiff_t)size * write_step; \
    }

/* Moves `count` units from the address space `FROM`, each by way of `CHANGE`. */
#define MOVE_UNITS(type, to, to_step, FROM, from, from_step, count, CHANGE) { \
        global uchar *written = to; \
        FROM const uchar *read = from; \
        int unmoved = count, write_step = to_step, read_step = from_step; \
        MOVE_BATCHES(BATCH(sizeof(type)), type, FROM, CHANGE) \
        if (BATCH(sizeof(type)) > 4) MOVE_BATCHES(4, type, FROM, CHANGE) \
        MOVE_BATCHES(1, type, FROM, CHANGE) \
    }

/* `DO(type)` for the type of `width` bytes. */
#define BY_WIDTH(width, DO) \
    if (width == 1) DO(uchar) else if (width == 2) DO(ushort) else if (width == 4) DO(uint) \
    else if (width == 8) DO(uint2) else DO(uint4)

INLINE void move_units(global uchar *to, uint to_step, global const uchar *from, uint from_step, uint count, uint width) {
#define MOVE(type) MOVE_UNITS(type, to, to_step, global, from, from_step, count, )
    BY_WIDTH(width, MOVE)
}
