/* What the summaries of kernels/ops/summary.h say of their picture. */
#ifndef IMG_SUMMARIES_H
#define IMG_SUMMARIES_H

#include "imaging/recipe.h"

/* All but the border that the spec trims; all, if nothing else is there. */
img_rect img_find_content(const img_image *extremes, img_size picture, const img_spec *);

/* The 1st and 99th percentiles of lightness; 0 and 255 for a flat picture. */
img_levels img_find_levels(const img_image *histogram);

enum { IMG_INTEREST_SIDE = 256 }; /* the most that such a summary may have */

/* The centre of the best window along one axis. Both are fractions of the side. */
double img_find_focus(const img_image *interest, bool vertical, double window);

#endif
