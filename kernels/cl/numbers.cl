/* Reads f32, f16 or codes by their position, and sums their products. */

/* Such a loop's loads wait for memory together. A Mali has too few registers for that. */
#ifdef __NV_CL_C_VERSION
#define LOADS_AHEAD _Pragma("unroll 16")
#else
#define LOADS_AHEAD
#endif

/* A signed code is read as an unsigned one, with its top bit `flip`ped. The zero point is moved alike. */
typedef struct {
    uint offset, strides[4], size, flip, zero_point;
} Numbers;

INLINE int code_at(global const uchar *buffer, Numbers it, uint at) { return (int)(buffer[at] ^ it.flip) - (int)it.zero_point; }

INLINE float real_at(global const uchar *buffer, Numbers it, uint at) {
    if (it.size == 4) return *(global const float *)(buffer + at);
    return it.size == 2 ? widen_half(*(global const ushort *)(buffer + at)) : (float)code_at(buffer, it, at);
}

/* The stand-in for a fused multiply-add is for finite numbers. */
INLINE float plus_product(float sum, float a, float b) {
    return IF_ROOMY(fma(a, b, sum), !isfinite(a) || !isfinite(b) ? a * b + sum : !isfinite(sum) ? sum : !isfinite(a * b + sum) ? a * b + sum : fused(a, b, sum));
}

/* The partial sums take turns to be the first. */
INLINE float4 with_term(float4 sums, float a, float b) { return (float4)(sums.y, sums.z, sums.w, plus_product(sums.x, a, b)); }

INLINE float total_of(float4 sums) { return (sums.x + sums.y) + (sums.z + sums.w); }
