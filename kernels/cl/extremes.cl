/* Finds the best element of each segment, and its position. */

/* A size of 0 leaves that output out. `is_later` says that the input is the records of an earlier
 * launch. */
typedef struct {
    uint takes_last, value_size, index_size, is_later;
} Seeking;

/* A record holds an element, and here its position. */
#define RECORDED_POSITION 8

/* Of equal keys, the one with the greater turn wins. */
typedef struct {
    uint4 high, low, turn;
} Leaders;

INLINE Leaders better_of(Leaders a, Leaders b) {
    int4 by_turn = b.turn > a.turn, by_low = IF_WIDE((b.low > a.low) | ((b.low == a.low) & by_turn), by_turn);
    int4 wins = (b.high > a.high) | ((b.high == a.high) & by_low);
    Leaders best = {max(a.high, b.high), select(a.low, b.low, wins), select(a.turn, b.turn, wins)};
    return best;
}

/* A cluster past the count has no segments. It stays for its group's barriers, since PoCL miscompiles those after a return. */
INLINE Member join_in_use(const Nest *nest, const Segments *segments, global const uint *in_use, Counting counting) {
    Member member = join_cluster(nest, segments);
    if (is_past_count(in_use, counting, group_number() * (lane_count() >> segments->log_lanes) + member.cluster)) member.segments = 0;
    return member;
}

KERNEL find_extremes(global uchar *values, global uchar *indices, global const uchar *src, global const uint *in_use,
                     Nest nest, Segments segments, Keying keying, Seeking seeking, Counting counting) {
    local uint4 exchanged[CLUSTER_GROUP];
    Member member = join_in_use(&nest, &segments, in_use, counting);
    uint rounds = rounds_of(&segments, member), apart = 1u << segments.log_lanes, slot = member.chunk * segments.chunk_slots + member.member;
    /* A member meets the winner of a tie first. Until it has met all, its turns are slots. */
    if (seeking.takes_last) slot += (rounds * AHEAD - 1) * apart, apart = -apart;
    Leaders best = {(uint4)(0), (uint4)(0), (uint4)(slot)};
    ROLLED for (; rounds != 0; rounds--, slot += AHEAD * apart) {
        Keys keys[AHEAD];
        load_keys_ahead(keys, src, &segments, keying, member, slot, apart);
        EACH_AHEAD(i) {
            int4 wins = (keys[i].high > best.high) | IF_WIDE((keys[i].high == best.high) & (keys[i].low > best.low), 0);
            best.high = max(best.high, keys[i].high);
            best.low = select(best.low, keys[i].low, wins);
            best.turn = select(best.turn, (uint4)(slot + i * apart), wins);
        }
    }
    best.turn = min(best.turn, (uint4)(last_slot(&segments)));
    if (!segments.by_columns) best.turn = min(4 * best.turn + QUAD, (uint4)(segments.len - 1));
    if (!seeking.takes_last) best.turn = ~best.turn;
    FOR_EACH_EXCHANGE(turn, &segments) {
        uint distance = distance_at(&segments, turn);
        Leaders other;
        other.high = exchange(exchanged, &segments, distance, best.high);
        other.low = IF_WIDE(exchange(exchanged, &segments, distance, best.low), best.low);
        other.turn = exchange(exchanged, &segments, distance, best.turn);
        best = better_of(best, other);
    }
    ROLLED for (uint i = segments.by_columns ? 4 : 1; i < 4; i++) {
        Leaders turned = {best.high.yzwx, best.low.yzwx, best.turn.yzwx};
        best = better_of(best, turned);
    }

    uint count = results_of(member), further = member.chunk * RECORD;
    uint4 positions = seeking.takes_last ? best.turn : ~best.turn;
    if (seeking.value_size == 0 && !seeking.is_later) {
        store_quad(indices, member.at.z, segments.steps[2], seeking.index_size, count, positions, (uint4)(0));
        return;
    }
    ROLLED for (uint i = 0; i < count; i++) {
        uint4 at = member.at + i * four(segments.steps);
        uint position = pick(positions, i);
        global const uchar *element = src + (at.x + offset_in_segment(&segments, position));
        if (seeking.is_later) position = *(global const uint *)(element + RECORDED_POSITION);
        if (seeking.value_size != 0) store_unit(values + (at.y + further), segments.size, load_unit(element, segments.size));
        if (seeking.index_size != 0) store_unit(indices + (at.z + further), seeking.index_size, (uint4)(position, 0, 0, 0));
    }
}

#ifndef WIDE
/* The greater of each pair of half words. */
INLINE uint4 greater_halves(uint4 a, uint4 b) { return as_uint4(max(as_ushort8(a), as_ushort8(b))); }

/* Segments of up to 256 bytes that lie side by side, as the classes of a picture do. A work-item takes a block of 16 segments.
 * A key and its turn share half a word, so each element costs one comparison. The nest's line runs over blocks. */
KERNEL find_extreme_bytes(global uchar *values, global uchar *indices, global const uchar *src, global const uint *in_use,
                          Nest nest, Segments segments, Keying keying, Seeking seeking, Counting counting) {
    if (item_number() >= nest.items || is_past_count(in_use, counting, item_number())) return;
    Place place = locate(&nest, item_number());
    uint4 at = place.src + 16 * place.along * four(segments.steps), even = (uint4)(0), odd = (uint4)(0);
    uint count = min(segments.width - 16 * place.along, 16u);
    uint flip = (((keying.sign_bit ^ keying.flip) >> 16 & 0xff00) | (seeking.takes_last ? 0 : 0xff)) * 0x10001;
    ROLLED for (uint position = 0; position < segments.len; position++, at.x += segments.outermost_stride) {
        uint4 block = read_block(src, at.x, 0, count);
        even = greater_halves(even, (block << 8 & 0xff00ff00u) ^ (position * 0x10001 ^ flip));
        odd = greater_halves(odd, (block & 0xff00ff00u) ^ (position * 0x10001 ^ flip));
    }
    even ^= flip, odd ^= flip;
    uint4 best = (even >> 8 & 0xff00ffu) | (odd & 0xff00ff00u), positions = (even & 0xff00ffu) | (odd << 8 & 0xff00ff00u);
    if (count == 16 && seeking.value_size == 0 && seeking.index_size == 1 && segments.steps[2] == 1 && at.z % 16 == 0) {
        store_unit(indices + at.z, 16, positions);
        return;
    }
    ROLLED for (; count != 0; count = sub_sat(count, 4u), at += 4 * four(segments.steps), best = best.yzwx, positions = positions.yzwx) {
        if (seeking.value_size != 0) store_quad(values, at.y, segments.steps[1], 1, min(count, 4u), split_elements(best, 1), (uint4)(0));
        if (seeking.index_size != 0) {
            store_quad(indices, at.z, segments.steps[2], seeking.index_size, min(count, 4u), split_elements(positions, 1), (uint4)(0));
        }
    }
}
#endif
