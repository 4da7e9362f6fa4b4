/* Keeps each box that overlaps no better one too much.
 *
 * Each segment has a sorted list of candidates from cl/ranks.cl, taken a stretch at a time. One group settles
 * a few stretches, and moves what it keeps to the front of the list. The next launch strikes out the later
 * candidates that those suppress. */

#define STRETCH 1024
#define LARGEST_SHARE 2.0f
#define STRUCK 0x80000000u /* in a candidate's position */

/* The boxes. Elements of one byte are quantised, and those of two are halves. */
typedef struct {
    uint offsets[4], stride, batch_stride, is_centred;
    uint size, is_signed;
    float scale, zero_point;
} BoxTable;

/* Offsets count words of the scratch buffer. Each segment's state is how many boxes it has kept, how many before
 * the latest launch, and how many it has looked at. `classes` has one for each box, unless it is NOWHERE. */
typedef struct {
    uint candidates, held, states, classes;
    uint first, end, most_kept, iou;
    Divisor segments_per_picture;
} Suppressing;

enum { KEPT, KEPT_BEFORE, LOOKED_AT, STATE };

INLINE float real_at(global const uchar *src, BoxTable table, uint at) {
    uint bits = load_unit(src + at, table.size).x;
    if (table.size == 1) return ((float)(table.is_signed ? (int)(char)bits : (int)bits) - table.zero_point) * table.scale;
    return table.size == 2 ? widen_half(bits) : as_float(bits);
}

INLINE float4 corners_of(global const uchar *src, BoxTable table, uint picture, uint number) {
    uint4 at = four(table.offsets) + (picture * table.batch_stride + number * table.stride);
    float4 given = (float4)(real_at(src, table, at.x), real_at(src, table, at.y), real_at(src, table, at.z), real_at(src, table, at.w));
    return table.is_centred ? given.xyxy + given.zwzw * (float4)(-0.5f, -0.5f, 0.5f, 0.5f) : given;
}

/* Low ends first, unless a size is negative. A NaN stays, and so makes the area one. */
INLINE float4 sides_of(global const uchar *src, BoxTable table, uint picture, uint number) {
    float4 corners = corners_of(src, table, picture, number);
    return table.is_centred ? corners : select(corners.zwxy, corners, corners.xyxy < corners.zwzw);
}

INLINE bool overlap_too_much(float4 a, float4 b, uint threshold) {
    float2 shared = fmin(a.zw, b.zw) - fmax(a.xy, b.xy);
    if (!(shared.x > 0.0f && shared.y > 0.0f)) return false;
    float area = shared.x * shared.y, both = (a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y);
    /* The exact division is long. A product decides, unless it is close or far from the ordinary floats. */
    float most = as_float(threshold) * (both - area);
    if (as_float(threshold) > 1e-6f && most > 1e-30f && fabs(area - most) > most * 1e-6f) return area > most;
    /* As bits, a negative number or a NaN is above infinity. */
    uint iou = divide_floats(as_uint(area), as_uint(both - area));
    return iou > threshold && iou <= INFINITE;
}

INLINE uint class_of(global const uint *scratch, Suppressing suppressing, uint number) {
    return suppressing.classes != NOWHERE ? scratch[suppressing.classes + number] : 0;
}

INLINE global uint *position_at(global uint *scratch, Suppressing suppressing, uint segment, uint place) {
    return scratch + (suppressing.candidates + 2 * (segment * suppressing.held + place) + 1);
}

/* Whether any of the kept boxes from place `first` to `end` suppresses the one at `position`. */
INLINE bool is_suppressed(global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, uint segment,
                          uint picture, uint position, uint first, uint end) {
    float4 own = sides_of(src, table, picture, position);
    ROLLED for (uint i = first; i < end; i++) {
        uint kept = *position_at(scratch, suppressing, segment, i);
        if (class_of(scratch, suppressing, kept) == class_of(scratch, suppressing, position)
            && overlap_too_much(sides_of(src, table, picture, kept), own, suppressing.iou)) {
            return true;
        }
    }
    return false;
}

