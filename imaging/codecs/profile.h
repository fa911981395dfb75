/* ICC profiles for files that describe their colours in other ways. The rest of imgcl knows how to
 * apply or keep a profile. None is made for what amounts to sRGB. */
#ifndef IMG_PROFILE_H
#define IMG_PROFILE_H

#include "imaging/error.h"
#include "imaging/image.h"

typedef struct {
    double x, y;
} img_chromaticity;

typedef struct {
    img_chromaticity red, green, blue, white;
} img_gamut;

/* Codes are those of ITU-T H.273. Unknown primaries and transfers count as sRGB's. */
enum { IMG_PRIMARIES_SRGB = 1 };
const img_gamut *img_gamut_of_code(unsigned primaries);
bool img_codes_are_known(unsigned primaries, unsigned transfer);
img_status img_profile_of_codes(img_bytes *out, unsigned primaries, unsigned transfer, img_model,
                                img_error *);

/* Light is the sample to the power of `exponent`. None is made of impossible numbers. */
img_status img_profile_of_gamma(img_bytes *out, const img_gamut *, double exponent, img_model,
                                img_error *);

/* The shares of red and blue in white's luminance. */
void img_gamut_luma_shares(const img_gamut *, float out[2]);

#endif
