/* The passes there are. Resizing, composing and extending take any model; the rest, grey or RGB. */
#ifndef IMG_OPS_H
#define IMG_OPS_H

#include "imaging/ops/pass.h"

extern const img_op img_resize_op, img_compose_op, img_rotate_op, img_median_op, img_convolve_op,
    img_sharpen_op, img_extend_op, img_overlay_op, img_caption_op, img_extremes_op,
    img_histogram_op, img_interest_op;

img_pass img_resize_pass(img_shape in, img_size out, img_resize);
img_pass img_compose_pass(img_shape in, img_shape out, const img_compose *);

/* Pads planes of one size with their own edges, or their mirror images. */
img_pass img_extend_pass(img_shape, img_margins, bool mirror);

/* Up to 45 degrees either way. The input must be able to hold the background. */
img_pass img_rotate_pass(img_shape, double degrees, img_rgba background);

img_pass img_median_pass(img_shape, unsigned window);
img_pass img_convolve_pass(img_shape, const img_convolution *); /* which it borrows */
img_pass img_sharpen_pass(img_shape, double sigma);

/* Borrows the overlay's planes. The input is RGB unless they are grey. If none of it would show,
 * the stamp's place is empty, and the pass must be left out. */
img_pass img_overlay_pass(img_shape, const img_overlay *);

/* The input must be able to hold the colour. */
img_pass img_caption_pass(img_shape, const img_lettering *);

/* Its result is no picture, so it ends a chain. */
img_pass img_summary_pass(img_shape, img_summary);

#endif
