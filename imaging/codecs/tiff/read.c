/* A TIFF's pixels, a strip or a tile at a time. libtiff's own conversion to RGBA is kept for the
 * rare colour spaces, since it premultiplies alpha, and knows few depths and no profile. */
#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/rows.h"
#include "imaging/codecs/tiff/file.h"

/* CMYK leaves no plane for alpha, so its inks thin out to white paper. */
static void thin_inks(const img_tiff_file *in, const img_image *out, img_rect row,
                      const uint8_t *alpha)
{
    for (unsigned c = 0; !in->premultiplied && c < 4; c++) {
        uint8_t *paper = img_row(out, c, row.y) + row.x;
        for (size_t x = 0; x < row.width; x++)
            paper[x] = 255 - img_to_byte((255 - paper[x]) * alpha[x], 255 * 255);
    }
}

/* Whatever SampleFormat says, CIELab's a and b have a sign, and its lightness and alpha none. */
static img_tiff_samples samples_of(const img_tiff_file *in, unsigned channel)
{
    img_tiff_samples samples = in->samples;
    samples.linear &= channel < in->colors;
    samples.centered = img_tiff_is_lab(in) && (channel == 1 || channel == 2);
    if (in->photometric == PHOTOMETRIC_CIELAB)
        samples.number = samples.centered ? IMG_TIFF_SIGNED : IMG_TIFF_UNSIGNED;
    return samples;
}

static void put_channel(const img_tiff_file *in, const img_image *out, img_rect row,
                        unsigned channel, const uint8_t *stored, uint8_t *spare)
{
    const size_t first = in->planar ? 0 : channel, step = in->planar ? 1 : in->channels;
    if (channel >= in->colors) {
        uint8_t *alpha =
            out->layout.alpha ? img_row(out, out->layout.plane_count - 1, row.y) + row.x : spare;
        img_tiff_unpack(alpha, samples_of(in, channel), stored, first, step, row.width);
        if (!out->layout.alpha)
            thin_inks(in, out, row, alpha);
    } else if (in->palette_most) {
        for (size_t x = 0; x < row.width; x++) {
            const uint32_t index = img_tiff_integer(stored, x * step, in->samples.bits);
            for (unsigned c = 0; c < 3; c++)
                img_row(out, c, row.y)[row.x + x] =
                    img_to_byte(in->palette[c][index], in->palette_most);
        }
    } else {
        uint8_t *samples = img_row(out, channel, row.y) + row.x;
        img_tiff_unpack(samples, samples_of(in, channel), stored, first, step, row.width);
        const bool inverted = in->photometric == PHOTOMETRIC_MINISWHITE || in->colors == 4;
        for (size_t x = 0; inverted && x < row.width; x++)
            samples[x] = ~samples[x];
    }
}

static bool read_block(const img_tiff_file *in, img_rect at, unsigned channel, uint8_t *block)
{
    TIFF *tiff = in->tiff;
    if (img_tiff_is_fax(in)) /* it may end early, and the rest is then blank */
        memset(block, 0, img_tiff_block_bytes(in));
    if (TIFFIsTiled(tiff))
        return TIFFReadTile(tiff, block, at.x, at.y, 0, channel) >= 0;
    return TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, at.y, channel), block, -1) >= 0;
}

static bool unpack(const img_tiff_file *in, uint32_t index, img_bytes stored, uint8_t *block,
                   size_t bytes)
{
    return TIFFReadFromUserBuffer(in->tiff, index, stored.data, (tmsize_t)stored.size, block,
                                  (tmsize_t)bytes);
}

/* Gives the most rows at the top of a damaged block that decode. libtiff does not say how far it
 * came, and leaves a failed attempt's rows unfinished, so this searches. */
static uint32_t salvage_block(const img_tiff_file *in, img_rect at, unsigned channel,
                              uint8_t *block, size_t pitch)
{
    TIFF *tiff = in->tiff;
    const uint32_t index = TIFFIsTiled(tiff) ? TIFFComputeTile(tiff, at.x, at.y, 0, channel)
                                             : TIFFComputeStrip(tiff, at.y, channel);
    img_span stored = img_after(in->file, IMG_MIN(TIFFGetStrileOffset(tiff, index), in->file.size));
    stored.size = IMG_MIN(stored.size, TIFFGetStrileByteCount(tiff, index));
    img_bytes copy; /* libtiff may reverse its bits */
    if (!stored.size || !img_bytes_copy(&copy, stored))
        return 0;
    uint32_t good = 0;
    for (uint32_t most = at.height; good < most;) {
        const uint32_t rows = most - (most - good) / 2;
        if (unpack(in, index, copy, block, rows * pitch))
            good = rows;
        else
            most = rows - 1;
    }
    const bool read = good && unpack(in, index, copy, block, good * pitch);
    free(copy.data);
    return read ? good : 0;
}

