/* What every program starts with.
 *
 * Offsets count bytes and wrap at 2^32, so a negative stride is a large one. Each struct that a
 * kernel takes by value has a twin in src/params.rs. Helpers are inlined and their loops unrolled,
 * because Mali keeps an array in registers only if every index is a constant. */

#pragma OPENCL FP_CONTRACT OFF

/* Mesa, which compiles to SPIR-V, inlines everything itself. If clang does it first, structs stay in memory. */
#if defined __SPIR__ || defined __SPIRV__
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#define UNROLL _Pragma("unroll")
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
