/* Reads the slices that tuples name. Here keys count in the source. */

kernel void gather(global uchar *dst, global const uchar *indices, global const uchar *data,
                   global uint *scratch, Tuples tuples, Slice slice, uint zeros) {
    uint number = item_number(), unit = take_digit(&number, slice.units);
    if (number >= tuples.count) return;
    Offsets at = locate_unit(&slice, unit);
    Tuple tuple = decode(indices, &tuples, number);
    if (tuple.key == NO_KEY && unit == 0) atomic_inc(&scratch[SKIPPED]);
    /* Empty slices have a work-item each, only to be counted. */
    if (slice.items == 0) return;
    uint4 value = (uint4)(zeros);
    if (tuple.key != NO_KEY) value = load_unit(data + (at.src + tuple.values + tuple.key * slice.key_bytes), slice.width);
    store_unit(dst + (at.dst + tuple.dst), slice.width, value);
}
