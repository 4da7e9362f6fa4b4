/* Strikes out each turned box that a better one overlaps too much, step for step as in core/src/probiou.rs, which explains it. */

/* From word `gaussians`, each candidate has two blocks: its centre and variances, and its covariance, area and group. */
typedef struct {
    uint gaussians;
    float least, reach;
} Turning;

/* One work-item for each candidate. */
KERNEL describe_turned(global uint *scratch, global const uchar *src, BoxTable table, Suppressing suppressing, HeadRows head, Turning turning) {
    uint place = item_number(), position = place < suppressing.held ? *position_at(scratch, suppressing, 0, place) : NOWHERE;
    if (position == NOWHERE) return;
    uint angle = as_uint(real_after_classes(src, table, head, position, 0));
    float2 turn = as_float2((uint2)(transcendental(COS, angle, 0), transcendental(SIN, angle, 0)));
    float4 corners = corners_of(src, table, 0, position);
    float2 size = corners.zw - corners.xy, squares = size * size, shares = turn * turn;
    float covariance = (squares.x - squares.y) * (turn.x * turn.y), area = size.x > 0.0f && size.y > 0.0f ? size.x * size.y : 0.0f;
    global uint4 *own = (global uint4 *)(scratch + turning.gaussians) + 2 * place;
    float2 centre = (corners.xy + corners.zw) * 0.5f, variances = squares.x * shares + squares.y * shares.yx;
    own[0] = as_uint4((float4)(centre.x, centre.y, variances.x, variances.y));
    own[1] = (uint4)(as_uint(covariance), as_uint(area), group_of(scratch, table, suppressing, position), 0);
}

/* One work-item for each candidate that the next `keep_boxes` takes. */
KERNEL strike_turned(global uint *scratch, Suppressing suppressing, Turning turning) {
    uint place = suppressing.first + item_number();
    if (place >= suppressing.end || (suppressing.first != 0 && scratch[suppressing.states + KEPT] == suppressing.most_kept)) return;
    global uint *position = position_at(scratch, suppressing, 0, place);
    if (*position == NOWHERE) return;
    global const uint4 *all = (global const uint4 *)(scratch + turning.gaussians);
    ROLLED for (uint better = 0; better < place; better++) {
        /* Its own is read each time, since a Mali has too few registers. */
        float4 own = as_float4(all[2 * place]), other = as_float4(all[2 * better]);
        float2 apart = other.xy - own.xy, squares = apart * apart, sums = other.zw + own.zw;
        if (!(squares.x < turning.reach * sums.x && squares.y < turning.reach * sums.y)) continue;
        uint4 a = all[2 * better + 1], b = all[2 * place + 1];
        float covariance = as_float(a.x) + as_float(b.x), determinant = sums.x * sums.y - covariance * covariance;
        if (a.z != b.z || !(determinant > 0.0f)) continue;
        float distance = sums.x * squares.y + sums.y * squares.x - 2.0f * covariance * (apart.x * apart.y);
        float decay = as_float(exponential(divide_floats(as_uint(-6.0f * distance), as_uint(determinant))));
        if (4.0f * (as_float(a.y) * as_float(b.y)) * decay > turning.least * determinant) {
            *position |= STRUCK;
            return;
        }
    }
}
