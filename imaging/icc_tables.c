/* Everything that needs lcms2. Each call has a context of its own, whose errors go unreported. */
#include "imaging/icc_tables.h"

#include <lcms2_plugin.h>
#include <math.h>
#include <stdlib.h>

#include "imaging/srgb.h"

enum {
    LINEAR_ONE = 1 << COLOR_LINEAR_BITS,
    MATRIX_ONE = 1 << COLOR_MATRIX_BITS,
    ENCODE_ONE = 1 << COLOR_ENCODE_BITS,
    NODE_BYTES = 4,
};

typedef struct {
    cmsContext context;
    cmsHPROFILE source, srgb;
} profiles;

/* lcms2 allocates and clears up to 512 MiB for a table before it looks whether the profile holds
 * one, so a context has an allowance, which is never paid back. Small blocks are always given,
 * since lcms2 does not check them all. */
static void *reallocate(cmsContext context, void *block, cmsUInt32Number size)
{
    enum { SMALL_BYTES = 4096 };
    size_t *allowance = cmsGetContextUserData(context); /* NULL while the context is being made */
    if (allowance && size > SMALL_BYTES) {
        if (size > *allowance)
            return NULL;
        *allowance -= size;
    }
    return realloc(block, size);
}

static void *allocate(cmsContext context, cmsUInt32Number size)
{
    return size ? reallocate(context, NULL, size) : NULL;
}

static void release(cmsContext context, void *block)
{
    (void)context;
    free(block);
}

/* `allowance` must outlive it. A table may be widened from 8 bits, serve under several tags, and be
 * copied for each transform, of which finding the black point makes more. */
static cmsContext create_context(img_span profile, size_t *allowance)
{
    cmsPluginMemHandler memory = { { cmsPluginMagicNumber, 2060, cmsPluginMemHandlerSig, NULL },
                                   .MallocPtr = allocate,
                                   .FreePtr = release,
                                   .ReallocPtr = reallocate };
    *allowance = IMG_MIN(32 * profile.size + (4 << 20), (size_t)512 << 20);
    return cmsCreateContext(&memory, allowance);
}

/* These tags may list any number of steps, at 8 bytes each, and every node would pass through them
 * all. The standard makes them optional, beside the tables that are used instead. */
static void drop_steps_in_floats(cmsHPROFILE profile)
{
    static const cmsTagSignature tags[] = { cmsSigDToB0Tag, cmsSigDToB1Tag, cmsSigDToB2Tag,
                                            cmsSigDToB3Tag, cmsSigBToD0Tag, cmsSigBToD1Tag,
                                            cmsSigBToD2Tag, cmsSigBToD3Tag };
    for (size_t i = 0; i < IMG_COUNT(tags); i++) {
        while (cmsIsTag(profile, tags[i]) && cmsWriteTag(profile, tags[i], NULL))
            continue;
    }
}

static cmsHPROFILE open_profile(cmsContext context, img_span bytes)
{
    if (!bytes.size || bytes.size > UINT32_MAX)
        return NULL;
    cmsHPROFILE profile =
        cmsOpenProfileFromMemTHR(context, bytes.data, (cmsUInt32Number)bytes.size);
    if (profile)
        drop_steps_in_floats(profile);
    return profile;
}

/* Black point compensation takes the darkest ink to black, as Photoshop does by default. */
static cmsHTRANSFORM create_transform(const profiles *from, cmsUInt32Number format)
{
    return cmsCreateTransformTHR(from->context, from->source, format, from->srgb, TYPE_RGBA_8,
                                 INTENT_RELATIVE_COLORIMETRIC,
                                 cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_NOOPTIMIZE);
}

/* Fills `count` nodes, in which the input's channels count up from `order[0]`, the fastest. */
static bool sample_grid(uint8_t *nodes, size_t count, const profiles *from, cmsUInt32Number format,
                        unsigned side, const uint8_t *order)
{
    cmsHTRANSFORM transform = create_transform(from, format);
    if (!transform)
        return false;
    for (size_t node = 0; node < count; node++) {
        uint16_t input[IMG_MAX_PLANES];
        size_t rest = node;
        for (unsigned i = 0; i < T_CHANNELS(format); i++, rest /= side)
            input[order[i]] = (uint16_t)((rest % side * UINT16_MAX + side / 2) / (side - 1));
        cmsDoTransform(transform, input, nodes + node * NODE_BYTES, 1);
    }
    cmsDeleteTransform(transform);
    return true;
}

/* Programs that make a JPEG grey often leave its RGB profile. Browsers apply it. */
static bool build_curve(void *tables, const profiles *from)
{
    const bool rgb = cmsGetColorSpace(from->source) == cmsSigRgbData;
    cmsHTRANSFORM transform = create_transform(from, rgb ? TYPE_RGB_8 : TYPE_GRAY_8);
    if (!transform)
        return false;
    uint8_t *curve = tables, node[NODE_BYTES];
    for (unsigned i = 0; i < 256; i++) {
        cmsDoTransform(transform, (const uint8_t[]){ i, i, i }, node, 1);
        curve[i] = node[1];
    }
    cmsDeleteTransform(transform);
    return true;
}

