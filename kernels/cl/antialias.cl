/* The filters of many taps, in two launches: across into the scratch buffer, a word for each pixel,
 * and then down into the output. */

/* One axis. For each of its `shown` positions from `start`, the tables hold the first tap, the
 * count of taps and the weights. They lie `shown` words apart from word `table`, so that neighbouring
 * work-items read neighbouring words. */
typedef struct {
    uint start, shown, table, first, step;
} Taps;

/* A launch has `width` by `height` work-items for each picture. The scratch buffer holds `lines` of
 * each, and the taps down count from the first of those. */
typedef struct {
    uint items, lines;
    Divisor width, height;
    Taps across, down;
} Filtering;

INLINE int4 levels_of(int4 sums) { return saturated((sums + (1 << 21)) >> 22); }

KERNEL filter_across(global uint *scratch, PLANES, global const uint *tables, Source source, Filtering filtering) {
    uint picture = item_number();
    if (picture >= filtering.items) return;
    Taps taps = filtering.across;
    uint entry = taps.table + take_digit(&picture, filtering.width);
    uint line = filtering.down.first + take_digit(&picture, filtering.height) * filtering.down.step;
    uint4 origin = origins(source, picture) + distances(source, 1, line);
    uint position = taps.first + tables[entry] * taps.step;
    int4 sums = (int4)(0);
    entry += taps.shown;
    ROLLED for (uint left = tables[entry]; left > 0; left--, position += taps.step) {
        sums += levels_at(first, second, third, source, origin + distances(source, 0, position)) * (int)tables[entry += taps.shown];
    }
    scratch[item_number()] = join_elements(as_uint4(levels_of(sums)), 1).x;
}

KERNEL filter_down(global uchar *dst, global const uint *scratch, global const uint *tables, Canvas canvas,
                   Filtering filtering) {
    uint picture = item_number();
    if (picture >= filtering.items) return;
    uint x = take_digit(&picture, filtering.width), y = take_digit(&picture, filtering.height);
    Taps taps = filtering.down;
    uint column = x - filtering.across.start, row = y - taps.start, pitch = filtering.across.shown;
    int4 levels = fill_of(canvas);
    if (column < pitch && row < taps.shown) {
        uint entry = taps.table + row, at = (picture * filtering.lines + tables[entry]) * pitch + column;
        int4 sums = (int4)(0);
        entry += taps.shown;
        ROLLED for (uint left = tables[entry]; left > 0; left--, at += pitch)
            sums += as_int4(split_elements((uint4)(scratch[at]), 1)) * (int)tables[entry += taps.shown];
        levels = levels_of(sums);
    }
    uint at = canvas.offset + picture * canvas.picture_stride + x * canvas.strides[0] + y * canvas.strides[1];
    write_pixel(dst, tables, canvas, at, levels);
}
