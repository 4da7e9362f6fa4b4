/* f16 to f32 and back, without cl_khr_fp16 and without f32 subnormals. */

INLINE float widen_half(uint bits) {
#ifdef __NV_CL_C_VERSION
    ushort stored = (ushort)bits;
    return vload_half(0, (const private half *)&stored);
#endif
    uint magnitude = bits & 0x7fffu;
    uint normal = (magnitude << 13) + (magnitude >= 0x7c00u ? 0x70000000u : 0x38000000u);
    /* The last place of 0.5 is worth 2^-24, as that of a subnormal f16 is. */
    uint subnormal = as_uint(as_float(as_uint(0.5f) | magnitude) - 0.5f);
    return as_float((magnitude < 0x400u ? subnormal : normal) | (bits & 0x8000u) << 16);
}

/* Rounds to nearest, ties to even. */
INLINE uint narrow_to_half(float x) {
#ifdef __NV_CL_C_VERSION
    ushort stored;
    vstore_half_rte(x, 0, (private half *)&stored);
    return stored;
#endif
    uint magnitude = as_uint(x) & 0x7fffffffu;
    uint normal = min((magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1)) >> 13, 0x7c00u);
    uint subnormal = as_uint(as_float(magnitude) + 0.5f) - as_uint(0.5f);
    uint bits = magnitude < 0x38800000u ? subnormal : magnitude > 0x7f800000u ? 0x7e00u : normal;
    return bits | (as_uint(x) >> 16 & 0x8000u);
}