static bool curve_is_srgb(const void *tables)
{
    const uint8_t *curve = tables;
    for (int i = 0; i < 256; i++) {
        if (abs(curve[i] - i) > 1)
            return false;
    }
    return true;
}

enum { GRID3_NODES = COLOR_GRID3_SIDE * COLOR_GRID3_SIDE * COLOR_GRID3_SIDE };

static bool build_grid3(void *tables, const profiles *from)
{
    return sample_grid(tables, GRID3_NODES, from, TYPE_RGB_16, COLOR_GRID3_SIDE,
                       (const uint8_t[]){ 2, 1, 0 });
}

static bool grid3_is_srgb(const void *tables)
{
    const uint8_t(*nodes)[NODE_BYTES] = (const uint8_t(*)[NODE_BYTES])tables;
    for (unsigned node = 0; node < GRID3_NODES; node++) {
        for (unsigned i = 0, rest = node; i < 3; i++, rest /= COLOR_GRID3_SIDE) {
            const double level = rest % COLOR_GRID3_SIDE * 255.0 / (COLOR_GRID3_SIDE - 1);
            if (fabs(nodes[node][2 - i] - level) > 1.5)
                return false;
        }
    }
    return true;
}

static bool build_grid4(void *tables, const profiles *from)
{
    return sample_grid(tables, IMG_ICC_MAX_TABLE_BYTES / NODE_BYTES, from, TYPE_CMYK_16_REV,
                       COLOR_GRID4_SIDE, (const uint8_t[]){ 2, 1, 0, 3 });
}

static bool read_primaries(cmsCIEXYZ out[3], cmsHPROFILE profile)
{
    static const cmsTagSignature tags[] = { cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag };
    for (unsigned i = 0; i < 3; i++) {
        const cmsCIEXYZ *primary = cmsReadTag(profile, tags[i]);
        if (!primary)
            return false;
        out[i] = *primary;
    }
    return true;
}

static double determinant(cmsCIEXYZ a, cmsCIEXYZ b, cmsCIEXYZ c)
{
    return a.X * (b.Y * c.Z - b.Z * c.Y) + a.Y * (b.Z * c.X - b.X * c.Z) +
           a.Z * (b.X * c.Y - b.Y * c.X);
}

/* Cramer's rule gives the sRGB in each primary. Rows sum to exactly one, so greys stay grey. */
static bool fill_matrix(int32_t matrix[3][3], const profiles *from)
{
    cmsCIEXYZ source[3], srgb[3];
    if (!read_primaries(source, from->source) || !read_primaries(srgb, from->srgb))
        return false;
    for (unsigned row = 0; row < 3; row++) {
        double parts[3], sum = 0, magnitude = 0;
        for (unsigned i = 0; i < 3; i++) {
            parts[i] = determinant(source[i], srgb[(row + 1) % 3], srgb[(row + 2) % 3]);
            sum += parts[i];
            magnitude += fabs(parts[i]);
        }
        if (!(magnitude < 7.89 * sum))
            return false;
        int32_t missing = MATRIX_ONE;
        for (unsigned i = 0; i < 3; i++) {
            matrix[row][i] = (int32_t)lround(parts[i] / sum * MATRIX_ONE);
            missing -= matrix[row][i];
        }
        matrix[row][row] += missing;
    }
    return true;
}

static bool build_matrix(void *tables, const profiles *from)
{
    static const cmsTagSignature tags[] = { cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag };
    color_matrix *out = tables;
    /* A profile that has tables as well means them to be used. */
    if (cmsIsTag(from->source, cmsSigAToB0Tag) || cmsIsTag(from->source, cmsSigAToB1Tag) ||
        !fill_matrix(out->matrix, from))
        return false;
    for (unsigned channel = 0; channel < 3; channel++) {
        const cmsToneCurve *curve = cmsReadTag(from->source, tags[channel]);
        if (!curve)
            return false;
        for (unsigned i = 0; i < 256; i++) {
            const double light = cmsEvalToneCurveFloat(curve, (float)i / 255);
            out->to_linear[channel][i] = (int32_t)lround(fmin(fmax(light, 0), 1) * LINEAR_ONE);
        }
    }
    for (unsigned i = 0; i < sizeof out->to_srgb; i++) {
        const double light = fmin((double)i / ENCODE_ONE, 1);
        out->to_srgb[i] = (uint8_t)lround(255 * img_light_to_srgb(light));
    }
    return true;
}

