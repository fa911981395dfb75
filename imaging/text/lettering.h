/* A caption, set for a picture of some size. Measuring it takes no memory to speak of, so that the
 * plan can count what drawing will. Glyphs are unhinted, and placed to a fraction of a pixel. */
#ifndef IMG_LETTERING_H
#define IMG_LETTERING_H

#include "imaging/error.h"
#include "imaging/recipe.h"

typedef struct {
    const img_caption *caption; /* borrowed */
    double size, wrap;          /* in pixels: the font's em, and the longest line */
    img_size block;             /* may be empty, or larger than the picture */
    img_offset corner;          /* of the block, in the picture */
} img_lettering;

img_status img_lettering_measure(img_lettering *out, const img_caption *, img_size picture,
                                 img_error *);

/* Adds the coverage of a window of the block to a plane of that window's size. False when out of
 * memory. */
bool img_lettering_draw(const img_lettering *, img_rect window, uint8_t *plane, size_t pitch);

#endif
