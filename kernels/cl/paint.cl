/* Puts a mask and shapes on a frame. Each square of four pixels belongs to one work-item, which has its chroma too. */

/* The side of the tile that a group paints. */
#define TILE 64

/* Strides go down, across and through a sample's bytes. A frame without chroma has a `size` of 0 there. */
typedef struct {
    uint offset, strides[3], size;
} Plane;

/* `width` counts the squares or the tiles in a row. The mask's strides go down and across. */
typedef struct {
    uint items, mask_offset, mask_strides[2], mask_size;
    Divisor width;
    Plane first, chroma;
} Painting;

INLINE void put_sample(global uchar *dst, Plane it, uint x, uint y, uint colour, bool blends) {
    uint at = it.offset + y * it.strides[0] + x * it.strides[1];
    for (uint byte = 0; byte < it.size; byte++, at += it.strides[2]) {
        uint level = colour >> 8 * byte & 255;
        dst[at] = (uchar)(blends ? (dst[at] + level + 1) / 2 : level);
    }
}

KERNEL blend(global uchar *dst, global const uchar *mask, global const uchar *rows, global const uchar *count, global const uint *tables,
             Scene scene, Painting it, Points in_rows, Count counting) {
    uint row = item_number();
    if (row >= it.items) return;
    uint column = take_digit(&row, it.width), used = scene.columns == 6 ? rows_in_use(count, counting, scene.objects) : 0;
    ROLLED for (uint corner = 0; corner < 4 * get_work_dim(); corner++) {
        uint x = 2 * column + corner % 2, y = 2 * row + corner / 2, at = it.mask_offset + y * it.mask_strides[0] + x * it.mask_strides[1];
        uint value = x >= scene.sides[0] || y >= scene.sides[1] ? 0 : it.mask_size == 2 ? *(global const ushort *)(mask + at) : mask[at];
        if (value == 0) continue;
        uint colour = tables[(value <= used ? class_of(rows, in_rows, value - 1) : value - 1) % HUES];
        put_sample(dst, it.first, x, y, colour, true);
        if (corner == 0) put_sample(dst, it.chroma, column, row, colour >> 8, true);
    }
}

/* For a pixel within its bounds. `inverse` is 2^16 over the scale, rounded up. */
INLINE bool covers(int4 bounds, int4 form, int x, int y, global const uint *scratch, global const uint *tables, uint inverse) {
    int kind = form.x & 255, run = form.x >> 16, across = x - bounds.x, down = y - bounds.y, radius = (bounds.z - bounds.x) / 2;
    if (kind == BLOCK) return true;
    if (kind == DOT) return (across - radius) * (across - radius) + (down - radius) * (down - radius) <= radius * (radius + 1);
    if (kind == TEXT) {
        uint column = (uint)across * inverse >> 16, row = (uint)down * inverse >> 16;
        return (tables[GLYPHS + 5 * scratch[form.y + column / 8] + 1 + row / 4] >> (8 * (row % 4) + 7 - column % 8) & 1) != 0;
    }
    int rise = (((kind == STEEP_STROKE ? y : x) - form.y) * form.w + (1 << (SLOPE_BITS - 1))) >> SLOPE_BITS;
    return (uint)((kind == STEEP_STROKE ? x : y) - (form.z + rise - run / 2)) < (uint)run;
}

KERNEL paint(global uchar *dst, global const uint *scratch, global const uint *tables, Scene scene, Painting it) {
    local uint chosen[CHOSEN_WORDS];
    global const int4 *shapes = (global const int4 *)scratch + 1;
    uint row = group_number(), column = take_digit(&row, it.width), count = scratch[0] * scene.parts.value;
    int left = (int)column * TILE, top = (int)row * TILE, right = min(left + TILE, (int)scene.sides[0]), bottom = min(top + TILE, (int)scene.sides[1]);
    uint inverse = (0xffff + scene.scale) / scene.scale;
    for (uint first = 0; first < count; first += lane_count()) {
        int4 own = first + lane_number() < count ? shapes[2 * (first + lane_number())] : (int4)(0);
        choose(chosen, max(own.x, left) < min(own.z, right) && max(own.y, top) < min(own.w, bottom));
        for (uint lane = next_chosen(chosen, 0); lane < MAX_GROUP; lane = next_chosen(chosen, lane + 1)) {
            int4 bounds = shapes[2 * (first + lane)], form = shapes[2 * (first + lane) + 1];
            uint colour = tables[form.x >> 8 & 255];
            for (uint square = lane_number(); square < TILE * TILE / 4; square += lane_count()) {
                int start = left + 2 * (int)(square % (TILE / 2)), upper = top + 2 * (int)(square / (TILE / 2));
                bool is_touched = false;
                for (int y = max(upper, bounds.y); y < min(upper + 2, min(bounds.w, bottom)); y++) {
                    for (int x = max(start, bounds.x); x < min(start + 2, min(bounds.z, right)); x++) {
                        if (!covers(bounds, form, x, y, scratch, tables, inverse)) continue;
                        put_sample(dst, it.first, x, y, colour, false);
                        is_touched = true;
                    }
                }
                if (is_touched && (form.x & 255) != TEXT) put_sample(dst, it.chroma, start / 2, upper / 2, colour >> 8, false);
            }
        }
    }
}
