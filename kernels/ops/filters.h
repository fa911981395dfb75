/* Tasks of the kernels that filter grey or RGB. A work-group makes one row, or to rotate, a tile.
 */
#ifndef KERNELS_FILTERS_H
#define KERNELS_FILTERS_H

#include "kernels/ops/planes.h"

typedef struct {
    row_task base;
    int32_t reach, unused; /* from the centre of the window to its edge */
} median_task;

/* Its weights follow it, as int32_t. OpenCL C has no flexible arrays. */
typedef struct {
    int32_t reach;
    int32_t shift;   /* the weights' bits of fraction, at least 1 */
    int32_t average; /* they sum to one, so they filter alpha too. Otherwise it is kept */
} convolve_table;

typedef struct {
    row_task base;
    plane_set blurred; /* the target's rows */
} sharpen_task;

typedef struct {
    row_task base;
    plane_set stamp;                   /* the rows of it that lie in the target's */
    uint32_t left, top, columns, rows; /* where those are */
    uint32_t period_x, period_y;       /* as in img_stamp. Repeating rows are all there */
    uint32_t opacity, unused;
} overlay_task;

typedef struct {
    row_task base;
    int32_t left, top; /* of the source in the target */
    int32_t source_height, mirror;
} extend_task;

enum { ROTATE_ANGLE_BITS = 28, ROTATE_WEIGHT_BITS = 10 };
enum { ROTATE_TILE_WIDTH = ROW_GPU_GROUP, ROTATE_TILE_ROWS = 32 };

typedef struct {
    row_task base;
    int32_t cosine, sine;
    uint32_t source_height, height; /* of the whole images, which turn about their centres */
    uint8_t background[4];
    uint32_t unused;
} rotate_task;

#endif
