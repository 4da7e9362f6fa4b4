/* Copies whose source is contiguous along another axis than their destination.
 *
 * The nest walks tiles. Its second and third sources are no buffers: they count the tile's first
 * row and column. A row is contiguous in the source, and a column in the destination. */

typedef struct {
    uint rows, columns;
    uint row_stride;    /* in the source */
    uint column_stride; /* in the destination */
    Divisor inner;      /* staged columns may span two levels: so many are on the inner one */
    uint outer_stride;
} Matrix;
