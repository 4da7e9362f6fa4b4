/* A group marks one tile of a cleared map. For each object that reaches into it, from the last, it makes the logits
 * that it needs in local memory. core/src/ops/masks.rs defines the result. */

/* The most logits that a tile takes, on each axis. */
#define WINDOW 16

/* Pairs go across and down. With `is_separate`, each object has its own tiles. The output's strides are innermost first. */
typedef struct {
    uint objects, is_separate, channels, block, size, offset, strides[3];
    uint coefficients[3], boxes[3], starts[2], ends[2], tile[2];
    Count count;
    Divisor tiles[2];
    Spacing across, down;
} Masking;

/* The pixels of a box on one axis, within a tile's, as two bytes that count from its start. It is 0 if there are none. */
INLINE uint side_in_tile(global const uchar *boxes, uint at, uint stride, uint start, uint end) {
    uint low = word_at(boxes, at), high = word_at(boxes, at + 2 * stride);
    uint first = (uint)fmin(fmax(ceil(unflushed(low, 0)), (float)start), (float)end) - start;
    uint after = (uint)fmin(fmax(ceil(unflushed(high, 0)), (float)start), (float)end) - start;
    return first < after && !is_nan(low) && !is_nan(high) ? first | after << 8 : 0;
}

INLINE uint coefficient_at(global const uchar *coefficients, uint at) { return *(global const uint *)(coefficients + at); }

/* A NaN if a coefficient is not finite. */
INLINE float logit_at(global const uchar *coefficients, global const uchar *prototypes, Numbers it, const Masking *plan, uint object, uint start) {
    uint first = plan->coefficients[0] + object * plan->coefficients[1], field = 0;
    LOADS_AHEAD for (uint k = 0; k < plan->channels; k++) field = max(field, coefficient_at(coefficients, first + k * plan->coefficients[2]) << 1 >> 24);
    float scale = as_float(min(268 - field, 227u) << 23);
    float4 sums = (float4)(0.0f);
    int sum = 0;
    for (uint done = 0, at = start; done < plan->channels; done += plan->block, at += it.strides[2]) {
        uint count = min(plan->block, plan->channels - done), step = plan->coefficients[2], own = first + done * step;
        if (it.size == 1) {
            LOADS_AHEAD for (uint k = 0; k < count; k++) {
                float whole = rint(as_float(coefficient_at(coefficients, own + k * step)) * scale);
                sum += (int)fmin(fmax(whole, -32767.0f), 32767.0f) * code_at(prototypes, it, at + k * it.strides[3]);
            }
        } else {
            for (uint k = 0; k < count; k++) sums = with_term(sums, as_float(coefficient_at(coefficients, own + k * step)), real_at(prototypes, it, at + k * it.strides[3]));
        }
    }
    for (uint k = plan->channels; k % 4 != 0; k++) sums = sums.yzwx;
    return field == 255 ? as_float(QUIET_NAN) : it.size == 1 ? (float)sum : total_of(sums);
}

/* The least position that some pixels read, and how many they do. */
INLINE uint2 window_of(Spacing it, uint start, uint end) {
    Neighbours a = neighbours(it, start), b = neighbours(it, end - 1);
    uint least = min(a.first, b.first);
    return (uint2)(least, min(max(a.second, b.second) + 1 - least, (uint)WINDOW));
}

KERNEL mark(global uchar *dst, global const uchar *coefficients, global const uchar *prototypes, global const uchar *boxes,
            global const uchar *count, Numbers numbers, Masking it) {
    local uint chosen[CHOSEN_WORDS], parts[MAX_GROUP], used;
    local float logits[WINDOW * WINDOW];
    uint own = group_number(), left = it.starts[0] + take_digit(&own, it.tiles[0]) * it.tile[0];
    uint top = it.starts[1] + take_digit(&own, it.tiles[1]) * it.tile[1];
    /* One work-item reads it, so that all reach the same barriers, whatever another queue writes. */
    if (lane_number() == 0) used = rows_in_use(count, it.count, it.is_separate ? own + 1 : it.objects);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint end = used; end > own; end -= min(end, lane_count())) {
        uint part = 0;
        if (lane_number() < end - own) {
            uint at = it.boxes[0] + (end - 1 - lane_number()) * it.boxes[1];
            uint columns = side_in_tile(boxes, at, it.boxes[2], left, min(left + it.tile[0], it.ends[0]));
            uint rows = side_in_tile(boxes, at + it.boxes[2], it.boxes[2], top, min(top + it.tile[1], it.ends[1]));
            part = min(columns, rows) == 0 ? 0 : columns | rows << 16;
        }
        choose(chosen, part != 0);
        parts[lane_number()] = part;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint lane = next_chosen(chosen, 0); lane < MAX_GROUP; lane = next_chosen(chosen, lane + 1)) {
            uint object = end - 1 - lane;
            uint4 bounds = split_elements((uint4)(parts[lane]), 1) + (uint4)(left, left, top, top);
            uint2 columns = window_of(it.across, bounds.x, bounds.y), rows = window_of(it.down, bounds.z, bounds.w);
            for (uint i = lane_number(); i < rows.y * WINDOW; i += lane_count()) {
                uint start = numbers.offset + (rows.x + i / WINDOW) * numbers.strides[0] + (columns.x + i % WINDOW) * numbers.strides[1];
                if (i % WINDOW < columns.y) logits[i] = logit_at(coefficients, prototypes, numbers, &it, object, start);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            /* A pixel belongs to one work-item for all objects, so that its writes keep their order. */
            for (uint i = lane_number(); i < 32 * it.tile[1]; i += lane_count()) {
                uint x = left + i % 32, y = top + i / 32;
                if (x < bounds.x || x >= bounds.y || y < bounds.z || y >= bounds.w) continue;
                Neighbours across = neighbours(it.across, x), down = neighbours(it.down, y);
                uint near = (down.first - rows.x) * WINDOW + across.first - columns.x, beside = across.second - across.first;
                uint far = near + (down.second - down.first) * WINDOW;
                float value = mixed(down, mixed(across, logits[near], logits[near + beside]), mixed(across, logits[far], logits[far + beside]));
                uint to = it.offset + x * it.strides[0] + y * it.strides[1] + own * it.strides[2];
                if (value > 0.0f && it.size == 2) *(global ushort *)(dst + to) = (ushort)(object + 1);
                else if (value > 0.0f) dst[to] = (uchar)(it.is_separate ? 1 : object + 1);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}
