/* What both kernels of a drawing know. core/src/overlay/ explains the shapes. */

#define HUES 16
#define INK HUES
#define WHITE (HUES + 1)
#define MOST_LETTERS 64
#define SLOPE_BITS 14

/* The tables are words: the colours, the limbs from LIMBS, and from GLYPHS a code and four words of rows for each. */
#define LIMBS 32
#define GLYPHS 96

/* The scratch buffer starts with the number of objects in use. From word 4 each has `parts` shapes, which are their bounds
 * and their form. The letters of each label follow from word `letters`. An object's first parts are its sides, and
 * then come its label's two, its limbs and its points. */
typedef struct {
    uint sides[2], scale, columns, is_turned, has_labels, points, has_visibility, limbs, glyphs, objects, letters;
    float visibility;
    Divisor parts;
} Scene;

/* A form is one of these and its colour, in a byte each, and any run in the third. Then a stroke has its start and its
 * slope, and a text its first letter. */
enum { BLOCK, FLAT_STROKE, STEEP_STROKE, DOT, TEXT };

INLINE float number_of(global const uchar *buffer, Points it, uint object, uint point, uint number) {
    return as_float(word_at(buffer, it.offset + object * it.strides[0] + point * it.strides[1] + number * it.strides[2]));
}

INLINE uint class_of(global const uchar *rows, Points it, uint object) {
    return (uint)fmin(fmax(number_of(rows, it, object, 0, 5), 0.0f), 0x1p24f);
}
