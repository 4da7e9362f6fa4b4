/* Marks the rows that may pass a threshold, and fetches the listed ones. A launch takes up to three parts. */

typedef struct {
    uint outermost_stride, inner_axes;
    SegmentAxis inner[MAX_RANK - 1];
} Loops;

/* Each of `count` segments is a row. */
typedef struct {
    uint src, dst, size, count, skipped, len;
    Loops across, along;
} Rows;

INLINE uint offset_in(const Loops *loops, uint position) { RETURN_OFFSET(loops, position); }

/* An item reads blocks of up to `beside` neighbouring rows, or else of up to `onwards` elements of one, through a
 * chunk of the positions. Lines of `width` rows take `line` items, and `run` elements of a row are neighbours.
 * The last three are repeated for each element of a word. */
typedef struct {
    Rows rows;
    uint items, chunk, width, beside, onwards;
    Divisor units, line, run;
    uint flip, least, tops;
} Screening;

/* Sets the top bit of each element that reaches the bar. With that bit set first, none borrows from the next. */
INLINE uint4 reaching(uint4 block, const Screening *part) {
    uint4 bits = block ^ part->flip, by_rest = (bits | part->tops) - (part->least & ~part->tops);
    return (bits & by_rest) | (~part->least & (bits | by_rest));
}

INLINE uint4 first_bytes(uint count) {
    uint4 in_word = min(sub_sat((uint4)(count), 4 * QUAD), (uint4)(4));
    return ((uint4)(1) << 4 * in_word << 4 * in_word) - 1;
}

INLINE void screen_part(global uchar *marks, global const uchar *src, const Screening *part, uint item) {
    if (item >= part->items) return;
    const Rows *rows = &part->rows;
    uint line = take_digit(&item, part->units), place = take_digit(&line, part->line) * part->beside;
    uint row = line * part->width + place, count = min(part->width - place, part->beside);
    uint start = rows->src + offset_in(&rows->across, row), first = item * part->chunk;
    uint position = rows->skipped + first, end = position + min(rows->len - first, part->chunk);
    uint4 found = (uint4)(0);
    ROLLED while (position < end) {
        uint runs = position, len = min(min(end - position, part->onwards), part->run.value - take_digit(&runs, part->run));
        uint at = start + offset_in(&rows->along, position), bytes = len * count * rows->size;
        uint4 block = bytes == rows->size ? load_unit(src + at, bytes) : read_block(src, at, 0, bytes);
        found |= reaching(block, part) & (bytes == 16 ? (uint4)(~0u) : first_bytes(bytes));
        position += len;
    }
    found &= part->tops;
    if ((found.x | found.y | found.z | found.w) == 0) return;
    ROLLED for (uint i = 0; i < count; i++) {
        uint top = (i + 1) * rows->size - 1;
        if (count == 1 || (pick(found, top / 4) >> 8 * (top % 4) & 128)) marks[rows->dst + row + i] = 1;
    }
}

KERNEL screen(global uchar *marks, global const uchar *src0, global const uchar *src1, global const uchar *src2, Screening part0,
              Screening part1, Screening part2) {
    screen_part(marks, src0, &part0, item_number());
    screen_part(marks, src1, &part1, item_number() - part0.items);
    screen_part(marks, src2, &part2, item_number() - part0.items - part1.items);
}

/* A result that is larger than its element is an f32: of a half, or from the table that starts at word `table`. */
typedef struct {
    Rows rows;
    uint first, result_size, table;
} Picking;

/* The list starts at word `start`. An item takes one column of every `step`th row. */
typedef struct {
    uint start, len, step, row_stride;
    Divisor columns;
} Picks;

INLINE void pick_from(global uchar *dst, global const uint *list, global const uint *tables, global const uchar *src, const Picking *part,
                      const Picks *picks, uint first, uint end, uint column) {
    const Rows *rows = &part->rows;
    if (column >= rows->len) return;
    uint from = rows->src + offset_in(&rows->along, rows->skipped + column), to = rows->dst + column * part->result_size;
    ROLLED for (uint row = first; row < end; row += picks->step) {
        uint number = list[picks->start + row] - part->first;
        if (number >= rows->count) continue;
        uint4 unit = load_unit(src + (from + offset_in(&rows->across, number)), rows->size);
        if (part->result_size != rows->size) unit.x = rows->size == 1 ? tables[part->table + unit.x] : as_uint(widen_half(unit.x));
        store_unit(dst + (to + row * picks->row_stride), part->result_size, unit);
    }
}

KERNEL pick_rows(global uchar *dst, global const uint *list, global const uint *tables, global const uchar *src0, global const uchar *src1,
                 global const uchar *src2, global const uint *in_use, Picking part0, Picking part1, Picking part2, Picks picks,
                 Counting counting) {
    uint row = item_number(), column = take_digit(&row, picks.columns);
    uint end = counting.row == 0 ? picks.len : min(in_use[counting.offset], picks.len);
    if (row >= min(end, picks.step)) return;
    pick_from(dst, list, tables, src0, &part0, &picks, row, end, column);
    pick_from(dst, list, tables, src1, &part1, &picks, row, end, column);
    pick_from(dst, list, tables, src2, &part2, &picks, row, end, column);
}
