/* Finds the best element of each fiber, and its position. */

/* A size of 0 leaves that output out. `is_later` says that the input is the records of an earlier
 * launch. */
typedef struct {
    uint takes_last, value_size, index_size, is_later;
} Seeking;

/* A record holds an element, and here its position. */
#define RECORDED_POSITION 8

/* Of equal keys, the one with the greater turn wins. No element has the turn 0. */
typedef struct {
    uint4 high, low, turn;
} Leaders;

INLINE Leaders better_of(Leaders a, Leaders b) {
    int4 by_turn = b.turn > a.turn, by_low = IF_WIDE((b.low > a.low) | ((b.low == a.low) & by_turn), by_turn);
    int4 wins = (b.high > a.high) | ((b.high == a.high) & by_low);
    Leaders best = {max(a.high, b.high), select(a.low, b.low, wins), select(a.turn, b.turn, wins)};
    return best;
}

KERNEL find_extremes(global uchar *values, global uchar *indices, global const uchar *src, Nest nest, Fibers fibers,
                     Keying keying, Seeking seeking) {
    local uint4 cells[MAX_GROUP];
    Member member = join_team(&nest, &fibers);
    uint lanes = 1u << fibers.log_lanes, first = member.chunk * fibers.chunk_slots;
    Leaders best = {(uint4)(0), (uint4)(0), (uint4)(0)};
    ROLLED for (uint i = member.member; i < fibers.chunk_slots; i += lanes) {
        uint count = filled(&fibers, member, first + i);
        if (count == 0) break;
        Keys keys = load_keys(src, &fibers, keying, member, first + i, count);
        uint4 positions = positions_of(&fibers, first + i), mask = as_uint4(are_filled(count));
        Leaders next = {keys.high & mask, keys.low & mask, (seeking.takes_last ? positions + 1 : ~positions) & mask};
        best = better_of(best, next);
    }
    FOR_EACH_EXCHANGE(turn, &fibers) {
        uint distance = distance_at(&fibers, turn);
        Leaders other;
        other.high = exchange(cells, &fibers, distance, best.high);
        other.low = IF_WIDE(exchange(cells, &fibers, distance, best.low), best.low);
        other.turn = exchange(cells, &fibers, distance, best.turn);
        best = better_of(best, other);
    }
    ROLLED for (uint i = fibers.by_columns ? 4 : 1; i < 4; i++) {
        Leaders turned = {best.high.yzwx, best.low.yzwx, best.turn.yzwx};
        best = better_of(best, turned);
    }

    uint count = results_of(member), further = member.chunk * RECORD;
    uint4 positions = seeking.takes_last ? best.turn - 1 : ~best.turn;
    if (seeking.value_size == 0 && !seeking.is_later) {
        store_quad(indices, member.at.z, fibers.steps[2], seeking.index_size, count, positions, (uint4)(0));
        return;
    }
    ROLLED for (uint i = 0; i < count; i++) {
        uint4 at = member.at + i * four(fibers.steps);
        uint position = pick(positions, i);
        global const uchar *element = src + (at.x + offset_in_fiber(&fibers, position));
        if (seeking.is_later) position = *(global const uint *)(element + RECORDED_POSITION);
        if (seeking.value_size != 0) store_unit(values + (at.y + further), fibers.size, load_unit(element, fibers.size));
        if (seeking.index_size != 0) store_unit(indices + (at.z + further), seeking.index_size, (uint4)(position, 0, 0, 0));
    }
}
