/* Where an output's pixels come from: orientation, crop, turns, flips and fit, as one mapping. */
#ifndef IMG_GEOMETRY_H
#define IMG_GEOMETRY_H

#include "imaging/error.h"
#include "imaging/ops/resample.h"

/* One axis of the stored image, in its pixels. */
typedef struct {
    uint32_t first, count; /* what the crop leaves; a filter sees nothing else */
    double start, step;    /* output pixel i covers `step` from start + i * step */
    uint32_t pixels;       /* of the output */
    bool reversed;         /* the output shows them last to first */
} img_axis;

typedef struct {
    img_axis axes[2];
    bool transposed; /* the stored image's rows become columns */
    img_size canvas;
    img_rect picture; /* on the canvas; the rest is padding */
} img_geometry;

img_geometry img_geometry_start(img_size stored, unsigned orientation);
img_status img_geometry_crop(img_geometry *, img_rect, img_error *);
void img_geometry_turn(img_geometry *, unsigned quarters, img_flip then);

/* Comes last, and fills in the rest from the spec's box, fit, enlarge, window, gravity and dpr. */
img_status img_geometry_fit(img_geometry *, const img_spec *, uint64_t max_pixels, img_error *);

/* Refuses an output, or a picture on the way to one, that is too large. */
img_status img_check_pixels(double width, double height, uint64_t max_pixels, img_error *);

#endif
