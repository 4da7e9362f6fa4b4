/* Keeps each box that overlaps no better one too much.
 *
 * Each segment has a sorted list of candidates from cl/ranks.cl, taken a stretch at a time. One group settles
 * a few stretches, and lists what it keeps in place of the first keys. The next launch strikes out the later
 * candidates that those suppress. */

#define STRETCH 1024
#define LARGEST_SHARE 2.0f
#define STRUCK 0x80000000u /* in a candidate's position */

/* The boxes. Elements of one byte are quantised, and those of two are halves. Each box has so many `labels`: neighbouring
 * positions, one for each class. */
typedef struct {
    uint offsets[4], stride, batch_stride, is_centred, is_unordered;
    uint size, is_signed;
    float scale, zero_point;
    Divisor labels;
} BoxTable;

/* Offsets count words of the scratch buffer. Each segment's state is how many boxes it has kept, how many before
 * the latest launch, and how many it has looked at. `classes` has one for each box, unless it is NOWHERE.
 * Boxes are rivals if their classes agree in `class_bits`. */
typedef struct {
    uint candidates, held, states, classes, class_bits;
    uint first, end, most_kept, iou, is_joined;
    Divisor segments_per_picture;
} Suppressing;

enum { KEPT, KEPT_BEFORE, LOOKED_AT, STATE };

INLINE float real_at(global const uchar *src, BoxTable table, uint at) {
    uint bits = load_unit(src + at, table.size).x;
    if (table.size == 1) return ((float)(table.is_signed ? (int)(char)bits : (int)bits) - table.zero_point) * table.scale;
    return table.size == 2 ? widen_half(bits) : as_float(bits);
}

INLINE float4 corners_of(global const uchar *src, BoxTable table, uint picture, uint number) {
    take_digit(&number, table.labels);
    uint4 at = four(table.offsets) + (picture * table.batch_stride + number * table.stride);
    float4 given = (float4)(real_at(src, table, at.x), real_at(src, table, at.y), real_at(src, table, at.z), real_at(src, table, at.w));
    return table.is_centred ? given.xyxy + given.zwzw * (float4)(-0.5f, -0.5f, 0.5f, 0.5f) : given;
}

/* Low ends first, unless a size is negative. A NaN stays, and so makes the area one. */
INLINE float4 sides_of(global const uchar *src, BoxTable table, uint picture, uint number) {
    float4 corners = corners_of(src, table, picture, number);
    return table.is_unordered ? select(corners.zwxy, corners, corners.xyxy < corners.zwzw) : corners;
}

INLINE bool overlap_too_much(float4 a, float4 b, Suppressing suppressing) {
    float2 shared = fmin(a.zw, b.zw) - fmax(a.xy, b.xy);
    if (!(shared.x > 0.0f && shared.y > 0.0f)) return false;
    float area = shared.x * shared.y, one = (a.z - a.x) * (a.w - a.y), other = (b.z - b.x) * (b.w - b.y);
    float whole = !suppressing.is_joined ? one + other - area : one < other || one != one ? one : other;
    /* The exact division is long. A product decides, unless it is close or far from the ordinary floats. */
    float most = as_float(suppressing.iou) * whole;
    if (as_float(suppressing.iou) > 1e-6f && most > 1e-30f && fabs(area - most) > most * 1e-6f) return area > most;
    /* As bits, a negative number or a NaN is above infinity. */
    uint iou = divide_floats(as_uint(area), as_uint(whole));
    return iou > suppressing.iou && iou <= INFINITE;
}

INLINE uint class_of(global const uint *scratch, BoxTable table, Suppressing suppressing, uint position) {
    return suppressing.classes != NOWHERE ? scratch[suppressing.classes + position] : take_digit(&position, table.labels);
}

INLINE uint group_of(global const uint *scratch, BoxTable table, Suppressing suppressing, uint position) {
    return class_of(scratch, table, suppressing, position) & suppressing.class_bits;
}

INLINE global uint *kept_at(global uint *scratch, Suppressing suppressing, uint segment, uint place) {
    return scratch + (suppressing.candidates + 2 * (segment * suppressing.held + place));
}

INLINE global uint *position_at(global uint *scratch, Suppressing suppressing, uint segment, uint place) {
    return kept_at(scratch, suppressing, segment, place) + 1;
}

/* The place of the first kept box from `place` on that suppresses one of this group, or else `end`. Boxes are read from
 * local memory at each use, since a Mali has too few registers. */
INLINE uint first_rival(global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, uint segment,
                        uint picture, uint group, local const float4 *sides, uint place, uint end) {
    ROLLED for (; place < end; place++) {
        uint kept = *kept_at(scratch, suppressing, segment, place);
        if (group_of(scratch, table, suppressing, kept) != group) continue;
        if (overlap_too_much(sides_of(src, table, picture, kept), *sides, suppressing)) break;
    }
    return place;
}

