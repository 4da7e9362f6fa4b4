/* The filters of two taps a side. A work-group makes a band of rows in some neighbouring columns. Each
 * of its first work-items finds the taps of one row for all, and then each goes down its own column. */

#define MOST_ROWS 8

/* `columns` is the width, rounded up to whole groups. A picture has `bands` of `rows` each. */
typedef struct {
    uint first_picture, rows, width, height, is_nearest, is_fast, resizes_planes;
    Divisor columns, bands;
    Placing spans[2];
} Sampling;

/* The quotient of `dividend` and `divisor`, times the 2^`*shift` that gives it 26 to 28 bits. Its
 * lowest bit is set if any was dropped, so that converting it rounds as the exact quotient would.
 *
 * `dividend` has wrapped at 2^32, and `estimate` is the quotient to within 2^-20 of itself. The
 * remainder is then small enough to be right. */
INLINE uint scaled_quotient(uint dividend, uint divisor, float estimate, float reciprocal, uint *shift) {
    *shift = 152 - (as_uint(estimate) >> 23);
    uint quotient = ((as_uint(estimate) & 0x7fffffu) | 0x800000u) << 2;
    int rest = (*shift < 32 ? dividend << *shift : 0) - quotient * divisor;
    /* Adding 1.5 * 2^23 rounds to a whole number, which is then in the lowest bits. */
    int more = as_int((float)rest * reciprocal + 0x1.8p23f) - as_int(0x1.8p23f);
    rest -= more * divisor;
    *shift += 1;
    return (quotient + more - (rest < 0)) << 1 | (rest != 0);
}

INLINE int weight_of(float share) { return as_int(share * 2048.0f + 0x1p23f) - as_int(0x1p23f); }

/* The frame's positions of the two taps for resized position `at`, and their weights, as
 * `Sample::pair` gives them in core. `halved` is 1 for the chroma that two positions share. */
INLINE int4 pair_at(Placing span, uint at, uint halved, const Sampling *sampling, bool is_across) {
    bool is_nearest = sampling->is_nearest;
    uint odd = 2 * (at >> halved) + 1, back = is_nearest ? 0 : span.to, dividend = odd * span.from - back, shift;
    /* Where the product is large, subtracting cancels few of its digits. */
    float product = (float)odd * (float)span.from, reciprocal = 0.5f / (float)span.to;
    bool is_small = product < 0x1p30f, is_negative = is_small && (int)dividend < 0;
    if (is_negative) dividend = -dividend;
    float estimate = (is_small ? (float)dividend : product - (float)back) * reciprocal;
    uint scaled = scaled_quotient(dividend, 2 * span.to, estimate, reciprocal, &shift);
    float place = estimate == 0.0f ? 0.0f : as_float(as_uint((float)scaled) - (shift << 23));
    int tap = is_negative ? -1 : (int)place, last = span.from - 1;
    float fraction = (is_negative ? -place : place) - (float)tap;
    if (is_nearest) tap = shift < 32 ? scaled >> shift : 0;
    if (is_nearest || (is_across && (tap < 0 || tap >= last))) fraction = 0.0f;
    int near = weight_of(1.0f - fraction), far = weight_of(fraction);
    int unit = is_across ? 16 : 8;
    if (sampling->is_fast) far = (far + unit / 2) & -unit, near = 2048 - far;
    return (int4)(span.first + min(max(tap + (near == 0), 0) << halved, last) * span.step,
                  span.first + min(max(tap + (far != 0), 0) << halved, last) * span.step, near, far);
}

/* Where the components of two taps lie along an axis, each with its weights last: in the low half that of
 * the first component, and in the high half that of the others. Both weigh nothing for a position in the margin.
 * Above the twelve bits of a weight is any place within a stride. */
typedef struct {
    uint4 near, far;
} Pair;

INLINE Pair taps_at(Source source, Placing span, uint axis, uint position, const Sampling *sampling) {
    Pair pair = {(uint4)(0), (uint4)(0)};
    uint kinds = position - span.margin >= span.to ? 0 : 1 + (sampling->resizes_planes & (source.components[1].shifts[axis] != 0));
    ROLLED for (uint halved = 0; halved < kinds; halved++) {
        int4 found = pair_at(span, position - span.margin, halved, sampling, axis == 0);
        uint4 near = distances(source, axis, found.x), far = distances(source, axis, found.y);
        near.w = near.w << 12 | found.z | found.z << 16, far.w = far.w << 12 | found.w | found.w << 16;
        pair.near = (uint4)(halved ? pair.near.x : near.x, near.y, near.z, halved ? (pair.near.w & 0xffff) | (near.w & ~0xffff) : near.w);
        pair.far = (uint4)(halved ? pair.far.x : far.x, far.y, far.z, halved ? (pair.far.w & 0xffff) | (far.w & ~0xffff) : far.w);
    }
    return pair;
}

