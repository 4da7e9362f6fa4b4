/* Scatter in which the last update wins.
 *
 * The first tuple to claim a key owns it, and a hash table keeps the highest number that claimed it.
 * The owner then writes the update with that number, so the order of the claims does not matter.
 *
 * Where keys are dense, a bitmap decides the owner. Only the others then enter the table, and most
 * keys have no others. */

/* Offsets count words. */
typedef struct {
    uint buckets, bucket_mask;
    uint seed;              /* 0 if every key has a bucket of its own */
    uint bitmap, word_bits; /* 0 if there is none; the log of its length */
    uint owners;            /* a byte for each tuple */
    uint by_exchange;       /* whether to write a word by an atomic */
} Table;

/* A bucket holds a number plus 1, under some bits of its key's hash that spare most rivals a decode. */
#define NUMBERS 0x7fffffu

typedef struct {
    uint claim, first_probe;
} Entry;

INLINE Entry entry_of(const Table *table, uint key, uint number) {
    uint hash = (key ^ table->seed) * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    Entry entry = {(hash & ~NUMBERS) | (number + 1), table->seed ? hash ^ hash >> 16 : key};
    return entry;
}

/* The table is at most half full, and these growing steps visit every bucket. */
#define FOR_PROBES(probe, entry, goes_on) for (uint probe = (entry).first_probe, step = 1; goes_on; probe += step++)

/* Every item of a group must call this. `meeting` has 2 * MAX_GROUP + 1 words. */
INLINE void claim_key(global const uchar *indices, global uint *scratch, const Tuples *tuples, const Table *table,
                      local uint *meeting) {
    local uint *keys = meeting, *latest = keys + MAX_GROUP, *skipped = latest + MAX_GROUP;
    uint number = item_number(), lane = lane_number();
    Tuple tuple = {NO_KEY, 0, 0};
    if (number < tuples->count) tuple = decode(indices, tuples, number);
    uint key = tuple.key;
    Entry entry = entry_of(table, key, number);

    /* A first round within the group keeps a popular key from queueing at one global bucket. */
    uint bucket = entry.claim >> 24 & (lane_count() - 1);
    keys[lane] = key;
    latest[lane] = 0;
    if (lane == 0) *skipped = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (key != NO_KEY) atomic_max(&latest[bucket], lane);
    add_up(&scratch[SKIPPED], skipped, tuple.counts);

    uint enters = key != NO_KEY && (latest[bucket] == lane || keys[latest[bucket]] != key), owns = 0;
    if (enters && table->bitmap) {
        /* Neighbouring keys, which may be popular together, are in different words. */
        uint word = key & ((1u << table->word_bits) - 1), bit = 1u << (key >> table->word_bits);
        owns = !(atomic_or(&scratch[table->bitmap + word], bit) & bit);
    }
    if (enters && !owns) {
        FOR_PROBES(probe, entry, true) {
            global uint *bucket = &scratch[table->buckets + (probe & table->bucket_mask)];
            uint rival = atomic_cmpxchg(bucket, 0, entry.claim);
            if (rival == 0) {
                owns = !table->bitmap;
                break;
            }
            if ((rival ^ entry.claim) <= NUMBERS && (table->seed == 0 || decode(indices, tuples, (rival & NUMBERS) - 1).key == key)) {
                if (rival < entry.claim) atomic_max(bucket, entry.claim);
                break;
            }
        }
    }
    if (number < tuples->count) ((global uchar *)(scratch + table->owners))[number] = owns;
}

KERNEL claim(global const uchar *indices, global uint *scratch, Tuples tuples, Table table) {
    local uint meeting[2 * MAX_GROUP + 1];
    claim_key(indices, scratch, &tuples, &table, meeting);
}

/* Claims mostly wait for memory, and a fill of the output hides that. */
KERNEL fill_and_claim(global const uchar *indices, global uint *scratch, global uchar *dst, Tuples tuples,
                      Table table, Nest nest, Filling filling) {
    local uint meeting[2 * MAX_GROUP + 1];
    if (item_number() < nest.items) fill_block(dst, &nest, filling);
    if (group_number() * lane_count() >= tuples.count) return;
    claim_key(indices, scratch, &tuples, &table, meeting);
}

KERNEL write_latest(global uchar *dst, global const uchar *indices, global const uchar *updates,
                    global const uint *scratch, Tuples tuples, Slice slice, Table table) {
    uint number = item_number();
    if (number >= slice.items) return;
    Offsets at = locate_unit(&slice, take_digit(&number, slice.units));
    uint owns = ((global const uchar *)(scratch + table.owners))[number];
    Tuple tuple = decode(indices, &tuples, number);
    /* Another queue may have changed the indices since the claim, so the key is checked afresh. */
    if (!owns || tuple.key == NO_KEY) return;

    /* The owner is mostly the latest too, so its own update is fetched beside the bucket. */
    uint4 unit = load_unit(updates + (at.src + tuple.values), slice.width);
    Entry entry = entry_of(&table, tuple.key, number);
    /* The loop has one exit: with breaks, Mesa 22 on llvmpipe loses what it found. */
    uint latest = tuple.values, searches = 1;
    FOR_PROBES(probe, entry, searches) {
        uint rival = scratch[table.buckets + (probe & table.bucket_mask)];
        bool is_other = rival != 0 && rival != entry.claim;
        /* Where every key has a bucket of its own, the table may be full, and a search would not end. */
        searches = is_other && table.seed != 0;
        if (is_other && (rival ^ entry.claim) <= NUMBERS) {
            Tuple other = decode(indices, &tuples, (rival & NUMBERS) - 1);
            searches &= other.key != tuple.key;
            latest = other.key == tuple.key && rival > entry.claim ? other.values : latest;
        }
    }
    if (latest != tuple.values) unit = load_unit(updates + (at.src + latest), slice.width);
    global uchar *to = dst + (at.dst + tuple.key * slice.key_bytes);
    if (table.by_exchange) atomic_xchg((global uint *)to, unit.x);
    else store_unit(to, slice.width, unit);
}
