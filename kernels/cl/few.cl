/* Scatters a few tuples in one launch.
 *
 * Every group decodes all of them. The first tuple with each key then applies all that share it,
 * in order, with one work-item for each unit of the slice. */

#define FEW 128

KERNEL scatter_few(global uchar *dst, global const uchar *indices, global const uchar *updates,
                   global uint *scratch, Tuples tuples, Slice slice, Rule rule) {
    local uint keys[FEW], values[FEW]; /* a tuple with no key has, for a value, whether it counts */
    for (uint i = lane_number(); i < tuples.count; i += lane_count()) {
        Tuple tuple = decode(indices, &tuples, i);
        keys[i] = tuple.key;
        values[i] = tuple.key == NO_KEY ? tuple.counts : tuple.values;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint number = item_number();
    bool has_unit = number < slice.items, counts = number == 0;
    uint unit = take_digit(&number, slice.units);
    uint key = has_unit ? keys[number] : NO_KEY;
    uint first = FEW, last = 0, skipped = 0;
    for (uint i = 0; i < tuples.count; i++) {
        skipped += keys[i] == NO_KEY ? values[i] : 0;
        first = keys[i] == key ? min(first, i) : first;
        last = keys[i] == key ? i : last;
    }
    if (counts) scratch[SKIPPED] = tuples.first == 0 ? skipped : scratch[SKIPPED] + skipped;
    if (key == NO_KEY || number != first) return;

    Offsets at = locate_unit(&slice, unit);
    global uchar *to = dst + (at.dst + key * slice.key_bytes);
#ifdef BITS
    uint4 result = load_unit(to, slice.width);
    for (uint i = first; i <= last; i++) {
        if (keys[i] == key) result = combine(result, load_unit(updates + (at.src + values[i]), slice.width), rule);
    }
#else
    uint4 result = load_unit(updates + (at.src + values[last]), slice.width);
#endif
    store_unit(to, slice.width, result);
}
