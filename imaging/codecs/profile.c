#include "imaging/codecs/profile.h"

#include <lcms2.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GAMMA_22 = 4, GAMMA_28 = 5, LINEAR = 8, PQ = 16, CINEMA = 17, HLG = 18 };

typedef struct {
    unsigned code;
    const char *name;
    img_gamut gamut;
} standard;

static const standard standards[] = {
    { 1, "BT.709", { { 0.64, 0.33 }, { 0.3, 0.6 }, { 0.15, 0.06 }, { 0.3127, 0.329 } } },
    { 4, "BT.470 M", { { 0.67, 0.33 }, { 0.21, 0.71 }, { 0.14, 0.08 }, { 0.31, 0.316 } } },
    { 5, "BT.601 PAL", { { 0.64, 0.33 }, { 0.29, 0.6 }, { 0.15, 0.06 }, { 0.3127, 0.329 } } },
    { 6, "BT.601 NTSC", { { 0.63, 0.34 }, { 0.31, 0.595 }, { 0.155, 0.07 }, { 0.3127, 0.329 } } },
    { 7, "SMPTE 240", { { 0.63, 0.34 }, { 0.31, 0.595 }, { 0.155, 0.07 }, { 0.3127, 0.329 } } },
    { 9, "BT.2020", { { 0.708, 0.292 }, { 0.17, 0.797 }, { 0.131, 0.046 }, { 0.3127, 0.329 } } },
    { 11, "DCI P3", { { 0.68, 0.32 }, { 0.265, 0.69 }, { 0.15, 0.06 }, { 0.314, 0.351 } } },
    { 12, "Display P3", { { 0.68, 0.32 }, { 0.265, 0.69 }, { 0.15, 0.06 }, { 0.3127, 0.329 } } },
};

static const standard *standard_of(unsigned primaries)
{
    for (size_t i = 0; i < IMG_COUNT(standards); i++) {
        if (standards[i].code == primaries)
            return &standards[i];
    }
    return standards;
}

const img_gamut *img_gamut_of_code(unsigned primaries)
{
    return &standard_of(primaries)->gamut;
}

bool img_codes_are_known(unsigned primaries, unsigned transfer)
{
    return standard_of(primaries)->code == primaries &&
           (transfer == 1 || (transfer >= GAMMA_22 && transfer <= HLG));
}

/* Negative if the corners go clockwise. */
static double area(img_chromaticity a, img_chromaticity b, img_chromaticity c)
{
    return ((b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y)) / 2;
}

void img_gamut_luma_shares(const img_gamut *of, float out[2])
{
    const double whole = area(of->red, of->green, of->blue) * of->white.y;
    out[0] = (float)(area(of->white, of->green, of->blue) * of->red.y / whole);
    out[1] = (float)(area(of->red, of->green, of->white) * of->blue.y / whole);
}

/* These two give nits, by BT.2100. */
static double pq_light(double signal)
{
    const double root = pow(signal, 32.0 / 2523);
    const double ratio = fmax(root - 107.0 / 128, 0) / (2413.0 / 128 - 2392.0 / 128 * root);
    return 10000 * pow(ratio, 8192.0 / 1305);
}

static double hlg_light(double signal)
{
    const double scene = signal <= 0.5
                             ? signal * signal / 3
                             : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return 1000 * pow(scene, 1.2);
}

/* In units of HDR's reference white, light is kept up to a half, and then eased towards 1. */
static double tone_map(double nits)
{
    const double light = nits / 203;
    return light <= 0.5 ? light : 1 - 0.25 / light;
}

/* A power, if there is an exponent, and otherwise the code's. */
typedef struct {
    unsigned code;
    double exponent;
} transfer_curve;

static transfer_curve curve_of(unsigned transfer)
{
    static const double exponents[] = {
        [GAMMA_22] = 2.2, [GAMMA_28] = 2.8, [LINEAR] = 1, [CINEMA] = 2.6
    };
    return (transfer_curve){ transfer, transfer < IMG_COUNT(exponents) ? exponents[transfer] : 0 };
}

/* The curves of television count as sRGB's, as in browsers. */
static bool is_srgb_curve(transfer_curve of)
{
    return of.exponent == 0 && of.code != PQ && of.code != HLG;
}

static cmsToneCurve *create_curve(cmsContext context, transfer_curve transfer)
{
    static const double srgb[] = { 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045 };
    if (is_srgb_curve(transfer))
        return cmsBuildParametricToneCurve(context, 4, srgb);
    if (transfer.exponent > 0)
        return cmsBuildGamma(context, transfer.exponent);
    uint16_t table[256];
    for (unsigned i = 0; i < 256; i++) {
        const double nits = (transfer.code == PQ ? pq_light : hlg_light)(i / 255.0);
        table[i] = (uint16_t)lround(tone_map(nits) * UINT16_MAX);
    }
    return cmsBuildTabulatedToneCurve16(context, 256, table);
}

