/* What every program starts with.
 *
 * Offsets count bytes and wrap at 2^32, so a negative stride is a large one. Each struct that a
 * kernel takes by value has a twin in src/params.rs. Helpers are inlined and their loops unrolled,
 * because Mali keeps an array in registers only if every index is a constant. No helper changes
 * a struct that it takes by value: under Mesa 22, that changes the caller's too. */

#pragma OPENCL FP_CONTRACT OFF

/* Compilers built on clang, such as Arm's and NVIDIA's, leave large helpers as calls unless told.
 * Mesa runs clang without its optimiser, and then inlines and unrolls everything itself. */
#if defined __NV_CL_C_VERSION || (defined __clang__ && defined __OPTIMIZE__)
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

/* FEW_REGISTERS is defined where over 32 would halve the threads: see `SPARING` in src/program.rs. */
#ifdef FEW_REGISTERS
#define IF_SPARING(sparing, otherwise) sparing
#else
#define IF_SPARING(sparing, otherwise) otherwise
#endif

#if defined __clang__ && !defined __NV_CL_C_VERSION
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("unroll")
#endif
/* NVIDIA unrolls even long loops, which takes registers and so leaves room for fewer work-items. */
#define ROLLED _Pragma("unroll 1")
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

/* Takes the first of up to four blocks, and moves the others up. Mesa leaves a long loop rolled, and
 * indexing by its counter would put the array in memory. */
INLINE uint4 take_first(uint4 *blocks, uint count) {
    uint4 first = blocks[0];
    /* Written out, since clang turns the loop into a move through memory. */
    if (count > 1) blocks[0] = blocks[1];
    if (count > 2) blocks[1] = blocks[2];
    if (count > 3) blocks[2] = blocks[3];
    return first;
}

INLINE uint4 four(const uint *values) {
    return (uint4)(values[0], values[1], values[2], values[3]);
}

INLINE uint pick(uint4 words, uint index) {
    return index < 2 ? (index == 0 ? words.x : words.y) : (index == 2 ? words.z : words.w);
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

/* Four elements of `size` bytes, from a unit to a word each, and back. */
INLINE uint4 split_elements(uint4 unit, uint size) {
    if (size == 1) return (uint4)(unit.x & 255, unit.x >> 8 & 255, unit.x >> 16 & 255, unit.x >> 24);
    if (size == 2) return (uint4)(unit.x & 65535, unit.x >> 16, unit.y & 65535, unit.y >> 16);
    return unit;
}

INLINE uint4 join_elements(uint4 words, uint size) {
    if (size == 1) return (uint4)((words.x & 255) | (words.y & 255) << 8 | (words.z & 255) << 16 | words.w << 24);
    if (size == 2) return (uint4)((words.x & 65535) | words.y << 16, (words.z & 65535) | words.w << 16, 0, 0);
    return words;
}

/* Whether the halves of an index are what a selector leaves in its unused places: the least i32 or i64. */
INLINE bool is_unused(uint low, uint high) {
    return (low == 0x80000000u && high == ~0u) || (low == 0 && high == 0x80000000u);
}

/* An alarm is two words, which stay until the host has read them: how often something was wrong, and a value that was. */
INLINE void raise_alarm(global uint *alarm, uint times, uint value) {
    atomic_add(alarm, times);
    atomic_max(alarm + 1, value);
}
