/* A work-item makes one shape of a drawing, as core/src/overlay/scene.rs does. One that is not drawn has empty bounds. */

#define FAR 32767.0f
#define UNKNOWN 0xfffdu

typedef struct {
    uint offset, stride, len;
} Names;

/* It clears `*is_drawn` if the point is too far, or has a NaN. */
INLINE int2 pixel_of(float x, float y, int *is_drawn) {
    bool is_near = max(as_uint(x) & ~SIGN_BIT, as_uint(y) & ~SIGN_BIT) <= as_uint(FAR);
    *is_drawn &= is_near;
    return is_near ? (int2)((int)rint(x), (int)rint(y)) : (int2)(0);
}

INLINE float cut_off(float x) { return x > FAR ? FAR : x < -FAR ? -FAR : x; }

INLINE uint glyph_of(global const uint *tables, uint glyphs, uint code) {
    uint low = 0, high = glyphs - 1;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (tables[GLYPHS + 5 * middle] < code) low = middle + 1;
        else high = middle;
    }
    return tables[GLYPHS + 5 * low] == code ? low : glyphs - 1;
}

/* The end of the names counts as that of a line. */
INLINE uint name_byte(global const uchar *names, Names it, uint at) { return at < it.len ? names[it.offset + at * it.stride] : '\n'; }

/* Returns how many there are. If it `writes` them, they are places among the glyphs. */
INLINE uint label_letters(global uint *letters, bool writes, global const uchar *names, Names it, global const uint *tables, uint glyphs,
                          uint category, float score) {
    uint at = 0, count = 0;
    for (uint line = 0; line < category && at < it.len; at++) line += name_byte(names, it, at) == '\n' ? 1 : 0;
    for (uint lead = name_byte(names, it, at); lead != '\n'; lead = name_byte(names, it, at)) {
        uint ones = clz(~(lead << 24)), code = ones == 1 || ones > 4 ? UNKNOWN : lead & 0x7f >> ones, more = 1;
        for (at++; more < min(ones, 4u) && name_byte(names, it, at) >> 6 == 2; more++, at++) code = code << 6 | (name_byte(names, it, at) & 0x3f);
        if (more < min(ones, 4u)) code = UNKNOWN;
        if (code == 0 || code == '\r' || code == 0xfeff) continue;
        bool is_cut = count == MOST_LETTERS - 5;
        if (writes) letters[is_cut ? count - 1 : count] = glyph_of(tables, glyphs, is_cut ? 0x2026 : code);
        if (is_cut) break;
        count++;
    }
    /* The glyphs start with ASCII, from the space. */
    if (count == 0) {
        for (uint rest = category; count == 0 || rest > 0; rest /= 10) count++;
        for (uint rest = category, i = count; writes && i > 0; rest /= 10, i--) letters[i - 1] = '0' - ' ' + rest % 10;
    }
    uint hundredths = (uint)rint(fmin(fmax(score * 100.0f, 0.0f), 999.0f));
    if (writes) {
        letters[count] = 0, letters[count + 1] = '0' - ' ' + hundredths / 100, letters[count + 2] = '.' - ' ';
        letters[count + 3] = '0' - ' ' + hundredths / 10 % 10, letters[count + 4] = '0' - ' ' + hundredths % 10;
    }
    return count + 5;
}

