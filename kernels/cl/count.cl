/* Reads the tensors that say what each picture shows. */

enum { NO_COUNT, SIGNED_COUNT, UNSIGNED_COUNT };

typedef struct {
    uint kind, offset;
} Count;

/* Volatile, so that what was checked is what is used, whatever another queue writes meanwhile. */
INLINE uint word_at(global const uchar *buffer, uint at) { return *(volatile global const uint *)(buffer + at); }

INLINE uint rows_in_use(global const uchar *buffer, Count count, uint room) {
    uint used = count.kind == NO_COUNT ? room : word_at(buffer, count.offset);
    return min(count.kind == SIGNED_COUNT ? (uint)max((int)used, 0) : used, room);
}

INLINE bool is_in_use(global const uchar *buffer, Count count, uint number) { return number < rows_in_use(buffer, count, UINT_MAX); }
