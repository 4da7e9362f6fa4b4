/* Where the numbers of some objects lie. Strides go from object to object, from point to point, and within one. */
typedef struct {
    uint offset, strides[3];
} Points;
