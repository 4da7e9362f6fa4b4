/* Reading a frame's pixels and writing an output's. `core/src/plan/sample.rs` explains the terms.
 * A pair of values is in the order across, down. */

enum { PLAIN, YUV, RGB565 };

typedef struct {
    uint offset, picture_stride, strides[2], shifts[2], odd_steps[2];
} Component;

/* `factors` are those of Y, of V in red, of U and V in green, and of U in blue. */
typedef struct {
    Component components[3];
    uint coding, makes_grey, black, factors[5];
} Source;

/* The tables start with 256 words for each channel, in the order red, green, blue. `size` is that
 * of an element. */
typedef struct {
    uint offset, picture_stride, strides[2], channel_stride, channels, size, fill;
} Canvas;

/* A span, as core has it. `step` is 1 or -1, and `margin` may be negative too. */
typedef struct {
    uint first, step, from, to, margin;
} Placing;

/* Only Y has odd steps, and U and V are subsampled alike. */
INLINE uint4 distances(Source source, uint axis, uint position) {
    uint luma = position >> source.components[0].shifts[axis];
    uint chroma = position >> source.components[1].shifts[axis];
    return (uint4)(luma * source.components[0].strides[axis] + (position & 1) * source.components[0].odd_steps[axis],
                   chroma * source.components[1].strides[axis], chroma * source.components[2].strides[axis], 0);
}

INLINE uint4 origins(Source source, uint picture) {
    return (uint4)(source.components[0].offset + picture * source.components[0].picture_stride,
                   source.components[1].offset + picture * source.components[1].picture_stride,
                   source.components[2].offset + picture * source.components[2].picture_stride, 0);
}

#define PLANES global const uchar *first, global const uchar *second, global const uchar *third

/* Four pixels, each in one lane. They hold components at first, and levels once they are decoded. */
typedef struct {
    int4 red, green, blue;
} Quad;

/* Oclgrind 21.10 misreads a scalar bound beside a vector. */
INLINE int4 saturated(int4 levels) { return clamp(levels, (int4)(0), (int4)(255)); }

/* Grey is given as red. */
INLINE Quad decoded(Source source, int4 a, int4 b, int4 c) {
    Quad quad = {a, b, c};
    if (source.coding == RGB565) {
        quad.red = b & 0xf8;
        quad.green = (b << 5 | a >> 3) & 0xfc;
        quad.blue = a << 3 & 0xf8;
    } else if (source.coding == YUV) {
        int4 y = max(a - (int)source.black, (int4)(0)) * (int)source.factors[0] + (1 << 19), u = b - 128, v = c - 128;
        quad.green = saturated((y + u * (int)source.factors[2] + v * (int)source.factors[3]) >> 20);
        quad.red = saturated((y + v * (int)source.factors[1]) >> 20);
        quad.blue = saturated((y + u * (int)source.factors[4]) >> 20);
    }
    /* At most once. Mesa would turn an `if` into selects, and keep the colours beside the greys. */
    IF_SPARING(ROLLED for (uint i = 0; i < source.makes_grey; i++), if (source.makes_grey)) {
        quad.red = (9798 * quad.red + 19235 * quad.green + 3735 * quad.blue + (1 << 14)) >> 15;
    }
    return quad;
}

INLINE void write_pixel(global uchar *dst, global const uint *tables, Canvas canvas, uint at, int4 levels) {
    uint red = tables[levels.x], green = tables[256 + levels.y], blue = tables[512 + levels.z];
    uint second = at + canvas.channel_stride, third = second + canvas.channel_stride;
    if (canvas.channels == 1) {
        store_unit(dst + at, min(canvas.size, 4u), (uint4)(red));
    } else if (canvas.size == 1) {
        dst[at] = (uchar)red, dst[second] = (uchar)green, dst[third] = (uchar)blue;
    } else if (canvas.size == 2) {
        *(global ushort *)(dst + at) = (ushort)red;
        *(global ushort *)(dst + second) = (ushort)green;
        *(global ushort *)(dst + third) = (ushort)blue;
    } else {
        *(global uint *)(dst + at) = red;
        *(global uint *)(dst + second) = green;
        *(global uint *)(dst + third) = blue;
    }
}
