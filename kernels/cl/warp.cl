/* A work-item makes one pixel of a warp, as `Sampler` does in core/src/picture/warp.rs. */

typedef struct {
    uint items, sides[2], is_nearest, repeats_edge;
    Divisor width, height;
} Warping;

/* In units of 1 / `unit`. Without an edge to repeat, both taps of a position that is far outside lie outside too. */
INLINE int fixed_point(float position, uint side, float unit, Warping warping) {
    float beyond = warping.repeats_edge ? 0.0f : 2.0f, held = fmin(fmax(position, -beyond), (float)(side - 1) + beyond);
    return (int)rint((warping.is_nearest ? rint(held) : held) * unit);
}

INLINE int blended(int4 taps, int right, int lower) {
    int above = taps.x * (256 - right) + taps.y * right, below = taps.z * (256 - right) + taps.w * right;
    return ((above >> 1) + ((((below - above) >> 1) * lower + 256) >> 9) + 64) >> 7;
}

KERNEL warp(global uchar *dst, PLANES, global const uchar *positions, global const uchar *count,
            global const uint *tables, Source source, Canvas canvas, Warping warping, Warps warps) {
    uint picture = item_number();
    if (picture >= warping.items) return;
    uint column = take_digit(&picture, warping.width), row = take_digit(&picture, warping.height);
    uint at = canvas.offset + picture * canvas.picture_stride + column * canvas.strides[0] + row * canvas.strides[1];
    float2 position = (float2)(as_float(QUIET_NAN));
    if (warps.kind == MAP) {
        uint pair = warps.offset + row * warps.strides[0] + column * warps.strides[1];
        uint x = word_at(positions, pair), y = word_at(positions, pair + warps.strides[2]);
        position = (float2)(as_float(x), as_float(y));
    } else if (is_in_use(count, warps.count, picture)) {
        position = through_matrix(positions, warps, picture, (float2)((float)column, (float)row));
    }

    int4 levels = fill_of(canvas);
    if (max(as_uint(position.x) & ~SIGN_BIT, as_uint(position.y) & ~SIGN_BIT) < INFINITE) {
        int x = fixed_point(position.x, warping.sides[0], 256.0f, warping), y = fixed_point(position.y, warping.sides[1], 512.0f, warping);
        int right = x & 255, lower = y & 511;
        /* Each has a byte for each channel. */
        int4 taps = (int4)(0);
        FOR_EACH(corner, 4) {
            uint across = (x >> 8) + (corner & 1), down = (y >> 9) + (corner >> 1);
            /* The load does not wait for a branch. */
            uint4 tap = distances(source, 0, min(across, warping.sides[0] - 1)) + distances(source, 1, min(down, warping.sides[1] - 1));
            int4 pixel = levels_at(first, second, third, source, origins(source, picture) + tap);
            if (across >= warping.sides[0] || down >= warping.sides[1]) pixel = fill_of(canvas);
            taps = (int4)(taps.y, taps.z, taps.w, pixel.x | pixel.y << 8 | pixel.z << 16);
        }
        int red = blended(taps & 255, right, lower), green = blended(taps >> 8 & 255, right, lower), blue = blended(taps >> 16, right, lower);
        levels = (int4)(red, green, blue, 0);
    }
    write_pixel(dst, tables, canvas, at, levels);
}
