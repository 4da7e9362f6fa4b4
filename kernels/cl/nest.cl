/* Maps a work-item to its place in a nest of loops. */

typedef struct {
    Divisor extent;
    uint dst, src[4];
} Axis;

typedef struct {
    uint items;
    Divisor line; /* items along the innermost level */
    uint rank, dst, src[4];
    Axis axes[MAX_RANK];
} Nest;

typedef struct {
    uint along; /* the position in the line */
    uint dst;   /* where the line starts */
    uint4 src;
    uint2 watched; /* the positions on two levels of the caller's choice; level 0 is the line */
} Place;

INLINE Place locate_watching(const Nest *nest, uint item, uint first_level, uint second_level) {
    uint along = take_digit(&item, nest->line);
    Place place = {along, nest->dst, four(nest->src), (uint2)(along)};
    UNROLL for (uint i = 0; i < MAX_RANK; i++) {
        if (i >= nest->rank) break;
        uint position = take_digit(&item, nest->axes[i].extent);
        place.dst += position * nest->axes[i].dst;
        place.src += position * four(nest->axes[i].src);
        if (first_level == i + 1) place.watched.x = position;
        if (second_level == i + 1) place.watched.y = position;
    }
    return place;
}

INLINE Place locate(const Nest *nest, uint item) { return locate_watching(nest, item, 0, 0); }

/* A work-item may repeat its move along one level, `step` positions apart. That shares the
 * arithmetic, and lets its loads wait for memory together. An extent of 0 means no repeats. */
typedef struct {
    uint level, step, extent;
    uint dst, src[4];
} Repeat;

/* From the item's own position, the second that it watches, to the end of the level. */
INLINE uint positions_left(const Repeat *repeat, Place place) { return sub_sat(repeat->extent, place.watched.y); }

INLINE bool is_repeated(const Repeat *repeat, uint left, uint i) { return i == 0 || i * repeat->step < left; }
