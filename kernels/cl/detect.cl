/* What a detection does before and after cl/nms.cl. */

/* The rows of a head, which lie in blocks. The scores are from row `first`. */
typedef struct {
    uint offset, first, classes, strides[2];
    Divisor block;
} HeadRows;

/* Where a row, counted from the first score, lies for the anchor of a position. */
INLINE uint place_in_head(BoxTable table, HeadRows head, uint position, uint row) {
    uint block = head.first + row, within = take_digit(&block, head.block);
    take_digit(&position, table.labels);
    return head.offset + position * table.stride + within * head.strides[0] + block * head.strides[1];
}

INLINE float real_after_classes(global const uchar *src, BoxTable table, HeadRows head, uint position, uint row) {
    return real_at(src, table, place_in_head(table, head, position, head.classes + row));
}

/* `scores` is the byte of the scratch buffer from which each of `count` positions has its own. Those with keys from `lowest` are candidates. */
typedef struct {
    uint count, scores, lowest;
    float highest_score, size[2];
    Keying keying;
    List rows, anchors;
} Detecting;

INLINE float score_of(global const uint *scratch, BoxTable table, Detecting detecting, uint position) {
    return real_at((global const uchar *)scratch, table, detecting.scores + position * table.size);
}

INLINE void put_corners(global uchar *rows, Detecting detecting, uint row, float4 corners) {
    if (all(fabs(corners) <= LARGEST_SHARE)) corners *= (float2)(detecting.size[0], detecting.size[1]).xyxy;
    UNROLL for (uint i = 0; i < 4; i++) *(global uint *)element_at(rows, detecting.rows, row, i) = pick(as_uint4(corners), i);
}

/* One work-item for each position, where every score has one. */
KERNEL list_scores(global uchar *scratch, global const uchar *src, BoxTable table, HeadRows head, Detecting detecting) {
    uint position = item_number(), anchor = position, class = take_digit(&anchor, table.labels);
    if (position >= detecting.count) return;
    uint4 score = load_unit(src + place_in_head(table, head, position, class), table.size);
    store_unit(scratch + (detecting.scores + position * table.size), table.size, score);
}

/* One work-item for each row, and for each position to count the candidates. */
KERNEL write_detections(global uchar *rows, global uchar *anchors, global uchar *count, global uchar *left_out,
                        global uint *scratch, global uint *alarm, global const uchar *src, BoxTable table, Suppressing suppressing,
                        Counters counters, Detecting detecting) {
    local uint candidates;
    global const uchar *scores = (global const uchar *)scratch + detecting.scores;
    uint row = item_number(), kept = scratch[suppressing.states + KEPT];
    if (lane_number() == 0) candidates = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row < detecting.count) {
        uint key = keys_of(load_unit(scores + row * table.size, table.size), (uint4)(0), detecting.keying).high.x;
        if (key >= detecting.lowest) atomic_inc(&candidates);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane_number() == 0 && candidates != 0) atomic_add((global uint *)(left_out + counters.left_out), candidates);
    if (row == 0) *(global uint *)(count + counters.kept) = kept;
    if (row >= detecting.rows.capacity) return;

    uint position = 0;
    float4 corners = (float4)(0);
    float2 rest = (float2)(0);
    if (row < kept) {
        position = *kept_at(scratch, suppressing, 0, row);
        corners = corners_of(src, table, 0, position);
        rest = (float2)(score_of(scratch, table, detecting, position), (float)class_of(scratch, table, suppressing, position));
        if (rest.x > detecting.highest_score) raise_alarm(alarm, 1, as_uint(rest.x));
    }
    take_digit(&position, table.labels);
    put_index(anchors, detecting.anchors, row, 0, row < kept, position);
    put_corners(rows, detecting, row, corners);
    *(global float *)element_at(rows, detecting.rows, row, 4) = rest.x;
    *(global float *)element_at(rows, detecting.rows, row, 5) = rest.y;
}