/* `block` has room for a block, and then for a row of bytes. */
static bool decode_block(const img_tiff_file *in, const img_image *out, img_rect at, uint8_t *block,
                         bool tolerant)
{
    const size_t pitch =
        TIFFIsTiled(in->tiff) ? TIFFTileRowSize(in->tiff) : TIFFScanlineSize(in->tiff);
    const size_t row_bits = (size_t)at.width * (in->planar ? 1 : in->channels) * in->samples.bits;
    const size_t bytes = img_tiff_block_bytes(in);
    if (pitch < img_div_up(row_bits, 8) || bytes / pitch < at.height)
        return false;
    for (unsigned i = 0; i < in->colors + !!in->alpha; i++) {
        const unsigned channel = i < in->colors ? i : in->alpha;
        const unsigned plane = in->planar ? channel : 0;
        if ((in->planar || !i) && !read_block(in, at, plane, block)) {
            if (!tolerant)
                return false;
            at.height = salvage_block(in, at, plane, block, pitch);
        }
        for (uint32_t y = 0; y < at.height; y++)
            put_channel(in, out, (img_rect){ at.x, at.y + y, at.width, 1 }, channel,
                        block + y * pitch, block + bytes);
    }
    return true;
}

static img_status decode_blocks(const img_tiff_file *in, const img_image *out, bool tolerant,
                                img_error *error)
{
    /* Zeroed, since some codecs leave rows unwritten with only a warning. */
    uint8_t *block = calloc(1, img_tiff_block_bytes(in) + in->block.width);
    if (!block)
        return img_fail_no_memory(error);
    bool whole = true;
    for (size_t y = 0; y < in->size.height && (whole || tolerant); y += in->block.height) {
        for (size_t x = 0; x < in->size.width; x += in->block.width) {
            const img_rect at = { x, y, IMG_MIN(in->block.width, in->size.width - x),
                                  IMG_MIN(in->block.height, in->size.height - y) };
            whole &= decode_block(in, out, at, block, tolerant) && !in->spoiled;
        }
    }
    free(block);
    if (!whole && !tolerant)
        return img_tiff_damaged(in, error);
    const bool premultiplied = in->premultiplied && out->layout.alpha;
    if (img_tiff_is_lab(in))
        img_tiff_lab_to_srgb(out, premultiplied);
    else if (premultiplied)
        (in->samples.linear ? img_tiff_unpremultiply_light : img_image_unpremultiply)(out);
    return IMG_OK;
}

static img_status decode_as_rgba(const img_tiff_file *in, const img_image *out, bool tolerant,
                                 img_error *error)
{
    const img_size size = in->size;
    uint32_t *pixels = calloc((size_t)size.width * size.height, sizeof *pixels);
    if (!pixels)
        return img_fail_no_memory(error);
    /* Asking for the file's own orientation leaves the rows as they are stored. */
    const bool read = TIFFReadRGBAImageOriented(in->tiff, size.width, size.height, pixels,
                                                in->orientation, !tolerant);
    for (size_t y = 0; read && y < size.height; y++) {
        for (unsigned c = 0; c < 3; c++) {
            uint8_t *row = img_row(out, c, y);
            for (size_t x = 0; x < size.width; x++)
                row[x] = (uint8_t)(pixels[y * size.width + x] >> 8 * c);
        }
    }
    free(pixels);
    return read && (tolerant || !in->spoiled) ? IMG_OK : img_tiff_damaged(in, error);
}

img_status img_tiff_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    img_tiff_file in;
    img_status status = img_tiff_open(&in, probe->file, error);
    if (!status && in.lost_profile && !probe->tolerant)
        status = img_tiff_lost(error, "colour profile");
    if (!status)
        status = (in.as_rgba ? decode_as_rgba : decode_blocks)(&in, out, probe->tolerant, error);
    if (in.tiff)
        TIFFClose(in.tiff);
    return status;
}
