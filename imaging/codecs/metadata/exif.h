/* EXIF data, which is laid out as a TIFF file and starts at its "II" or "MM". */
#ifndef IMG_EXIF_H
#define IMG_EXIF_H

#include "imaging/recipe.h"

/* Skips the prefix of JPEG's segment, which some writers of other formats copy. */
img_span img_exif_start(img_span);

/* 1 if it is missing or invalid. */
unsigned img_exif_orientation(img_span tiff);
bool img_exif_has_orientation(img_span tiff);

/* Writes new EXIF of at most IMG_METADATA_MAX_BYTES, or none if there is nothing to say. Only the
 * chosen tags' values are copied, so no thumbnail comes along. False when out of memory. */
bool img_exif_rewrite(img_bytes *out, img_span tiff, img_metadata_choice, unsigned orientation,
                      img_size);

#endif
