/* The parts of the PNG reader. Its two ways to the pixels give the same. */
#ifndef IMG_PNG_READ_H
#define IMG_PNG_READ_H

#include "imaging/codecs/codec.h"

/* Sets the profile of a probe whose model is known. */
img_status img_png_read_color(img_probe *, img_error *);

/* The quick way, for a file that is not interlaced and stores a byte for each plane: libdeflate
 * unpacks it all at once. False for any other, and on anything irregular. */
bool img_png_decode_whole(const img_probe *, const img_image *out);

/* What that allocates. 0 if the file is of another kind, or too large. */
size_t img_png_whole_bytes(const img_probe *);

/* libpng, for every kind. It alone calls a file damaged. */
img_status img_png_decode_by_rows(const img_probe *, const img_image *out, img_error *);

#endif
