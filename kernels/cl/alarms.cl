/* Finds fault with a run's data, for the host's next wait to report. */

/* After a scatter, whose count of skipped tuples lasts only until its next run. */
KERNEL keep_skipped(global uint *alarm, global const uint *scratch) {
    if (item_number() == 0 && scratch[0] != 0) raise_alarm(alarm, scratch[0], 0);
}

typedef struct {
    uint count, offset, stride;
} Scales;

KERNEL check_scales(global uint *alarm, global const uchar *src, Scales scales) {
    if (item_number() >= scales.count) return;
    uint bits = *(global const uint *)(src + (scales.offset + item_number() * scales.stride));
    if (bits - 1 >= 0x7f7fffffu) raise_alarm(alarm, 1, bits);
}
