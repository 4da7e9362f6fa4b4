/* Merges each candidate of a detection into the first kept box that suppresses it. */

/* From word `owners`, each candidate has that box's row, or else STRUCK. Those after the last have NOWHERE.
 * A row has `parts`: its corners, and each extra. */
typedef struct {
    uint owners;
    Divisor parts;
} Owning;

/* One work-item for each candidate. A kept box overlaps no other that is kept. */
KERNEL find_owners(global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, Owning owning) {
    local float4 boxes[MAX_GROUP];
    uint place = item_number(), kept = scratch[suppressing.states + KEPT], owner = NOWHERE;
    if (place >= suppressing.held) return;
    uint position = *position_at(scratch, suppressing, 0, place);
    if (position != NOWHERE) {
        position &= ~STRUCK;
        boxes[lane_number()] = sides_of(src, table, 0, position);
        owner = first_rival(scratch, src, table, suppressing, 0, 0, group_of(scratch, table, suppressing, position), boxes + lane_number(), 0, kept);
        if (owner == kept || *kept_at(scratch, suppressing, 0, owner) == position) owner = STRUCK;
    }
    scratch[owning.owners + place] = owner;
}

INLINE float4 part_of(global const uchar *src, BoxTable table, HeadRows head, uint position, uint part) {
    return part == 0 ? corners_of(src, table, 0, position) : (float4)(real_after_classes(src, table, head, position, part - 1));
}

/* One work-item for each part of each row, after `write_detections`. A mean is a running one. */
KERNEL merge_boxes(global uchar *rows, global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, HeadRows head,
                   Detecting detecting, Owning owning) {
    uint row = item_number(), part = take_digit(&row, owning.parts);
    if (row >= detecting.rows.capacity) return;
    float4 merged = (float4)(0);
    if (row < scratch[suppressing.states + KEPT]) {
        uint position = *kept_at(scratch, suppressing, 0, row);
        float weight = score_of(scratch, table, detecting, position);
        merged = part_of(src, table, head, position, part);
        ROLLED for (uint place = row; place < suppressing.held && scratch[owning.owners + place] != NOWHERE; place++) {
            if (scratch[owning.owners + place] != row) continue;
            position = *position_at(scratch, suppressing, 0, place) & ~STRUCK;
            float score = score_of(scratch, table, detecting, position), share = 0.0f;
            if (!suppressing.is_joined) {
                if (!(score > 0.0f)) continue;
                weight += score;
                share = as_float(divide_floats(as_uint(score), as_uint(weight)));
            }
            float4 own = part_of(src, table, head, position, part);
            int4 is_beyond = select(own > merged, own < merged, (int4)(-1, -1, 0, 0));
            merged = suppressing.is_joined ? select(merged, own, is_beyond) : merged + (own - merged) * share;
        }
    }
    if (part != 0) *(global float *)element_at(rows, detecting.rows, row, 5 + part) = merged.x;
    else put_corners(rows, detecting, row, merged);
}
