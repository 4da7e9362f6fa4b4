/* Any transpose, by way of local memory. A group reads a box of the loops as whole blocks of the source,
 * and writes its units in the order of the destination. A run is a part of a box that is contiguous
 * in the source.
 *
 * The last boxes on two of the levels may be cut short. So the second and third sources of a nest
 * are no buffers: they count the positions on those levels. */

#define TILE_RANK 6

typedef struct {
    Divisor extent;
    uint inside, outside; /* steps in the tile and in the buffer */
    uint cuts[2];
} TileAxis;

/* One order through a box. */
typedef struct {
    uint items, rank;
    TileAxis axes[TILE_RANK];
} Walk;

typedef struct {
    uint width, extents[2];
    uint run;           /* its bytes in a whole box */
    uint run_steps[2];  /* its bytes for each position on a level that may be cut, if that is in it */
} Boxes;

/* The offset in the tile stands for the destination, and that in the buffer for the first source. */
INLINE Place locate_in_box(const Walk *walk, uint item, uint watched_level) {
    Place place = {0, 0, (uint4)(0), (uint2)(0)};
    UNROLL for (uint i = 0; i < TILE_RANK; i++) {
        if (i >= walk->rank) break;
        const TileAxis *axis = &walk->axes[i];
        uint position = take_digit(&item, axis->extent);
        place.dst += position * axis->inside;
        place.src += position * (uint4)(axis->outside, axis->cuts[0], axis->cuts[1], 0);
        if (i == watched_level) place.watched.y = position;
    }
    return place;
}

/* Starts `count` moves of a walk's item. Those outside the `room` of the box are left out. */
INLINE Place start_in_box(const Walk *walk, const Moves *moves, uint item, uint2 room, uint *count) {
    Place place = locate_in_box(walk, item, moves->level);
    *count = start_moves(moves, &place);
    if (moves->src[1]) *count = min(*count, moves_within(moves, room.x - place.src.y));
    if (moves->src[2]) *count = min(*count, moves_within(moves, room.y - place.src.z));
    if (place.src.y >= room.x || place.src.z >= room.y) *count = 0;
    return place;
}

/* The first level of `in` runs over the blocks of a run. */
KERNEL transpose_boxes(global uchar *dst, global const uchar *src, Nest nest, Boxes boxes, Walk in, Moves reads,
                       Walk out, Moves writes, local uint4 *blocks) {
    local uchar *tile = (local uchar *)blocks;
    Place box = locate(&nest, group_number());
    uint2 room = (uint2)(boxes.extents[0] - box.src.y, boxes.extents[1] - box.src.z);
    uint count, run = boxes.run;
    if (boxes.run_steps[0]) run = min(run, room.x * boxes.run_steps[0]);
    if (boxes.run_steps[1]) run = min(run, room.y * boxes.run_steps[1]);
    ROLLED for (uint item = lane_number(); item < in.items; item += lane_count()) {
        Place place = start_in_box(&in, &reads, item, room, &count);
        uint rest = item, block = take_digit(&rest, in.axes[0].extent);
        if (reads.level == 0) block += skipped_before(&reads, block);
        uint length = sub_sat(run, 16 * block), length_step = reads.level == 0 ? 16 << reads.log_step : 0;
        if (length_step || length == 0) count = min(count, moves_within(&reads, (length + 15) / 16));
        stage_blocks(tile + place.dst, reads.dst << reads.log_step, src, box.src.x + place.src.x, reads.src[0] << reads.log_step,
                     count, length, length_step);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (uint item = lane_number(); item < out.items; item += lane_count()) {
        Place place = start_in_box(&out, &writes, item, room, &count);
        move_staged(dst + (box.dst + place.src.x), writes.src[0] << writes.log_step, tile + place.dst,
                    writes.dst << writes.log_step, count, boxes.width);
    }
}
