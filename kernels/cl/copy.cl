/* Strided copies from up to four sources, each of which supplies a stretch of one level. */

#define SOURCES global const uchar *src0, global const uchar *src1, global const uchar *src2, global const uchar *src3

typedef struct {
    uint level;
    uint firsts[4]; /* the position on that level from which each source is read */
    uint tables[4]; /* where each source's requantisation table lies */
} Shares;

/* The value that belongs to the source at `position`. */
#define OF_SOURCE(shares, position, a, b, c, d) \
    ((position) >= (shares)->firsts[2] ? ((position) >= (shares)->firsts[3] ? (d) : (c)) \
                                       : ((position) >= (shares)->firsts[1] ? (b) : (a)))

INLINE uint of_source(const Shares *shares, uint position, uint4 values) {
    return OF_SOURCE(shares, position, values.x, values.y, values.z, values.w);
}

/* ---- Any layout, in the widest unit that divides all its offsets ---- */

INLINE void copy_units(global uchar *dst, SOURCES, const Nest *nest, const Shares *shares,
                       const Moves *moves, uint width, bool requantize, global const uchar *tables) {
    if (item_number() >= nest->items) return;
    Place place = locate_watching(nest, item_number(), shares->level, moves->level);
    uint share = place.watched.x, count = start_moves(moves, &place);
    global const uchar *src = OF_SOURCE(shares, share, src0, src1, src2, src3);
    src += of_source(shares, share, place.src) + place.along * width;
    dst += place.dst + place.along * width;
    uint dst_step = moves->dst << moves->log_step, src_step = of_source(shares, share, four(moves->src)) << moves->log_step;
    tables += requantize ? of_source(shares, share, four(shares->tables)) : 0;
#define REQUANTIZED(byte) tables[byte]
    if (requantize) MOVE_UNITS(uchar, dst, dst_step, global, src, src_step, count, REQUANTIZED)
    else move_units(dst, dst_step, src, src_step, count, width);
}

#define UNITS_KERNEL(name, width) \
    KERNEL name(global uchar *dst, SOURCES, Nest nest, Shares shares, Moves moves) { \
        copy_units(dst, src0, src1, src2, src3, &nest, &shares, &moves, width, false, src0); \
    }

UNITS_KERNEL(units1, 1)
UNITS_KERNEL(units2, 2)
UNITS_KERNEL(units4, 4)
UNITS_KERNEL(units8, 8)
UNITS_KERNEL(units16, 16)

KERNEL requantize_units(global uchar *dst, SOURCES, global const uchar *tables, Nest nest, Shares shares, Moves moves) {
    copy_units(dst, src0, src1, src2, src3, &nest, &shares, &moves, 1, true, tables);
}

/* ---- Long rows that do not line up ---- */

/* Each source's part of a row. */
typedef struct {
    uint first_items[4], starts[4], lengths[4];
} Stretches;

INLINE uint look_up(global const uchar *table, uint bytes) {
    return (uint)table[bytes & 255] | (uint)table[bytes >> 8 & 255] << 8
         | (uint)table[bytes >> 16 & 255] << 16 | (uint)table[bytes >> 24] << 24;
}

INLINE void copy_rows(global uchar *dst, SOURCES, const Nest *nest, const Shares *shares, const Repeat *repeat,
                      const Stretches *stretches, bool requantize, global const uchar *tables) {
    if (item_number() >= nest->items) return;
    Place place = locate_watching(nest, item_number(), shares->level, repeat->level);
    uint share = place.watched.x;
    uint to = place.dst + of_source(shares, share, four(stretches->starts));
    uint number = place.along - of_source(shares, share, four(stretches->first_items));
    Span span = cut(number, 16, to & 15, of_source(shares, share, four(stretches->lengths)));
    if (span.hi == 0) return;

    global const uchar *src = OF_SOURCE(shares, share, src0, src1, src2, src3);
    uint from = of_source(shares, share, place.src) + span.offset;
    uint left = positions_left(repeat, place);
    uint4 blocks[LINE_REPEATS];
    read_repeated(blocks, src, from, span.lo, span.hi, of_source(shares, share, four(repeat->src)), repeat, left);
    FOR_EACH(i, LINE_REPEATS) {
        if (!is_repeated(repeat, left, i)) break;
        uint4 block = take_first(blocks, LINE_REPEATS);
        if (requantize) {
            global const uchar *table = tables + of_source(shares, share, four(shares->tables));
            FOR_EACH(j, 4) block = (uint4)(block.y, block.z, block.w, look_up(table, block.x));
        }
        write_block(dst, to + span.offset + i * repeat->dst, block, span.lo, span.hi);
    }
}

KERNEL rows(global uchar *dst, SOURCES, Nest nest, Shares shares, Repeat repeat, Stretches stretches) {
    copy_rows(dst, src0, src1, src2, src3, &nest, &shares, &repeat, &stretches, false, src0);
}

KERNEL requantize_rows(global uchar *dst, SOURCES, global const uchar *tables, Nest nest,
                       Shares shares, Repeat repeat, Stretches stretches) {
    copy_rows(dst, src0, src1, src2, src3, &nest, &shares, &repeat, &stretches, true, tables);
}
