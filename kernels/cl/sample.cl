/* The filters of two taps a side. A work-item makes some rows of one column of the output, so it
 * finds that column's taps once, and its neighbours read the same cache lines. */

/* A picture's rows are shared out in `bands` of `rows` each. */
typedef struct {
    uint items, rows, height, is_nearest;
    Divisor width, bands;
    Span spans[2];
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
 * `Scale::pair` gives them in core. `reciprocal` is that of twice the resized side. */
INLINE int4 pair_at(Span span, float reciprocal, uint at, bool is_nearest, bool is_across) {
    uint odd = 2 * at + 1, back = is_nearest ? 0 : span.to, dividend = odd * span.from - back, shift;
    /* Where the product is large, subtracting cancels few of its digits. */
    float product = (float)odd * (float)span.from;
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

KERNEL sample(global uchar *dst, PLANES, global const uchar *boxes, global const uchar *count,
              global const uint *tables, Source source, Canvas canvas, Sampling sampling, Regions regions) {
    uint picture = item_number();
    if (picture >= sampling.items) return;
    uint x = take_digit(&picture, sampling.width);
    uint y = take_digit(&picture, sampling.bands) * sampling.rows, end = min(y + sampling.rows, sampling.height);
    Span across = sampling.spans[0], down = sampling.spans[1];
    if (regions.are_given)
        place_box(boxes, count, regions, picture, sampling.width.value, sampling.height, &across, &down);
    /* A column of the margin has no row that is shown. */
    uint shown = x - across.margin < across.to ? down.to : 0;
    int4 columns = pair_at(across, 0.5f / (float)max(across.to, 1u), shown ? x - across.margin : 0, sampling.is_nearest, true);
    uint4 origin = origins(source, picture);
    uint4 left = origin + distances(source, 0, columns.x), right = origin + distances(source, 0, columns.y);
    float reciprocal = 0.5f / (float)max(down.to, 1u);
    uint at = canvas.offset + picture * canvas.picture_stride + x * canvas.strides[0] + y * canvas.strides[1];

    ROLLED for (; y < end; y++, at += canvas.strides[1]) {
        int4 levels = (int4)(canvas.fill);
        if (y - down.margin < shown) {
            int4 rows = pair_at(down, reciprocal, y - down.margin, sampling.is_nearest, false);
            uint4 upper = distances(source, 1, rows.x), lower = distances(source, 1, rows.y);
            int4 taps[4] = {
                load_components(first, second, third, upper + left), load_components(first, second, third, upper + right),
                load_components(first, second, third, lower + left), load_components(first, second, third, lower + right),
            };
            decode(source, taps, 4);
            int4 above = (taps[0] * columns.z + taps[1] * columns.w) >> 4;
            int4 below = (taps[2] * columns.z + taps[3] * columns.w) >> 4;
            levels = ((above * rows.z >> 16) + (below * rows.w >> 16) + 2) >> 2;
        }
        write_pixel(dst, tables, canvas, at, levels);
    }
}
