/* imaginary's two kinds of watermark. */
#ifndef SRV_IMAGINARY_WATERMARK_H
#define SRV_IMAGINARY_WATERMARK_H

#include "server/imaginary/order.h"

img_status srv_imaginary_set_caption(img_caption *, const srv_imaginary_params *, img_size picture,
                                     img_error *);

/* Reads the headers of the step's watermark, so that a bad one is that step's failure. */
img_status srv_imaginary_set_overlay(img_overlay *, const srv_imaginary_step *, img_error *);

#endif
