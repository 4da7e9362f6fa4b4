/* Lets work-items leave at once if their rows lie past a count, which an earlier launch wrote. */

/* The count is word `offset` of its buffer. Items go through all the rows once in each `period`, and every `run` of
 * them starts `step` bytes later. A row has `row` bytes: 0 if there is no count. */
typedef struct {
    uint offset, row, step;
    Divisor run, period;
} Counting;

INLINE bool is_past_count(global const uint *in_use, Counting counting, uint item) {
    if (counting.row == 0) return false;
    uint runs = take_digit(&item, counting.period);
    take_digit(&runs, counting.run);
    return runs * counting.step >= in_use[counting.offset] * counting.row;
}
