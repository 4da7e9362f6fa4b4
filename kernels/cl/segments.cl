/* Where the sort leaves its results. Offsets count words of the scratch buffer. */

typedef struct {
    uint pairs, short_list, long_list;
    uint longest_short;
    uint groups; /* that share the long segments */
} Segments;
