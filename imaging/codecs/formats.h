/* Each format's part of codec.h. A probe starts out as one upright frame of 8-bit RGB. */
#ifndef IMG_FORMATS_H
#define IMG_FORMATS_H

#include "imaging/codecs/codec.h"

enum { IMG_DEFAULT_EFFORT = 4 };

img_status img_png_probe(img_probe *, img_error *);
img_status img_png_decode(const img_probe *, const img_image *out, img_error *);
img_status img_png_encode(const img_image *, const img_encoding *, img_span icc, img_bytes *out,
                          img_error *);
size_t img_png_encoder_bytes(const img_layout *, const img_encoding *);

img_status img_gif_probe(img_probe *, img_error *);
img_status img_gif_encode(const img_image *, const img_encoding *, img_span icc, img_bytes *out,
                          img_error *);
size_t img_gif_encoder_bytes(const img_layout *, const img_encoding *);

img_status img_webp_probe(img_probe *, img_error *);
img_status img_webp_decode(const img_probe *, const img_image *out, img_error *);
img_status img_webp_encode(const img_image *, const img_encoding *, img_span icc, img_bytes *out,
                           img_error *);
size_t img_webp_encoder_bytes(const img_layout *, const img_encoding *);

img_status img_avif_probe(img_probe *, img_error *);
img_status img_avif_decode(const img_probe *, const img_image *out, img_error *);
img_status img_avif_encode(const img_image *, const img_encoding *, img_span icc, img_bytes *out,
                           img_error *);
size_t img_avif_encoder_bytes(const img_layout *, const img_encoding *);

img_status img_heic_probe(img_probe *, img_error *);
img_status img_heic_decode(const img_probe *, const img_image *out, img_error *);

img_status img_tiff_probe(img_probe *, img_error *);
img_status img_tiff_decode(const img_probe *, const img_image *out, img_error *);
img_status img_tiff_encode(const img_image *, const img_encoding *, img_span icc, img_bytes *out,
                           img_error *);
size_t img_tiff_encoder_bytes(const img_layout *, const img_encoding *);

img_status img_bmp_probe(img_probe *, img_error *);
img_status img_bmp_decode(const img_probe *, const img_image *out, img_error *);

#endif
