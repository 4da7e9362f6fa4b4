/* Sets every element of a view to one value. */

KERNEL fill(global uchar *dst, Nest nest, Filling filling) {
    if (item_number() < nest.items) fill_block(dst, &nest, filling);
}

/* What benchmarks measure the other kernels against. */
KERNEL plain_copy(global uint4 *dst, global const uint4 *src, uint blocks) {
    if (item_number() < blocks) dst[item_number()] = src[item_number()];
}
