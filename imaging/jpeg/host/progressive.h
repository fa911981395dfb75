/* Our own decoder for progressive JPEGs, behind img_jpeg_decode_host. */
#ifndef IMG_JPEG_HOST_PROGRESSIVE_H
#define IMG_JPEG_HOST_PROGRESSIVE_H

#include "imaging/jpeg/decode.h"

bool img_jpeg_decode_progressive(img_jpeg_isa, const img_jpeg_header *, img_jpeg_scale,
                                 void *workspace, const img_image *out);
size_t img_jpeg_progressive_bytes(const img_jpeg_header *);

#endif
