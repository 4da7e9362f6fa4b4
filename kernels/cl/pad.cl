/* Writes a dense tensor together with its border. */

/* In the order of `PadMode`. */
enum { CONSTANT, EDGE, REFLECT, WRAP };

/* One level of the output. */
typedef struct {
    Divisor extent;
    uint dst, src;
    uint before, kept;
    Divisor period; /* of a wrapped or reflected border */
    uint phase;     /* where in a period position 0 lies */
} Side;

typedef struct {
    uint items, rank, mode, width;
    uint dst, src, pattern[2];
    Side moved; /* the level of the moves, of which `sides` only counts the starts */
    Side sides[MAX_RANK];
} Frame;

/* Positions of the output whose reads move evenly. */
typedef struct {
    uint from, step; /* in bytes */
    uint length;
    uint is_constant;
} Stretch;

INLINE Stretch stretch_at(const Side *side, uint mode, uint position) {
    uint inside = position - side->before;
    Stretch stretch = {inside * side->src, side->src, side->kept - inside, 0};
    if (inside < side->kept) return stretch;
    if (mode <= EDGE) {
        bool is_before = position < side->before;
        Stretch edge = {is_before ? 0 : (side->kept - 1) * side->src, 0, is_before ? -inside : ~0u, mode == CONSTANT};
        return edge;
    }
    uint phase = take_digit(&position, side->period), rest = side->period.value - side->phase;
    phase = phase < rest ? phase + side->phase : phase - rest;
    bool is_back = phase >= side->kept;
    uint read = is_back ? side->period.value - phase : phase;
    Stretch folded = {read * side->src, is_back ? -side->src : side->src, is_back ? read : side->kept - read, 0};
    return folded;
}

/* The constant, as a unit of each type. */
#define CONSTANT_uchar (uchar)frame.pattern[0]
#define CONSTANT_ushort (ushort)frame.pattern[0]
#define CONSTANT_uint frame.pattern[0]
#define CONSTANT_uint2 (uint2)(frame.pattern[0], frame.pattern[1])
#define CONSTANT_uint4 (uint4)(CONSTANT_uint2, CONSTANT_uint2)

KERNEL pad(global uchar *dst, global const uchar *src, Frame frame, Moves moves) {
    uint item = item_number(), to = frame.dst, from = frame.src, is_constant = 0, position = 0;
    if (item >= frame.items) return;
    UNROLL for (uint level = 0; level < MAX_RANK; level++) {
        if (level >= frame.rank) break;
        const Side *side = &frame.sides[level];
        uint digit = take_digit(&item, side->extent);
        if (level == moves.level) {
            position = digit + skipped_before(&moves, digit);
        } else {
            Stretch stretch = stretch_at(side, frame.mode, digit);
            to += digit * side->dst;
            from += stretch.from;
            is_constant |= stretch.is_constant;
        }
    }
    uint to_step = moves.dst << moves.log_step;
    ROLLED for (uint left = moves_within(&moves, sub_sat(moves.extent, position)); left != 0;) {
        Stretch stretch = stretch_at(&frame.moved, frame.mode, position);
        uint count = min(left, moves_within(&moves, stretch.length));
        /* A constant is read too, from the nearest edge, so that neighbouring items stay in step. */
        bool keeps = !(is_constant | stretch.is_constant);
#define OR_CONSTANT(unit) (keeps ? unit : constant_of_type)
#define PAD(type) { \
            type constant_of_type = CONSTANT_##type; \
            MOVE_UNITS(type, dst + (to + position * moves.dst), to_step, global, src + (from + stretch.from), \
                       stretch.step << moves.log_step, count, OR_CONSTANT) \
        }
        BY_WIDTH(frame.width, PAD)
        left -= count;
        position += count << moves.log_step;
    }
}
