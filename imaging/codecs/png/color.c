/* A PNG has four ways to describe its colours. They rank as in the standard and in Chromium. */
#include "imaging/codecs/png/chunks.h"
#include "imaging/codecs/png/read.h"
#include "imaging/codecs/profile.h"

enum { ICC_HEADER_BYTES = 128, UNIT = 100000 };

typedef struct {
    const uint8_t *codes, *gamma, *chromaticities;
    img_span profile;
    bool srgb;
} color_chunks;

/* Those after the pixels do not count. */
static color_chunks find_chunks(img_span file)
{
    color_chunks found = { 0 };
    img_span rest = img_png_chunks_of(file);
    for (img_png_chunk c; img_png_next_chunk(&rest, &c) && !IMG_HAS(c.type, 0, "IDAT");) {
        if (IMG_HAS(c.type, 0, "cICP") && c.data.size == 4 && img_png_is_intact(&c))
            found.codes = c.data.data;
        else if (IMG_HAS(c.type, 0, "iCCP") && !found.profile.size && img_png_is_intact(&c))
            found.profile = c.data;
        else if (IMG_HAS(c.type, 0, "sRGB"))
            found.srgb = true;
        else if (IMG_HAS(c.type, 0, "gAMA") && c.data.size == 4 && img_png_is_intact(&c))
            found.gamma = c.data.data;
        else if (IMG_HAS(c.type, 0, "cHRM") && c.data.size == 32 && img_png_is_intact(&c))
            found.chromaticities = c.data.data;
    }
    return found;
}

/* A broken profile is ignored, as in browsers. So is one that packs far better than any real one,
 * which keeps the allocation in proportion to the file. */
static img_status read_profile(img_span chunk, img_bytes *out, img_error *error)
{
    uint8_t stated[4];
    if (!img_png_skip_string(&chunk) || !img_take(&chunk, 1) ||
        img_png_inflate_start(chunk, stated, sizeof stated) != sizeof stated)
        return IMG_OK;
    const uint32_t size = img_be32(stated);
    if (size < ICC_HEADER_BYTES || size > (1 << 20) + 16 * chunk.size || size > 32 << 20)
        return IMG_OK;
    uint8_t *profile = malloc(size);
    if (!profile)
        return img_fail_no_memory(error);
    if (img_png_inflate_start(chunk, profile, size) == size)
        *out = (img_bytes){ profile, size };
    else
        free(profile);
    return IMG_OK;
}

static img_chromaticity chromaticity_at(const uint8_t *at)
{
    return (img_chromaticity){ (double)img_be32(at) / UNIT, (double)img_be32(at + 4) / UNIT };
}

static img_gamut gamut_at(const uint8_t *at)
{
    return (img_gamut){ .white = chromaticity_at(at),
                        .red = chromaticity_at(at + 8),
                        .green = chromaticity_at(at + 16),
                        .blue = chromaticity_at(at + 24) };
}

img_status img_png_read_color(img_probe *probe, img_error *error)
{
    const color_chunks in = find_chunks(probe->file);
    if (in.codes && img_codes_are_known(in.codes[0], in.codes[1]))
        return img_profile_of_codes(&probe->icc, in.codes[0], in.codes[1], probe->model, error);
    if (in.profile.size && read_profile(in.profile, &probe->icc, error))
        return error->status;
    if (probe->icc.size || in.srgb || !in.gamma || !img_be32(in.gamma))
        return IMG_OK;
    const img_gamut gamut =
        in.chromaticities ? gamut_at(in.chromaticities) : *img_gamut_of_code(IMG_PRIMARIES_SRGB);
    return img_profile_of_gamma(&probe->icc, &gamut, (double)UNIT / img_be32(in.gamma),
                                probe->model, error);
}
