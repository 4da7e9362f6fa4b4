/* Sets every element of a view to one value. */

KERNEL fill(global uchar *dst, Nest nest, Filling filling) {
    if (item_number() < nest.items) fill_block(dst, &nest, filling);
}

/* Each line goes through all the rows. */
KERNEL fill_unused(global uchar *dst, global const uint *in_use, Nest nest, Filling filling, Counting counting) {
    if (item_number() < nest.items) fill_block_after(dst, &nest, filling, in_use[counting.offset] * counting.row);
}

/* What benchmarks measure the other kernels against. */
KERNEL plain_copy(global uint4 *dst, global const uint4 *src, uint blocks) {
    if (item_number() < blocks) dst[item_number()] = src[item_number()];
}
