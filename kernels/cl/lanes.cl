/* The elements of one work-item of a pass: where they lie, and how they are read and written.
 *
 * A work-item has four sets of four lanes, and each lane holds one element in a word. With WIDE it
 * has one element, in the first two lanes. A track is a number that moves by a fixed step with each
 * loop, lane and set: see core/src/plan/pass.rs. Bit 4 * set + lane of a mask stands for one lane. */

#ifdef WIDE
#define IF_WIDE(wide, narrow) wide
#else
#define IF_WIDE(wide, narrow) narrow
#endif

#define ALL_SETS IF_WIDE(1, 4)
/* Where registers are scarce, the sets go through the stages one after another. */
#define SETS IF_ROOMY(ALL_SETS, 1)
#define EACH_SET UNROLL for (uint set = 0; set < SETS; set++)
#define FIRST_LANES (0x1111u >> 4 * (4 - SETS))
#define TRACKS 12

typedef struct {
    uint tracks[TRACKS];
    uint edges[2]; /* two more tracks: the positions on the loops that lanes and sets lie along */
} Steps;

typedef struct {
    Divisor extent;
    Steps steps;
} Level;

typedef struct {
    uint items, rank, tracks, entry_step;
    uint edges[2]; /* where those two loops end */
    Steps start, lane, set;
    Level levels[MAX_RANK];
} Pass;

/* One track of a work-item. */
typedef struct {
    uint first, lane, set;
} Track;

INLINE uint4 places_of(Track track, uint set) { return track.first + set * track.set + (uint4)(0, 1, 2, 3) * track.lane; }

INLINE uint mask_of(uint4 bools) { return bools.x | bools.y << 1 | bools.z << 2 | bools.w << 3; }

INLINE uint4 choose(uint mask, uint4 set, uint4 clear) {
    return (uint4)(mask & 1 ? set.x : clear.x, mask & 2 ? set.y : clear.y, mask & 4 ? set.z : clear.z, mask & 8 ? set.w : clear.w);
}

INLINE uint set_below(uint4 at, uint end) { return mask_of((uint4)(at.x < end, at.y < end, at.z < end, at.w < end)); }

/* The lanes in which the track is below `end`, as an unsigned number. */
INLINE uint lanes_below(Track track, uint end) {
    uint mask = 0;
    if (track.set == 0) return set_below(places_of(track, 0), end) * FIRST_LANES;
    if (track.lane == 0) {
        EACH_SET mask |= track.first + set * track.set < end ? 15u << 4 * set : 0;
    } else {
        EACH_SET mask |= set_below(places_of(track, set), end) << 4 * set;
    }
    return mask;
}

/* Whether each set is wholly in or out of `mask`, and is one aligned unit that runs forwards. */
INLINE bool is_in_units(Track track, uint mask) {
    return track.lane == 1 && ((track.first | track.set) & 3) == 0 && (mask & FIRST_LANES) * 15 == mask;
}

/* Does `ACCESS(type, lane)` for each lane in `mask`, with `at` the places of its set. */
#define BY_LANES(type, places, ACCESS) EACH_SET { \
        uint4 at = places; \
        if (mask >> 4 * set & 1) ACCESS(type, x); \
        if (mask >> 4 * set & 2) ACCESS(type, y); \
        if (mask >> 4 * set & 4) ACCESS(type, z); \
        if (mask >> 4 * set & 8) ACCESS(type, w); \
    }
#define BY_SIZE(places, ACCESS) \
    if (size == 4) BY_LANES(uint, places, ACCESS) \
    else if (size == 1) BY_LANES(uchar, places, ACCESS) \
    else BY_LANES(ushort, places, ACCESS)
#define READ(type, lane) words[set].lane = ((global const type *)src)[at.lane]
#define WRITE_TO(type, lane) ((global type *)dst)[at.lane] = (type)words[set].lane

/* Sets the lanes in `mask`, and leaves the others. A lane's low byte moves it by `entry_step`s. */
INLINE void read_lanes(uint4 *words, global const uchar *src, Track track, uint entry_step, uint size, uint mask) {
    bool is_backwards = track.lane == ~0u;
    Track forwards = {track.first - (is_backwards ? 3 : 0), is_backwards ? 1 : track.lane, track.set};
    if (entry_step != 0) {
        BY_SIZE(places_of(track, set) + (words[set] & 255) * entry_step, READ)
    } else if ((track.lane | track.set) == 0 && mask == FIRST_LANES * 15) {
        /* A constant for each channel is often the same in every lane. */
        uint one = load_unit(src + track.first * size, size).x;
        EACH_SET words[set] = (uint4)(one);
    } else if (is_in_units(forwards, mask)) {
        /* All the loads come first, so that they wait for memory together. */
#define EACH_UNIT EACH_SET if (mask >> 4 * set & 1)
#define UNIT(type) ((global const type *)src)[(forwards.first + set * track.set) / 4]
        if (size == 4) {
            EACH_UNIT words[set] = UNIT(uint4);
        } else if (size == 2) {
            EACH_UNIT words[set].xy = UNIT(uint2);
            EACH_UNIT words[set] = split_elements(words[set], 2);
        } else {
            EACH_UNIT words[set].x = UNIT(uint);
            EACH_UNIT words[set] = split_elements(words[set], 1);
        }
        if (is_backwards) EACH_UNIT words[set] = words[set].wzyx;
    } else {
        BY_SIZE(places_of(track, set), READ)
    }
}

INLINE void write_lanes(global uchar *dst, const uint4 *words, Track track, uint size, uint mask) {
    if (is_in_units(track, mask)) {
#define UNIT_OUT(type) ((global type *)dst)[(track.first + set * track.set) / 4]
        if (size == 4) {
            EACH_UNIT UNIT_OUT(uint4) = words[set];
        } else if (size == 2) {
            EACH_UNIT UNIT_OUT(uint2) = join_elements(words[set], 2).xy;
        } else {
            EACH_UNIT UNIT_OUT(uint) = join_elements(words[set], 1).x;
        }
    } else {
        BY_SIZE(places_of(track, set), WRITE_TO)
    }
}
