/* The filters of two taps a side. A work-group makes a band of rows in some neighbouring columns. Each
 * of its first work-items finds the taps of one row for all, and then each goes down its own column. */

#define MOST_ROWS 8

/* `columns` is the width, rounded up to whole groups. A picture has `bands` of `rows` each. */
typedef struct {
    uint first_picture, rows, width, height, is_nearest;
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
 * `Scale::pair` gives them in core. */
INLINE int4 pair_at(Placing span, uint at, bool is_nearest, bool is_across) {
    uint odd = 2 * at + 1, back = is_nearest ? 0 : span.to, dividend = odd * span.from - back, shift;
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
    return (int4)(span.first + clamp(tap + (near == 0), 0, last) * span.step,
                  span.first + clamp(tap + (far != 0), 0, last) * span.step, near, far);
}

/* Where the components of two taps lie along an axis, each with its weight last. Both weigh nothing
 * for a position in the margin. */
typedef struct {
    uint4 near, far;
} Pair;

INLINE Pair taps_at(Source source, Placing span, uint axis, uint position, bool is_nearest) {
    Pair pair = {(uint4)(0), (uint4)(0)};
    if (position - span.margin < span.to) {
        int4 found = pair_at(span, position - span.margin, is_nearest, axis == 0);
        pair.near = distances(source, axis, found.x) + (uint4)(0, 0, 0, found.z);
        pair.far = distances(source, axis, found.y) + (uint4)(0, 0, 0, found.w);
    }
    return pair;
}

/* The upper two taps, and then the lower two. */
INLINE int4 load_taps(global const uchar *plane, uint left, uint right, uint upper, uint lower) {
    return (int4)(plane[upper + left], plane[upper + right], plane[lower + left], plane[lower + right]);
}

INLINE int blend(int4 taps, int left, int right, int upper, int lower) {
    int above = (taps.x * left + taps.y * right) >> 4, below = (taps.z * left + taps.w * right) >> 4;
    return ((above * upper >> 16) + (below * lower >> 16) + 2) >> 2;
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
        Pair row = taps_at(source, down, 1, y + lane_number(), sampling.is_nearest);
        uppers[lane_number()] = row.near + origins(source, picture);
        lowers[lane_number()] = row.far + origins(source, picture);
    }
    Pair column = taps_at(source, across, 0, x, sampling.is_nearest);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= sampling.width) return;

    uint4 left = column.near, right = column.far;
    uint at = canvas.offset + picture * canvas.picture_stride + x * canvas.strides[0] + y * canvas.strides[1];
    ROLLED for (uint row = 0; row < rows; row++, at += canvas.strides[1]) {
        uint4 upper = uppers[row], lower = lowers[row];
        int4 levels = (int4)(canvas.fill);
        if ((left.w | right.w) && (upper.w | lower.w)) {
            Quad taps = decoded(source, load_taps(first, left.x, right.x, upper.x, lower.x),
                                load_taps(second, left.y, right.y, upper.y, lower.y),
                                load_taps(third, left.z, right.z, upper.z, lower.z));
            levels = (int4)(blend(taps.red, left.w, right.w, upper.w, lower.w),
                            blend(taps.green, left.w, right.w, upper.w, lower.w),
                            blend(taps.blue, left.w, right.w, upper.w, lower.w), 0);
        }
        write_pixel(dst, tables, canvas, at, levels);
    }
}
