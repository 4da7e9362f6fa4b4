/* Reads the slices that tuples name. Here keys count in the source. */

#define UNITS 4

typedef struct {
    uint zeros;
    uint length; /* of a row, in bytes */
} Gathering;

/* Each work-item takes up to UNITS units of a row, as far apart as the row has items. */
KERNEL gather(global uchar *dst, global const uchar *indices, global const uchar *data,
              global uint *scratch, Tuples tuples, Slice slice, Gathering gathering) {
    uint number = item_number(), unit = take_digit(&number, slice.units);
    if (number >= tuples.count) return;
    Offsets at = locate_unit(&slice, unit);
    Tuple tuple = decode_any(indices, &tuples, number, true);
    if (tuple.key == NO_KEY && unit == 0) atomic_inc(&scratch[SKIPPED]);

    uint from = at.src + tuple.values + tuple.key * slice.key_bytes, step = slice.row.value * slice.width;
    uint left = gathering.length - take_digit(&unit, slice.row) * slice.width;
    uint4 units[UNITS];
    UNROLL for (uint i = 0; i < UNITS; i++) {
        units[i] = (uint4)(gathering.zeros);
        if (tuple.key != NO_KEY && i * step < left) units[i] = load_unit(data + (from + i * step), slice.width);
    }
    UNROLL for (uint i = 0; i < UNITS; i++) {
        if (i * step < left) store_unit(dst + (at.dst + tuple.dst + i * step), slice.width, units[i]);
    }
}
