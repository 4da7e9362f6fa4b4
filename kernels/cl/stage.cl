/* Brings whole blocks of a source to local memory, from where they are written unit by unit. */

/* `blocks_in_flight` in src/launch/mod.rs. */
#define IN_FLIGHT IF_ROOMY(4, 1)

/* Copies `count` blocks, at most IN_FLIGHT, to aligned words. From the first, `length` bytes of `src`
 * are needed, and from each later one `length_step` fewer. */
INLINE void stage_blocks(local uchar *to, uint to_step, global const uchar *src, uint from, uint from_step, uint count,
                         uint length, uint length_step) {
    uint4 firsts[IN_FLIGHT], lasts[IN_FLIGHT];
    UNROLL for (uint i = 0; i < IN_FLIGHT; i++) {
        uint at = from + i * from_step;
        firsts[i] = lasts[i] = (uint4)(0);
        if (i < count) firsts[i] = load_block(src, at, 0, 0, 1);
        if (i < count && at & 15) lasts[i] = load_block(src, at, 15, 0, length - i * length_step);
    }
    UNROLL for (uint i = 0; i < IN_FLIGHT; i++) {
        if (i < count) vstore4(funnel(firsts[i], lasts[i], from + i * from_step), 0, (local uint *)(to + i * to_step));
    }
}

INLINE void move_staged(global uchar *to, uint to_step, local const uchar *from, uint from_step, uint count, uint width) {
#define MOVE_STAGED(type) MOVE_UNITS(type, to, to_step, local, from, from_step, count, )
    BY_WIDTH(width, MOVE_STAGED)
}
