/* Results of fixed capacity. */

/* An output whose rows are results. */
typedef struct {
    uint capacity, offset, strides[2], size;
} List;

INLINE global uchar *element_at(global uchar *dst, List list, uint row, uint column) {
    return dst + (list.offset + row * list.strides[0] + column * list.strides[1]);
}

/* An unused place holds the least index. */
INLINE void put_index(global uchar *dst, List list, uint row, uint column, bool is_used, uint index) {
    uint4 unused = list.size == 8 ? (uint4)(0, 0x80000000u, 0, 0) : (uint4)(0x80000000u, 0, 0, 0);
    store_unit(element_at(dst, list, row, column), list.size, is_used ? (uint4)(index, 0, 0, 0) : unused);
}

/* Where the counts lie in their outputs. */
typedef struct {
    uint kept, left_out;
} Counters;
