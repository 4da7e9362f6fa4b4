/* Adds, subtracts or compares 32-bit integers into a small output, such as a histogram.
 *
 * Their order does not matter. Each group gathers its share in local memory, and merges it once. */

#define BINS 2048
#define ROUNDS 8

typedef struct {
    uint count;
} Bins;

KERNEL tally(global uchar *dst, global const uchar *indices, global const uchar *updates,
             global uint *scratch, Tuples tuples, Slice slice, Rule rule, Bins bins) {
    /* Min and max keep the largest of `value ^ flip`, so an untouched bin is 0 for every reduction. */
    local uint partial[BINS], skipped_sum;
    uint flip = rule.op == MAX ? rule.sign_bit : rule.op == MIN ? ~rule.sign_bit : 0;
    for (uint bin = lane_number(); bin < bins.count; bin += lane_count()) partial[bin] = 0;
    if (lane_number() == 0) skipped_sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint skipped = 0, first = group_number() * ROUNDS * lane_count() + lane_number();
    uint end = min(first + ROUNDS * lane_count(), slice.items);
    for (uint item = first; item < end; item += lane_count()) {
        uint number = item, element = take_digit(&number, slice.units);
        Tuple tuple = decode(indices, &tuples, number);
        uint update = *(global const uint *)(updates + (locate_unit(&slice, element).src + tuple.values));
        if (tuple.key == NO_KEY) skipped += element == 0 ? tuple.counts : 0;
        else if (rule.op >= MIN) atomic_max(&partial[tuple.key * slice.units.value + element], update ^ flip);
        else atomic_add(&partial[tuple.key * slice.units.value + element], update);
    }
    add_up(&scratch[SKIPPED], &skipped_sum, skipped);

    for (uint bin = lane_number(); bin < bins.count; bin += lane_count()) {
        if (partial[bin] == 0) continue;
        uint key = bin, value = partial[bin] ^ flip;
        Offsets at = locate_unit(&slice, take_digit(&key, slice.units));
        global uint *to = (global uint *)(dst + (at.dst + key * slice.key_bytes));
        if (rule.op < MIN) atomic_add(to, rule.op == SUB ? -value : value);
        else if (rule.op == MIN && rule.sign_bit) atomic_min((global int *)to, (int)value);
        else if (rule.op == MIN) atomic_min(to, value);
        else if (rule.sign_bit) atomic_max((global int *)to, (int)value);
        else atomic_max(to, value);
    }
}