/* One group for each segment. Unless its offset is NOWHERE, `left_out` is set to minus the number looked at, for `write_detections` to add to. */
KERNEL keep_boxes(global uint *scratch, global uchar *left_out, global const uchar *src, BoxTable table, Suppressing suppressing,
                  Counters counters) {
    local float4 boxes[STRETCH];
    local uint classes[STRETCH], positions[STRETCH];
    /* A bit for each candidate, from the top of a word, so that `clz` skips those that are struck out. */
    local uint struck[STRETCH / 32];
    uint segment = group_number(), picture = segment;
    take_digit(&picture, suppressing.segments_per_picture);
    global uint *state = scratch + (suppressing.states + STATE * segment);
    uint before = suppressing.first != 0 ? state[KEPT] : 0, looked_at = suppressing.first != 0 ? state[LOOKED_AT] : 0, kept = before;
    ROLLED for (uint first = suppressing.first; first < suppressing.end && looked_at == first; first += STRETCH) {
        uint count = min(suppressing.end - first, (uint)STRETCH), next = 0;
        ROLLED for (uint i = lane_number(); i < STRETCH / 32; i += lane_count()) struck[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        ROLLED for (uint i = lane_number(); i < count; i += lane_count()) {
            uint position = *position_at(scratch, suppressing, segment, first + i);
            uint class = position < STRUCK ? group_of(scratch, table, suppressing, position) : position == NOWHERE ? NOWHERE : STRUCK;
            positions[i] = position;
            if (position < STRUCK) boxes[i] = sides_of(src, table, picture, position);
            if (class < STRUCK && suppressing.iou != ONE
                && first_rival(scratch, src, table, suppressing, segment, picture, class, boxes + i, before, kept) < kept) {
                class = STRUCK;
            }
            if (class == STRUCK) atomic_or(&struck[i / 32], 0x80000000u >> i % 32);
            classes[i] = class;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        ROLLED for (;;) {
            barrier(CLK_LOCAL_MEM_FENCE);
            ROLLED for (uint gap = kept != suppressing.most_kept; gap != 0 && next < count; next += gap) {
                gap = min(clz(~struck[next / 32] << next % 32), 32 - next % 32);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (kept == suppressing.most_kept || next == count || classes[next] == NOWHERE) break;
            uint class = classes[next];
            ROLLED for (uint i = next + 1 + lane_number(); i < count && classes[i] != NOWHERE && suppressing.iou != ONE; i += lane_count()) {
                if (classes[i] == class && overlap_too_much(boxes[next], boxes[i], suppressing)) {
                    classes[i] = STRUCK;
                    atomic_or(&struck[i / 32], 0x80000000u >> i % 32);
                }
            }
            if (lane_number() == 0) *kept_at(scratch, suppressing, segment, kept) = positions[next];
            kept++;
            next++;
        }
        looked_at += next;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (lane_number() != 0) return;
    state[KEPT] = kept;
    state[KEPT_BEFORE] = before;
    state[LOOKED_AT] = looked_at;
    if (counters.left_out != NOWHERE) *(global uint *)(left_out + counters.left_out) = -looked_at;
}

/* One work-item for each of a segment's `later` candidates, which start at `first`. */
KERNEL strike_boxes(global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, Divisor later, uint items) {
    local float4 boxes[MAX_GROUP];
    local uint words[MAX_GROUP]; /* where each position lies, which saves registers too */
    uint segment = item_number();
    if (segment >= items) return;
    uint place = suppressing.first + take_digit(&segment, later), picture = segment;
    take_digit(&picture, suppressing.segments_per_picture);
    global const uint *state = scratch + (suppressing.states + STATE * segment);
    global uint *position = position_at(scratch, suppressing, segment, place);
    if (*position >= STRUCK || state[KEPT] == suppressing.most_kept) return;
    uint group = group_of(scratch, table, suppressing, *position), end = state[KEPT];
    words[lane_number()] = (uint)(position - scratch);
    boxes[lane_number()] = sides_of(src, table, picture, *position);
    if (first_rival(scratch, src, table, suppressing, segment, picture, group, boxes + lane_number(), state[KEPT_BEFORE], end) < end) {
        scratch[words[lane_number()]] |= STRUCK;
    }
}

/* From word `starts`, each segment has its first row, and the total follows. Each may keep `share` boxes. */
typedef struct {
    uint starts, segments;
    Divisor share;
} Listing;

/* One work-item for each row. Those from a segment's share that it did not fill mark the unused rows. */
KERNEL write_selected(global uchar *dst, global uchar *count, global uint *scratch, Suppressing suppressing, List list, Counters counters,
                      Listing listing) {
    uint row = item_number(), segment = row, place = take_digit(&segment, listing.share), position = 0;
    global const uint *starts = scratch + listing.starts;
    uint total = starts[listing.segments], is_used = 0;
    if (row == 0) *(global uint *)(count + counters.kept) = total;
    if (row >= list.capacity) return;
    if (segment < listing.segments) {
        is_used = place < starts[segment + 1] - starts[segment] ? 1 : 0;
        row = is_used ? starts[segment] + place : total + row - starts[segment + 1];
        if (is_used) position = *kept_at(scratch, suppressing, segment, place);
    }
    uint class = take_digit(&segment, suppressing.segments_per_picture);
    put_index(dst, list, row, 0, is_used, segment);
    put_index(dst, list, row, 1, is_used, class);
    put_index(dst, list, row, 2, is_used, position);
}
