/* ICC profiles, read by lcms2 and turned into the tables of kernels/color.h. */
#ifndef IMG_ICC_H
#define IMG_ICC_H

#include "imaging/image.h"
#include "kernels/color.h"

enum {
    IMG_ICC_MAX_TABLE_BYTES =
        4 * COLOR_GRID4_SIDE * COLOR_GRID4_SIDE * COLOR_GRID4_SIDE * COLOR_GRID4_SIDE
};

typedef struct {
    bool usable;   /* false if the profile is broken, or is for another colour model */
    unsigned kind; /* COLOR_UNMANAGED if it is unusable, or as good as sRGB already */
    img_span tables;
    bool rgb_on_gray; /* its greys apply, but no grey file may be given it */
} img_icc;

/* Remembers the last few profiles, since most photos share a handful. Thread-safe. */
typedef struct img_icc_cache img_icc_cache;

img_icc_cache *img_icc_cache_create(void);
void img_icc_cache_destroy(img_icc_cache **);

/* For samples of `model`, where YCbCr counts as RGB and YCCK as CMYK. NULL when out of memory. */
const img_icc *img_icc_acquire(img_icc_cache *, img_span profile, img_model model);
void img_icc_release(img_icc_cache *, const img_icc **);

/* The profile's own name for itself, as UTF-8. False if it has none. */
bool img_icc_describe(img_span profile, char *out, size_t size);

#endif