KERNEL make_shapes(global uint *scratch, global const uchar *rows, global const uchar *angles, global const uchar *points,
                   global const uchar *names, global const uchar *count, global const uint *tables,
                   Scene scene, Points in_rows, Points in_angles, Points in_points, Names in_names, Count counting) {
    uint object = item_number(), part = take_digit(&object, scene.parts), used = rows_in_use(count, counting, scene.objects);
    if (item_number() == 0) scratch[0] = used;
    if (object >= scene.objects) return;
    int thickness = 2 * (int)scene.scale;
    /* The box, or what lies around a turned one, and the ends of a stroke. */
    int2 low = (int2)(0), high = (int2)(0), from = (int2)(0), to = (int2)(0);
    int is_drawn = object < used && (part >= 6 || (scene.columns > 0 && (part < 4 || scene.has_labels)));
    uint category = is_drawn && scene.columns == 6 ? class_of(rows, in_rows, object) : object;
    float score = 0.0f;
    if (is_drawn && scene.columns > 0) {
        float x1 = number_of(rows, in_rows, object, 0, 0), y1 = number_of(rows, in_rows, object, 0, 1);
        float x2 = number_of(rows, in_rows, object, 0, 2), y2 = number_of(rows, in_rows, object, 0, 3);
        low = pixel_of(cut_off(x1), cut_off(y1), &is_drawn), high = pixel_of(cut_off(x2), cut_off(y2), &is_drawn);
        is_drawn &= low.x < high.x && low.y < high.y;
        if (scene.columns == 6) {
            score = number_of(rows, in_rows, object, 0, 4);
            is_drawn &= !is_nan(as_uint(score)) && !is_nan(as_uint(number_of(rows, in_rows, object, 0, 5)));
        }
        if (scene.is_turned) {
            uint angle = as_uint(number_of(angles, in_angles, object, 0, 0));
            float2 turn = (float2)(0.0f);
            ROLLED for (uint i = 0; i < 2 * get_work_dim(); i++) turn = (float2)(turn.y, as_float(transcendental(i == 0 ? COS : SIN, angle, 0)));
            ROLLED for (uint i = 0; i < 4 * get_work_dim(); i++) {
                float across = i == 1 || i == 2 ? x2 - x1 : -(x2 - x1), down = i >= 2 ? y2 - y1 : -(y2 - y1);
                float x = x1 + x2 + (across * turn.x - down * turn.y), y = y1 + y2 + (across * turn.y + down * turn.x);
                int2 corner = pixel_of(x * 0.5f, y * 0.5f, &is_drawn);
                low = i == 0 ? corner : min(low, corner), high = i == 0 ? corner : max(high, corner);
                if (i == part) from = corner;
                if (i == (part + 1) % 4) to = corner;
            }
        }
    }
    int4 form = (int4)((int)(category % HUES) << 8, 0, 0, 0);
    if (is_drawn && part >= 6) {
        uint ends = part - 6 < scene.limbs ? tables[LIMBS + part - 6] : (part - 6 - scene.limbs) * 0x10001;
        ROLLED for (uint i = 0; i < 2 * get_work_dim(); i++, ends >>= 16) {
            float x = number_of(points, in_points, object, ends & 0xffff, 0), y = number_of(points, in_points, object, ends & 0xffff, 1);
            from = to, to = pixel_of(x, y, &is_drawn);
            if (scene.has_visibility) is_drawn &= number_of(points, in_points, object, ends & 0xffff, 2) >= scene.visibility;
        }
    }
    if (part >= 6 + scene.limbs) {
        low = to - (int2)(thickness + 1), high = to + (int2)(thickness + 2), form.x = DOT | WHITE << 8;
    } else if (part >= 6 || (part < 4 && scene.is_turned)) {
        int2 way = to - from;
        bool is_steep = abs(way.y) > abs(way.x);
        int along = is_steep ? way.y : way.x, slope = (is_steep ? way.x : way.y) * (1 << SLOPE_BITS) / (along == 0 ? 1 : along);
        int run = thickness + ((thickness * (slope * slope >> SLOPE_BITS) * 27 + (1 << 19)) >> 20);
        form = (int4)(form.x | (is_steep ? STEEP_STROKE : FLAT_STROKE) | run << 16, is_steep ? from.y : from.x, is_steep ? from.x : from.y, slope);
        low = min(from, to) - (int2)(thickness / 2), high = max(from, to) + (int2)(thickness / 2);
    } else if (part < 4) {
        if (part == 0) high.y = min(high.y, low.y + thickness);
        if (part == 1) low.x = max(low.x, high.x - thickness);
        if (part == 2) low.y = max(low.y, high.y - thickness);
        if (part == 3) high.x = min(high.x, low.x + thickness);
    } else if (is_drawn) {
        is_drawn = low.x < (int)scene.sides[0] && low.y < (int)scene.sides[1] && min(high.x, high.y) > 0;
        uint first = scene.letters + object * MOST_LETTERS;
        int height = 8 * thickness, width = 4 * thickness * (int)label_letters(scratch + first, part == 5, names, in_names, tables, scene.glyphs, category, score);
        low = (int2)(max(min(low.x, (int)scene.sides[0] - width), 0), low.y >= height ? low.y - height : max(low.y, 0));
        high = low + (int2)(width, height);
        if (part == 5) form = (int4)(TEXT | INK << 8, (int)first, 0, 0);
    }
    global int4 *shape = (global int4 *)scratch + 1 + 2 * item_number();
    shape[0] = is_drawn ? (int4)(low.x, low.y, high.x, high.y) : (int4)(0);
    shape[1] = form;
}