/* The upper two taps, and then the lower two. */
INLINE int4 load_taps(global const uchar *plane, Source source, uint number, uint4 sides, uint4 weights) {
    uint4 at = sides.xyxy + sides.zzww, places = weights >> (number == 0 ? 12 : 28) & 15, within = places.xyxy + places.zzww;
    int a = sample_at(plane, source, number, at.x, within.x), b = sample_at(plane, source, number, at.y, within.y);
    int c = sample_at(plane, source, number, at.z, within.z), d = sample_at(plane, source, number, at.w, within.w);
    return (int4)(a, b, c, d);
}

/* `weights` are left, right, upper and lower. */
INLINE int blend(int4 taps, int4 weights, bool is_fast) {
    int above = ((taps.x * weights.x + taps.y * weights.y) >> 4) * weights.z;
    int below = ((taps.z * weights.x + taps.w * weights.y) >> 4) * weights.w;
    return is_fast ? (above + below + (129 << 10)) >> 18 : ((above >> 16) + (below >> 16) + 2) >> 2;
}

/* From Y, U and V, as `Yuv::to_rgb_fast` in core. */
INLINE int4 converted_fast(Source source, int4 yuv) {
    int y = (max(yuv.x - (int)source.black, 0) * (((int)source.factors[0] + 32) >> 6) + 128) >> 8;
    int4 factors = (as_int4((uint4)(source.factors[1], source.factors[2], source.factors[3], source.factors[4])) + 64) >> 7;
    int4 shares = (((int4)(yuv.z, yuv.y, yuv.z, yuv.y) - 128) * factors + 64) >> 7;
    return saturated(((int4)(shares.x, shares.y + shares.z, shares.w, 0) + y + 32) >> 6);
}

KERNEL sample(global uchar *dst, PLANES, global const uchar *boxes, global const uchar *count,
              global const uint *tables, Source source, Canvas canvas, Sampling sampling, Regions regions) {
    local uint4 uppers[MOST_ROWS], lowers[MOST_ROWS];
    uint picture = item_number(), x = take_digit(&picture, sampling.columns);
    uint y = take_digit(&picture, sampling.bands) * sampling.rows, rows = min(sampling.rows, sampling.height - y);
    picture += sampling.first_picture;
    Placing across = sampling.spans[0], down = sampling.spans[1];
    if (regions.are_given) place_box(boxes, count, regions, picture, sampling.width, sampling.height, &across, &down);
    if (lane_number() < rows) {
        Pair row = taps_at(source, down, 1, y + lane_number(), &sampling);
        uppers[lane_number()] = row.near + origins(source, picture);
        lowers[lane_number()] = row.far + origins(source, picture);
    }
    Pair column = taps_at(source, across, 0, x, &sampling);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= sampling.width) return;

    uint4 left = column.near, right = column.far;
    uint at = canvas.offset + picture * canvas.picture_stride + x * canvas.strides[0] + y * canvas.strides[1];
    ROLLED for (uint row = 0; row < rows; row++, at += canvas.strides[1]) {
        uint4 upper = uppers[row], lower = lowers[row];
        int4 levels = fill_of(canvas);
        if ((left.w | right.w) && (upper.w | lower.w)) {
            uint4 all = (uint4)(left.w, right.w, upper.w, lower.w);
            Quad taps = {load_taps(first, source, 0, (uint4)(left.x, right.x, upper.x, lower.x), all),
                         load_taps(second, source, 1, (uint4)(left.y, right.y, upper.y, lower.y), all),
                         load_taps(third, source, 2, (uint4)(left.z, right.z, upper.z, lower.z), all)};
            int4 weights = as_int4(all);
#ifdef DEEP
            weights &= 0x0fff0fff;
#endif
            if (!sampling.resizes_planes) taps = decoded(source, taps.red, taps.green, taps.blue);
            levels = (int4)(blend(taps.red, weights & 0xffff, sampling.is_fast), blend(taps.green, weights >> 16, sampling.is_fast),
                            blend(taps.blue, weights >> 16, sampling.is_fast), 0);
            if (sampling.resizes_planes && source.coding == YUV) levels = converted_fast(source, levels);
        }
        write_pixel(dst, tables, canvas, at, levels);
    }
}
