/* What overlays and captions share: where a picture lies on another, and the kernel that lays it.
 */
#ifndef IMG_STAMP_H
#define IMG_STAMP_H

#include "imaging/ops/pass.h"
#include "kernels/ops/filters.h"

/* Sets `place`, `skipped` and `period`. `gap` is NULL unless the stamp tiles the picture. */
void img_stamp_place(img_stamp *, img_size, double left, double top, img_size picture,
                     const img_size *gap);

/* All but the stamp's planes, of which the item shows `rows`. Those may be empty. */
overlay_task img_stamp_describe(const img_pass_item *, img_range *rows);

#endif
