/* Rounds floats of the type named by F16, BF16, F32 or F64 to whole numbers.
 *
 * A device may flush subnormals, so each first becomes the smallest normal number of its sign,
 * which rounds alike. The sign is put back last, for the sake of -0. */

enum { FLOOR, CEIL, NEAREST_EVEN, TRUNC };

#ifdef F64

/* On the bits, since few Mali GPUs have doubles. */
INLINE uint2 round_double(uint low, uint high, uint mode) {
    uint sign = high & 0x80000000u, magnitude = high & 0x7fffffffu;
    bool away = mode == (sign ? FLOOR : CEIL);
    if (magnitude < 0x3ff00000u) {
        bool above_half = magnitude > 0x3fe00000u || (magnitude == 0x3fe00000u && low != 0);
        bool one = mode == NEAREST_EVEN ? above_half : away && (magnitude | low) != 0;
        return (uint2)(0, one ? sign | 0x3ff00000u : sign);
    }
    uint whole_bits = min((magnitude >> 20) - 1023, 52u);
    uint high_fraction = whole_bits < 20 ? 0xfffffu >> whole_bits : 0;
    uint low_fraction = whole_bits <= 20 ? ~0u : ~0u >> (whole_bits - 21) >> 1;
    uint high_step = away ? high_fraction : 0, low_step = away ? low_fraction : 0;
    if (mode == NEAREST_EVEN && low_fraction != 0) {
        bool odd = (whole_bits <= 20 ? high & (high_fraction + 1) : low & (low_fraction + 1)) != 0;
        high_step = high_fraction >> 1;
        low_step = low_fraction >> 1 | high_fraction << 31;
        if (odd) {
            low_step++;
            high_step += low_step == 0;
        }
    }
    low += low_step;
    return (uint2)(low & ~low_fraction, (high + high_step + (low < low_step)) & ~high_fraction);
}

#define SIZE 8

INLINE uint4 round_block(uint4 block, uint mode) {
    uint2 first = round_double(block.x, block.y, mode), second = round_double(block.z, block.w, mode);
    return (uint4)(first.x, first.y, second.x, second.y);
}

#else

INLINE float round_float(float x, uint mode) {
    return mode == FLOOR ? floor(x) : mode == CEIL ? ceil(x) : mode == TRUNC ? trunc(x) : rint(x);
}

#if defined F32
#define SIZE 4
#define SIGNS 0x80000000u
#define EXPONENTS 0x7f800000u
#define EXPONENT_BITS 8

INLINE uint round_normal(uint word, uint mode) { return as_uint(round_float(as_float(word), mode)); }

#elif defined BF16
#define SIZE 2
#define SIGNS 0x80008000u
#define EXPONENTS 0x7f807f80u
#define EXPONENT_BITS 8

INLINE uint round_normal(uint word, uint mode) {
    return as_uint(round_float(as_float(word << 16), mode)) >> 16
         | (as_uint(round_float(as_float(word & 0xffff0000u), mode)) & 0xffff0000u);
}

#else
#define SIZE 2
#define SIGNS 0x80008000u
#define EXPONENTS 0x7c007c00u
#define EXPONENT_BITS 5

/* An f16 with its fields moved to those of an f32 is 2^112 too small. Infinities and NaNs come out
 * as large whole numbers, and so go back unchanged. */
INLINE uint round_upper_half(uint word, uint mode) {
    float x = as_float((uint)((int)word >> 3) & 0x8fffe000u) * 0x1p112f;
    return as_uint(round_float(x, mode) * 0x1p-112f);
}

INLINE uint round_normal(uint word, uint mode) {
    return (round_upper_half(word << 16, mode) >> 13 & 0x7fffu) | round_upper_half(word, mode) << 3;
}
#endif

INLINE uint round_word(uint word, uint mode) {
    /* Adding all ones to a field carries into the sign's place unless the field is 0. */
    uint subnormal = ((word & ~SIGNS) + ~SIGNS) & ~((word & EXPONENTS) + ~SIGNS) & SIGNS;
    return round_normal(word | subnormal >> EXPONENT_BITS, mode) | (word & SIGNS);
}

INLINE uint4 round_block(uint4 block, uint mode) {
    return (uint4)(round_word(block.x, mode), round_word(block.y, mode),
                   round_word(block.z, mode), round_word(block.w, mode));
}

#endif

typedef struct {
    uint length, mode;
} Rounding;

/* One branch for the block, not one for each element. */
INLINE uint4 round_by(uint4 block, uint mode) {
    if (mode == FLOOR) return round_block(block, FLOOR);
    if (mode == CEIL) return round_block(block, CEIL);
    if (mode == TRUNC) return round_block(block, TRUNC);
    return round_block(block, NEAREST_EVEN);
}

INLINE void round_unit(global uchar *dst, global const uchar *src, const Nest *nest, uint mode, uint width) {
    if (item_number() >= nest->items) return;
    Place place = locate(nest, item_number());
    uint4 unit = load_unit(src + (place.src.x + place.along * width), width);
    store_unit(dst + (place.dst + place.along * width), width, round_by(unit, mode));
}

KERNEL round_blocks(global uchar *dst, global const uchar *src, Nest nest, Rounding rounding) {
    round_unit(dst, src, &nest, rounding.mode, 16);
}

KERNEL round_elements(global uchar *dst, global const uchar *src, Nest nest, Rounding rounding) {
    round_unit(dst, src, &nest, rounding.mode, SIZE);
}

KERNEL round_rows(global uchar *dst, global const uchar *src, Nest nest, Rounding rounding) {
    if (item_number() >= nest.items) return;
    Place place = locate(&nest, item_number());
    Span span = cut(place.along, 16, place.dst & 15, rounding.length);
    if (span.hi == 0) return;
    uint4 block = read_block(src, place.src.x + span.offset, span.lo, span.hi);
    write_block(dst, place.dst + span.offset, round_by(block, rounding.mode), span.lo, span.hi);
}
