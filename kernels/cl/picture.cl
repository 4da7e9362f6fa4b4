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

/* `step` is 1 or -1, and `margin` may be negative too. */
typedef struct {
    uint first, step, from, to, margin;
} Span;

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

INLINE int4 load_components(PLANES, uint4 at) { return (int4)(first[at.x], second[at.y], third[at.z], 0); }

INLINE int4 from_yuv(Source source, int4 yuv) {
    int y = max(yuv.x - (int)source.black, 0) * (int)source.factors[0] + (1 << 19), u = yuv.y - 128, v = yuv.z - 128;
    int red = y + (int)source.factors[1] * v, blue = y + (int)source.factors[4] * u;
    int green = y + (int)source.factors[2] * u + (int)source.factors[3] * v;
    return (int4)(clamp(red >> 20, 0, 255), clamp(green >> 20, 0, 255), clamp(blue >> 20, 0, 255), 0);
}

/* Turns the components of `count` pixels into their levels. Grey is the first. */
INLINE void decode(Source source, int4 *pixels, uint count) {
    if (source.coding == YUV) {
        UNROLL for (uint i = 0; i < 4; i++) if (i < count) pixels[i] = from_yuv(source, pixels[i]);
    } else if (source.coding == RGB565) {
        UNROLL for (uint i = 0; i < 4; i++) if (i < count) {
            int word = pixels[i].x | pixels[i].y << 8;
            pixels[i] = (int4)(word >> 8 & 0xf8, word >> 3 & 0xfc, word << 3 & 0xf8, 0);
        }
    }
    if (source.makes_grey) {
        UNROLL for (uint i = 0; i < 4; i++) if (i < count)
            pixels[i].x = (9798 * pixels[i].x + 19235 * pixels[i].y + 3735 * pixels[i].z + (1 << 14)) >> 15;
    }
}

INLINE void write_pixel(global uchar *dst, global const uint *tables, Canvas canvas, uint at, int4 levels) {
    uint red = tables[levels.x], green = tables[256 + levels.y], blue = tables[512 + levels.z];
    uint second = at + canvas.channel_stride, third = second + canvas.channel_stride;
    if (canvas.channels == 1) {
        store_unit(dst + at, canvas.size, (uint4)(red));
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
