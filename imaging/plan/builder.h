/* Builds a chain with as few passes as it can. Crops, turns and flips wait to become part of the
 * next resize, and whatever happens to each pixel alone waits to become one composing pass.
 *
 * The first error sticks, and later calls do no harm. */
#ifndef IMG_BUILDER_H
#define IMG_BUILDER_H

#include "imaging/ops/render.h"
#include "imaging/plan/geometry.h"

typedef struct {
    img_chain chain;
    uint64_t max_pixels;
    img_error error;

    img_shape made; /* by the last pass, or the decoder */
    /* Still to be done. While a move waits, `compose` has at most a profile. */
    bool moves;
    img_geometry geometry;
    img_compose compose;
    bool gray, alpha; /* what the picture will be once they are done */

    img_geometry first_move;
} img_builder;

/* `profile` is the one to convert from, or NULL. */
img_builder img_builder_start(img_shape source, unsigned orientation, const img_icc *profile,
                              uint64_t max_pixels);

void img_builder_crop(img_builder *, img_rect);
void img_builder_turn(img_builder *, unsigned quarters, img_flip);
void img_builder_resize(img_builder *, const img_spec *, img_rgba background);
void img_builder_tone(img_builder *, const img_tone *);
void img_builder_pad(img_builder *, img_margins, img_pad_mode, img_rgba background);
void img_builder_round(img_builder *, uint32_t radius);
void img_builder_flatten(img_builder *, img_rgba matte);

/* Makes the picture able to hold a colour. */
void img_builder_allow(img_builder *, img_rgba);

/* Does all that waits, and gives the grey or RGB that a pass added next will take. */
img_shape img_builder_settle(img_builder *);
void img_builder_add(img_builder *, img_pass);

/* Ends the chain in these planes. Their size is ignored. */
void img_builder_finish(img_builder *, img_shape);

#endif