/* One group for each segment. `left_out` is set to minus the number looked at, for `write_detections` to add to. */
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
            uint class = position < STRUCK ? class_of(scratch, suppressing, position) : position;
            positions[i] = position;
            /* Boxes are read from local memory at each use, since a Mali has too few registers. */
            if (position < STRUCK) boxes[i] = sides_of(src, table, picture, position);
            ROLLED for (uint place = before; place < kept && class < STRUCK; place++) {
                uint rival = *position_at(scratch, suppressing, segment, place);
                if (class_of(scratch, suppressing, rival) != class) continue;
                if (overlap_too_much(sides_of(src, table, picture, rival), boxes[i], suppressing.iou)) class = STRUCK;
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
            ROLLED for (uint i = next + 1 + lane_number(); i < count && classes[i] != NOWHERE; i += lane_count()) {
                if (classes[i] == class && overlap_too_much(boxes[next], boxes[i], suppressing.iou)) {
                    classes[i] = STRUCK;
                    atomic_or(&struck[i / 32], 0x80000000u >> i % 32);
                }
            }
            if (lane_number() == 0) *position_at(scratch, suppressing, segment, kept) = positions[next];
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
    if (suppressing.classes != NOWHERE) *(global uint *)(left_out + counters.left_out) = -looked_at;
}

/* One work-item for each of a segment's `later` candidates, which start at `first`. */
KERNEL strike_boxes(global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, Divisor later, uint items) {
    uint segment = item_number();
    if (segment >= items) return;
    uint place = suppressing.first + take_digit(&segment, later), picture = segment;
    take_digit(&picture, suppressing.segments_per_picture);
    global const uint *state = scratch + (suppressing.states + STATE * segment);
    global uint *position = position_at(scratch, suppressing, segment, place);
    if (*position >= STRUCK || state[KEPT] == suppressing.most_kept) return;
    if (is_suppressed(scratch, src, table, suppressing, segment, picture, *position, state[KEPT_BEFORE], state[KEPT])) *position = STRUCK;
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
        if (is_used) position = *position_at(scratch, suppressing, segment, place);
    }
    uint class = take_digit(&segment, suppressing.segments_per_picture);
    put_index(dst, list, row, 0, is_used, segment);
    put_index(dst, list, row, 1, is_used, class);
    put_index(dst, list, row, 2, is_used, position);
}

/* `scores` is the byte of the scratch buffer from which each anchor has its best one. Those with keys from `lowest` are candidates. */
typedef struct {
    uint anchors, scores, lowest;
    float highest_score, size[2];
    Keying keying;
    List rows, positions;
} Detecting;

/* One work-item for each row, and for each anchor to count the candidates. */
KERNEL write_detections(global uchar *rows, global uchar *positions, global uchar *count, global uchar *left_out,
                        global uint *scratch, global uint *alarm, global const uchar *src, BoxTable table, Suppressing suppressing,
                        Counters counters, Detecting detecting) {
    local uint candidates;
    global const uchar *scores = (global const uchar *)scratch + detecting.scores;
    uint row = item_number(), kept = scratch[suppressing.states + KEPT];
    if (lane_number() == 0) candidates = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row < detecting.anchors) {
        uint key = keys_of(load_unit(scores + row * table.size, table.size), (uint4)(0), detecting.keying).high.x;
        if (key >= detecting.lowest) atomic_inc(&candidates);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane_number() == 0 && candidates != 0) atomic_add((global uint *)(left_out + counters.left_out), candidates);
    if (row == 0) *(global uint *)(count + counters.kept) = kept;
    if (row >= detecting.rows.capacity) return;

    uint anchor = 0;
    float4 corners = (float4)(0);
    float2 rest = (float2)(0);
    if (row < kept) {
        anchor = *position_at(scratch, suppressing, 0, row);
        corners = corners_of(src, table, 0, anchor);
        rest = (float2)(real_at(scores, table, anchor * table.size), (float)class_of(scratch, suppressing, anchor));
        if (all(fabs(corners) <= LARGEST_SHARE)) corners *= (float2)(detecting.size[0], detecting.size[1]).xyxy;
        if (rest.x > detecting.highest_score) raise_alarm(alarm, 1, as_uint(rest.x));
    }
    put_index(positions, detecting.positions, row, 0, row < kept, anchor);
    UNROLL for (uint i = 0; i < 6; i++) {
        *(global uint *)element_at(rows, detecting.rows, row, i) = pick(as_uint4(i < 4 ? corners : rest.xyxy), i % 4);
    }
}