/* Writers of sRGB round its primaries differently, by up to a 2,000th. That moves only a channel
 * which is near zero beside a bright one, where nobody can see it. */
static bool matrix_is_srgb(const void *tables)
{
    const color_matrix *m = tables;
    const unsigned shift = COLOR_LINEAR_BITS - COLOR_ENCODE_BITS;
    for (unsigned row = 0; row < 3; row++) {
        for (unsigned i = 0; i < 3; i++) {
            if (abs(m->matrix[row][i] - (i == row ? MATRIX_ONE : 0)) > MATRIX_ONE / 2000)
                return false;
        }
        uint8_t curve[256];
        for (unsigned i = 0; i < 256; i++)
            curve[i] = m->to_srgb[(m->to_linear[row][i] + (1 << shift) / 2) >> shift];
        if (!curve_is_srgb(curve))
            return false;
    }
    return true;
}

/* The first that can express a profile is used. */
static const struct {
    img_model model;
    cmsColorSpaceSignature space;
    unsigned kind;
    size_t bytes;
    bool (*build)(void *tables, const profiles *);
    bool (*is_srgb)(const void *tables);
} forms[] = {
    { IMG_GRAY, cmsSigGrayData, COLOR_CURVE, 256, build_curve, curve_is_srgb },
    { IMG_GRAY, cmsSigRgbData, COLOR_CURVE, 256, build_curve, curve_is_srgb },
    { IMG_RGB, cmsSigRgbData, COLOR_MATRIX, sizeof(color_matrix), build_matrix, matrix_is_srgb },
    { IMG_RGB, cmsSigRgbData, COLOR_GRID3, NODE_BYTES *GRID3_NODES, build_grid3, grid3_is_srgb },
    { IMG_CMYK, cmsSigCmykData, COLOR_GRID4, IMG_ICC_MAX_TABLE_BYTES, build_grid4, NULL },
};

static bool build_tables(img_icc *out, const profiles *from, img_model model)
{
    for (size_t i = 0; i < IMG_COUNT(forms) && !out->usable; i++) {
        if (forms[i].model != model || forms[i].space != cmsGetColorSpace(from->source))
            continue;
        uint8_t *tables = calloc(1, forms[i].bytes);
        if (!tables)
            return false;
        out->usable = forms[i].build(tables, from);
        if (out->usable && !(forms[i].is_srgb && forms[i].is_srgb(tables)))
            *out = (img_icc){ true, forms[i].kind, .tables = { tables, forms[i].bytes } };
        else
            free(tables);
        out->rgb_on_gray = model == IMG_GRAY && forms[i].space == cmsSigRgbData;
    }
    return true;
}

bool img_icc_build(img_icc *out, img_span profile, img_model model)
{
    *out = (img_icc){ .kind = COLOR_UNMANAGED };
    size_t allowance;
    profiles from = { .context = create_context(profile, &allowance) };
    if (!from.context)
        return false;
    from.source = open_profile(from.context, profile);
    from.srgb = cmsCreate_sRGBProfileTHR(from.context);
    const bool built = from.srgb && (!from.source || build_tables(out, &from, model));
    if (from.source)
        cmsCloseProfile(from.source);
    if (from.srgb)
        cmsCloseProfile(from.srgb);
    cmsDeleteContext(from.context);
    return built;
}

/* lcms2 gives UTF-16 units, or the bytes of an old profile's 8-bit text. Only whole characters are
 * written, and what is not one becomes U+FFFD. */
static void write_utf8(char *out, size_t size, const wchar_t *text)
{
    size_t used = 0;
    for (; *text; text++) {
        uint32_t code = (int32_t)*text < 0 ? (uint8_t)*text : (uint32_t)*text;
        if (code >> 10 == 0xD800 >> 10 && text[1] >> 10 == 0xDC00 >> 10)
            code = 0x10000 + ((code & 1023) << 10 | (*++text & 1023));
        if ((code >= 0xD800 && code < 0xE000) || code > 0x10FFFF)
            code = 0xFFFD;
        unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        if (used + more + 1 >= size)
            break;
        out[used++] = (char)(more ? 0xFF80U >> more | code >> 6 * more : code);
        while (more--)
            out[used++] = (char)(0x80 | (code >> 6 * more & 63));
    }
    out[used] = 0;
}

bool img_icc_describe(img_span profile, char *out, size_t size)
{
    wchar_t name[256] = { 0 };
    size_t allowance;
    cmsContext context = create_context(profile, &allowance);
    cmsHPROFILE source = context ? open_profile(context, profile) : NULL;
    if (source) {
        cmsGetProfileInfo(source, cmsInfoDescription, "en", "US", name, sizeof name - sizeof *name);
        cmsCloseProfile(source);
    }
    if (context)
        cmsDeleteContext(context);
    if (size)
        write_utf8(out, size, name);
    return size && *out;
}
