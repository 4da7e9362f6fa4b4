/* Reading a frame's pixels and writing an output's. `core/src/plan/sample.rs` explains the terms.
 * A pair of values is in the order across, down. */

enum { PLAIN, YUV, RGB565 };

typedef struct {
    uint offset, picture_stride, strides[2], shifts[2], masks[2], steps[2], high_byte, lift;
} Component;

/* `factors` are those of Y, of V in red, of U and V in green, and of U in blue. */
typedef struct {
    Component components[3];
    uint coding, makes_grey, is_deep, black, factors[5];
} Source;

/* The tables start with 256 words for each channel, in the order red, green, blue. `size` is that
 * of an element, and `alpha` lies so far from red unless that is 0. */
typedef struct {
    uint offset, picture_stride, strides[2], channel_stride, channels, size, alpha, fills[3];
} Canvas;

/* A span, as core has it. `step` is 1 or -1, and `margin` may be negative too. */
typedef struct {
    uint first, step, from, to, margin;
} Placing;

/* U and V are subsampled alike, and only ten bits put several of them in a stride. Where a program has those,
 * the last number is the place within a stride: of Y in the low half, and of the others in the high one. */
INLINE uint4 distances(Source source, uint axis, uint position) {
    uint luma = position >> source.components[0].shifts[axis], own = position & source.components[0].masks[axis];
    uint chroma = position >> source.components[1].shifts[axis];
    uint4 all = (uint4)(luma * source.components[0].strides[axis] + own * source.components[0].steps[axis],
                        chroma * source.components[1].strides[axis], chroma * source.components[2].strides[axis], 0);
#ifdef DEEP
    uint shared = position & source.components[1].masks[axis], within = shared * source.components[1].steps[axis];
    all += (uint4)(0, within, within, own | shared << 16);
#endif
    return all;
}

/* Of a component, in eight bits. */
INLINE int sample_at(global const uchar *plane, Source source, uint number, uint at, uint within) {
#ifdef DEEP
    if (source.is_deep) {
        uint word = plane[at] | plane[at + source.components[number].high_byte] << 8;
        return min((word << (source.components[number].lift - 2 * within) & 0xffff) + 128, 0xffffu) >> 8;
    }
#endif
    return plane[at];
}

INLINE uint4 origins(Source source, uint picture) {
    return (uint4)(source.components[0].offset + picture * source.components[0].picture_stride,
                   source.components[1].offset + picture * source.components[1].picture_stride,
                   source.components[2].offset + picture * source.components[2].picture_stride, 0);
}

#define PLANES global const uchar *first, global const uchar *second, global const uchar *third

/* Those of the pixel at some distances. With no branch between them, the loads wait together. */
INLINE int4 components_at(PLANES, Source source, uint4 at) {
    int a = first[at.x], b = second[at.y], c = third[at.z];
    if (source.is_deep) {
        a = sample_at(first, source, 0, at.x, at.w & 0xffff), b = sample_at(second, source, 1, at.y, at.w >> 16);
        c = sample_at(third, source, 2, at.z, at.w >> 16);
    }
    return (int4)(a, b, c, 0);
}

INLINE int4 fill_of(Canvas canvas) { return as_int4((uint4)(canvas.fills[0], canvas.fills[1], canvas.fills[2], 0)); }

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

INLINE int4 levels_at(PLANES, Source source, uint4 at) {
    int4 stored = components_at(first, second, third, source, at);
    Quad pixel = decoded(source, (int4)(stored.x), (int4)(stored.y), (int4)(stored.z));
    return (int4)(pixel.red.x, pixel.green.x, pixel.blue.x, 0);
}

INLINE void write_pixel(global uchar *dst, global const uint *tables, Canvas canvas, uint at, int4 levels) {
    uint red = tables[levels.x], green = tables[256 + levels.y], blue = tables[512 + levels.z];
    uint second = at + canvas.channel_stride, third = second + canvas.channel_stride;
    if (canvas.channels == 1) {
        store_unit(dst + at, min(canvas.size, 4u), (uint4)(red));
    } else if (canvas.size == 1) {
        dst[at] = (uchar)red, dst[second] = (uchar)green, dst[third] = (uchar)blue;
        if (canvas.alpha) dst[at + canvas.alpha] = 255;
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
