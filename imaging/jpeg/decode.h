/* JPEG to planes, on the host. Every route ends in the IDCT of kernels/jpeg_idct.h, so all of them
 * give the same samples. */
#ifndef IMG_JPEG_DECODE_H
#define IMG_JPEG_DECODE_H

#include "imaging/jpeg/header.h"
#include "imaging/jpeg/isa.h"
#include "kernels/jpeg_idct.h"

/* For each component, the samples that a side of a block becomes: 1 to 8. */
typedef struct {
    uint8_t sides[IMG_MAX_PLANES];
} img_jpeg_scale;

/* A plane for each component, of exactly the blocks that hold some of the picture. */
img_layout img_jpeg_layout(const img_jpeg_header *, img_jpeg_scale);

void img_jpeg_idct_init(jpeg_idct *out, const img_jpeg_component *, unsigned side);

/* Our decoder, for a simple or layered header. False on anything irregular, which libjpeg must then
 * judge. `workspace` has img_jpeg_host_bytes, aligned to 64. */
bool img_jpeg_decode_host(const img_jpeg_header *, img_jpeg_scale, void *workspace,
                          const img_image *out);
bool img_jpeg_decode_host_using(img_jpeg_isa, const img_jpeg_header *, img_jpeg_scale,
                                void *workspace, const img_image *out);
size_t img_jpeg_host_bytes(const img_jpeg_header *);

/* libjpeg's entropy decoder, for every kind of JPEG. It allocates up to img_jpeg_library_bytes. */
img_status img_jpeg_decode_library(const img_jpeg_header *, img_span file, img_jpeg_scale,
                                   const img_image *out, img_error *);
/* The same, but it decodes what is there of a damaged file. The rest is mid grey. */
img_status img_jpeg_salvage(const img_jpeg_header *, img_span file, img_jpeg_scale,
                            const img_image *out, img_error *);
size_t img_jpeg_library_bytes(const img_jpeg_header *);

#endif
