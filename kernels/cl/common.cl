/* What every program starts with.
 *
 * Offsets count bytes and wrap at 2^32, so a negative stride is a large one. Each struct that a
 * kernel takes by value has a twin in src/params.rs. Helpers are inlined and their loops unrolled,
 * because Mali keeps an array in registers only if every index is a constant. No helper changes
 * a struct that it takes by value: under Mesa 22, that changes the caller's too. */

#pragma OPENCL FP_CONTRACT OFF

/* NVIDIA's compiler leaves large helpers as calls. Mesa inlines everything itself, and if clang
 * does it first, structs stay in memory. */
#ifdef __NV_CL_C_VERSION
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

/* GROUP is defined where registers are scarce: see `Program::options_on`. */
#ifdef GROUP
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define IF_ROOMY(roomy, scarce) scarce
#else
#define KERNEL kernel void
#define IF_ROOMY(roomy, scarce) roomy
#endif

#define UNROLL _Pragma("unroll")
/* A loop that is unrolled only where registers allow. Mesa ignores the pragma that would keep it
 * rolled, so its count is hidden instead. */
#define FOR_EACH(i, count) IF_ROOMY(UNROLL, ) for (uint i = 0; i < IF_ROOMY(count, (count) * get_work_dim()); i++)
#define MAX_RANK 8
#define MAX_GROUP 256

typedef struct {
    uint value, reciprocal;
} Divisor;

/* Takes the lowest digit off `*number`. Mali has no divider, and the estimate is at most 1 short. */
INLINE uint take_digit(uint *number, Divisor base) {
    uint quotient = mul_hi(*number, base.reciprocal);
    uint digit = *number - quotient * base.value;
    bool is_short = digit >= base.value;
    *number = is_short ? quotient + 1 : quotient;
    return is_short ? digit - base.value : digit;
}

INLINE uint item_number(void) { return (uint)get_global_id(0); }
INLINE uint lane_number(void) { return (uint)get_local_id(0); }
INLINE uint lane_count(void) { return (uint)get_local_size(0); }

/* Long work is launched in pieces, and get_group_id() would start again in each. */
INLINE uint group_number(void) { return item_number() >> (31 - clz(lane_count())); }

/* Takes the first of `count` blocks, and moves the others up. Mesa leaves a long loop rolled, and
 * indexing by its counter would put the array in memory. */
INLINE uint4 take_first(uint4 *blocks, uint count) {
    uint4 first = blocks[0];
    UNROLL for (uint i = 1; i < count; i++) blocks[i - 1] = blocks[i];
    return first;
}

/* Loads 1, 2, 4, 8 or 16 aligned bytes into the low end of a block. */
INLINE uint4 load_unit(global const uchar *from, uint width) {
    if (width == 16) return *(global const uint4 *)from;
    if (width == 4) return (uint4)(*(global const uint *)from, 0, 0, 0);
    if (width == 8) {
        uint2 pair = *(global const uint2 *)from;
        return (uint4)(pair.x, pair.y, 0, 0);
    }
    if (width == 2) return (uint4)(*(global const ushort *)from, 0, 0, 0);
    return (uint4)(*from, 0, 0, 0);
}

INLINE void store_unit(global uchar *to, uint width, uint4 unit) {
    if (width == 16) *(global uint4 *)to = unit;
    else if (width == 4) *(global uint *)to = unit.x;
    else if (width == 8) *(global uint2 *)to = (uint2)(unit.x, unit.y);
    else if (width == 2) *(global ushort *)to = (ushort)unit.x;
    else *to = (uchar)unit.x;
}
