/* Decodes index tuples, and walks the slices that they name.
 *
 * A tuple's key is the offset of its slice, counted from the lowest slice in units of `key_bytes`.
 * Two tuples collide exactly if their keys are equal.
 *
 * Another queue may change the indices at any moment. So a key becomes an address only after a check
 * of that very key against NO_KEY, and no loop relies on two decodings of a tuple to agree. */

#define NO_KEY 0xffffffffu

/* The first words of the scratch buffer. */
enum { SKIPPED, VALID, SHORT_CHAINS, LONG_CHAINS };

typedef struct {
    Divisor extent;
    uint values, indices, key_step;
} BatchAxis;

typedef struct {
    uint extent, key_step;
} Target;

typedef struct {
    uint first, count; /* the tuples of this batch */
    uint rank, components;
    uint offset, component_stride;
    uint index_size, sign_bit, wraps;
    uint first_key;
    BatchAxis batch[MAX_RANK];
    Target targets[MAX_RANK];
} Tuples;

typedef struct {
    uint key; /* NO_KEY if out of range */
    uint values;
    uint counts; /* 1 if out of range, unless it is a selector's unused place */
} Tuple;

INLINE Tuple decode(global const uchar *indices, const Tuples *tuples, uint number) {
    Tuple tuple = {tuples->first_key, 0, 1};
    uint at = tuples->offset;
    number += tuples->first;
    UNROLL for (uint i = 0; i < MAX_RANK; i++) {
        if (i >= tuples->rank) break;
        uint position = take_digit(&number, tuples->batch[i].extent);
        tuple.values += position * tuples->batch[i].values;
        tuple.key += position * tuples->batch[i].key_step;
        at += position * tuples->batch[i].indices;
    }
    uint valid = 1; /* Mesa cannot keep a bool in a Midgard register */
    UNROLL for (uint i = 0; i < MAX_RANK; i++) {
        if (i >= tuples->components) break;
        global const uchar *index = indices + (at + i * tuples->component_stride);
        uint size = tuples->index_size, extent = tuples->targets[i].extent;
        uint low = *(global const uint *)index;
        uint high = size == 8 ? ((global const uint *)index)[1] : low & tuples->sign_bit ? ~0u : 0;
        tuple.counts &= !is_unused(low, high);
        if (tuples->wraps && high == ~0u) {
            low += extent;
            high += low < extent;
        }
        valid &= high == 0 && low < extent;
        tuple.key += low * tuples->targets[i].key_step;
    }
    if (!valid) tuple.key = NO_KEY;
    tuple.counts &= !valid;
    return tuple;
}

typedef struct {
    Divisor extent;
    uint dst, src;
} SliceAxis;

/* A slice, cut into units of `width` bytes. */
typedef struct {
    uint items;
    Divisor units, row;
    uint width, key_bytes;
    uint rank, dst, src;
    SliceAxis axes[MAX_RANK];
} Slice;

typedef struct {
    uint dst, src;
} Offsets;

INLINE Offsets locate_unit(const Slice *slice, uint unit) {
    uint along = take_digit(&unit, slice->row) * slice->width;
    Offsets offsets = {slice->dst + along, slice->src + along};
    UNROLL for (uint i = 0; i < MAX_RANK; i++) {
        if (i >= slice->rank) break;
        uint position = take_digit(&unit, slice->axes[i].extent);
        offsets.dst += position * slice->axes[i].dst;
        offsets.src += position * slice->axes[i].src;
    }
    return offsets;
}

/* Adds up `count` over the group, so that `total` takes one global atomic. `*sum` starts at 0, with
 * a barrier since, and every item must call this. */
INLINE void add_up(global uint *total, local uint *sum, uint count) {
    if (count != 0) atomic_add(sum, count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane_number() == 0 && *sum != 0) atomic_add(total, *sum);
}
