/* sRGB's transfer curve. Levels and linear light both run from 0 to 1. */
#ifndef IMG_SRGB_H
#define IMG_SRGB_H

#include <math.h>

static inline double img_srgb_to_light(double level)
{
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static inline double img_light_to_srgb(double light)
{
    return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

/* For each sample of a picture, where doubles would take half as long again. */
static inline float img_light_to_srgbf(float light)
{
    return light <= 0.0031308f ? 12.92f * light : 1.055f * powf(light, 1 / 2.4f) - 0.055f;
}

#endif
