/* Linear resizing, as in core/src/plan/scaling.rs. */

/* The start and the step are each a low word and a high one. */
typedef struct {
    uint start[2], step[2], last;
} Spacing;

/* `weight` is the second's. */
typedef struct {
    uint first, second;
    float weight;
} Neighbours;

INLINE Neighbours neighbours(Spacing it, uint position) {
    uint low = it.start[0] + position * it.step[0];
    int whole = (int)(it.start[1] + position * it.step[1] + mul_hi(position, it.step[0]) + (low < it.start[0] ? 1 : 0));
    uint first = (uint)clamp(whole, 0, (int)it.last), fraction = (uint)whole < it.last ? low >> 8 : 0;
    Neighbours both = {first, first + min(fraction, 1u), fraction == 0 ? 0.5f : (float)fraction * 0x1p-24f};
    return both;
}

INLINE float mixed(Neighbours it, float first, float second) { return (1.0f - it.weight) * first + it.weight * second; }
