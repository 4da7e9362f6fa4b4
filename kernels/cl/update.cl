/* Scatter in which the last update wins.
 *
 * Tuples meet in a hash table that holds the highest number so far for each key. Whoever loses a
 * meeting is marked as beaten, so the last tuple with each key is left, in whatever order they met.
 *
 * If a slice is one unit, the first tuple to claim a key writes at once, while others wait for the
 * table. Only a winner that came late is then left to write. */

typedef struct {
    uint offset, mask; /* of the table, in words */
    uint seed;         /* 0 if every key has a cell of its own */
    uint marks;        /* their offset, in bytes */
} Table;

/* A tuple's marks. Each is a byte, because different work-items set them. */
enum { BEATEN, LATE, MARKS };

#define NUMBERS 0x7fffffu /* more than a batch has */

INLINE uint hash(uint key, uint seed) {
    key = (key ^ seed) * 0x9e3779b1u;
    key = (key ^ key >> 15) * 0x85ebca6bu;
    return key ^ key >> 16;
}

INLINE void write_unit(global uchar *dst, global const uchar *updates, const Slice *slice, Offsets at, Tuple tuple) {
    uint4 unit = load_unit(updates + (at.src + tuple.values), slice->width);
    store_unit(dst + (at.dst + tuple.key * slice->key_bytes), slice->width, unit);
}

KERNEL claim(global uchar *dst, global const uchar *indices, global const uchar *updates,
             global uint *scratch, Tuples tuples, Slice slice, Table table) {
    local uint keys[MAX_GROUP], latest[MAX_GROUP], skipped;
    global uchar *marks = (global uchar *)scratch + table.marks;
    uint number = item_number(), lane = lane_number();
    bool exists = number < tuples.count;
    Tuple tuple = {NO_KEY, 0, 0};
    if (exists) tuple = decode(indices, &tuples, number);
    uint key = tuple.key;
    uint hashed = hash(key, table.seed);

    /* A first round within the group keeps a popular key from queueing at one global cell. */
    uint bucket = hashed >> 24 & (lane_count() - 1);
    keys[lane] = key;
    latest[lane] = 0;
    if (lane == 0) skipped = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (key != NO_KEY) atomic_max(&latest[bucket], lane);
    add_up(&scratch[SKIPPED], &skipped, exists && key == NO_KEY);
    if (key == NO_KEY) return;
    if (latest[bucket] != lane && keys[latest[bucket]] == key) {
        marks[MARKS * number + BEATEN] = 1;
        return;
    }

    /* A cell holds a number plus 1, under some bits of its hash that spare most rivals a decode.
     * The table is at most half full, and these growing steps visit every cell. */
    uint claim = (hashed & ~NUMBERS) | (number + 1);
    for (uint probe = table.seed ? hashed : key, step = 1;; probe += step++) {
        global uint *cell = &scratch[table.offset + (probe & table.mask)];
        uint rival = atomic_cmpxchg(cell, 0, claim);
        if (rival == 0) break;
        if ((rival ^ claim) <= NUMBERS && (table.seed == 0 || decode(indices, &tuples, (rival & NUMBERS) - 1).key == key)) {
            if (rival < claim) rival = atomic_max(cell, claim);
            marks[MARKS * ((min(rival, claim) & NUMBERS) - 1) + BEATEN] = 1;
            if (rival < claim) marks[MARKS * number + LATE] = 1;
            return;
        }
    }
    Offsets start = {slice.dst, slice.src};
    if (slice.units.value == 1 && slice.items != 0) write_unit(dst, updates, &slice, start, tuple);
}

KERNEL write_winners(global uchar *dst, global const uchar *indices, global const uchar *updates,
                     global const uchar *scratch, Tuples tuples, Slice slice, Table table) {
    uint number = item_number();
    if (number >= slice.items) return;
    uint unit = take_digit(&number, slice.units);
    global const uchar *marks = scratch + (table.marks + MARKS * number);
    if (slice.units.value == 1 && !marks[LATE]) return;
    bool beaten = marks[BEATEN];
    Tuple tuple = decode(indices, &tuples, number);
    if (!beaten && tuple.key != NO_KEY) write_unit(dst, updates, &slice, locate_unit(&slice, unit), tuple);
}