static bool name_profile(cmsContext context, cmsHPROFILE profile, const char *name)
{
    cmsMLU *text = cmsMLUalloc(context, 1);
    const bool named = text && cmsMLUsetASCII(text, "en", "US", name) &&
                       cmsWriteTag(profile, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    return named;
}

static bool save_profile(cmsHPROFILE profile, img_bytes *out)
{
    /* The same request must give the same bytes on any day. */
    enum { DATE_OFFSET = 24 };
    static const uint8_t date[12] = { 2000 >> 8, 2000 & 255, 0, 1, 0, 1 };
    cmsUInt32Number size = 0;
    uint8_t *bytes = cmsSaveProfileToMem(profile, NULL, &size) ? malloc(size) : NULL;
    if (!bytes || !cmsSaveProfileToMem(profile, bytes, &size)) {
        free(bytes);
        return false;
    }
    memcpy(bytes + DATE_OFFSET, date, sizeof date);
    *out = (img_bytes){ bytes, size };
    return true;
}

static cmsCIExyY with_luminance(img_chromaticity color)
{
    return (cmsCIExyY){ color.x, color.y, 1 };
}

static img_status make_profile(img_bytes *out, const char *name, const img_gamut *gamut,
                               transfer_curve transfer, img_model model, img_error *error)
{
    const cmsCIExyY white = with_luminance(gamut->white);
    const cmsCIExyYTRIPLE primaries = { with_luminance(gamut->red), with_luminance(gamut->green),
                                        with_luminance(gamut->blue) };
    cmsContext context = cmsCreateContext(NULL, NULL);
    if (!context)
        return img_fail_no_memory(error);
    cmsToneCurve *curve = create_curve(context, transfer);
    cmsToneCurve *const curves[] = { curve, curve, curve };
    cmsHPROFILE profile = !curve ? NULL
                          : model == IMG_GRAY
                              ? cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve)
                              : cmsCreateRGBProfileTHR(context, &white, &primaries, curves);
    const bool made = profile && name_profile(context, profile, name) && save_profile(profile, out);
    if (profile)
        cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    cmsDeleteContext(context);
    return made ? IMG_OK : img_fail_no_memory(error);
}

img_status img_profile_of_codes(img_bytes *out, unsigned primaries, unsigned transfer,
                                img_model model, img_error *error)
{
    const standard *named = model == IMG_GRAY ? standards : standard_of(primaries);
    if (named == standards && is_srgb_curve(curve_of(transfer)))
        return IMG_OK;
    return make_profile(out, named->name, &named->gamut, curve_of(transfer), model, error);
}

static bool is_near(img_chromaticity a, img_chromaticity b, double slack)
{
    return fabs(a.x - b.x) <= slack && fabs(a.y - b.y) <= slack;
}

static bool is_possible(const img_gamut *gamut)
{
    const img_chromaticity middle = { 0.5, 0.5 }, neutral = { 1 / 3.0, 1 / 3.0 };
    return is_near(gamut->red, middle, 0.5) && is_near(gamut->green, middle, 0.5) &&
           is_near(gamut->blue, middle, 0.5) && is_near(gamut->white, neutral, 0.15) &&
           fabs(area(gamut->red, gamut->green, gamut->blue)) > 0.001;
}

static bool is_srgb_gamut(const img_gamut *gamut)
{
    const img_gamut *srgb = &standards->gamut;
    const double slack = 0.002;
    return is_near(gamut->red, srgb->red, slack) && is_near(gamut->green, srgb->green, slack) &&
           is_near(gamut->blue, srgb->blue, slack) && is_near(gamut->white, srgb->white, slack);
}

img_status img_profile_of_gamma(img_bytes *out, const img_gamut *gamut, double exponent,
                                img_model model, img_error *error)
{
    if (exponent < 0.1 || exponent > 10 || !is_possible(gamut))
        return IMG_OK;
    /* Writers say 2.2 for sRGB, as ImageMagick nearly always does. The slack is Chromium's. */
    if (fabs(2.2 / exponent - 1) <= 0.05 && (model == IMG_GRAY || is_srgb_gamut(gamut)))
        return IMG_OK;
    char name[16];
    snprintf(name, sizeof name, "Gamma %.2f", exponent);
    return make_profile(out, name, gamut, (transfer_curve){ .exponent = exponent }, model, error);
}
