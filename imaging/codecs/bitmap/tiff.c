/* TIFF in: the first page, a strip or a tile at a time. libtiff's own conversion to RGBA is kept
 * for the rare colour spaces, since it premultiplies alpha, and knows few depths and no profile. */
#include "imaging/codecs/bitmap/tiff.h"

#include <stdio.h>
#include <tiffio.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/rows.h"

typedef struct {
    TIFF *tiff;
    img_span file;
    uint64_t position;
    char complaint[IMG_TIFF_COMPLAINT_SIZE]; /* libtiff's first */
    bool lost_palette, lost_profile;
    bool unlisted_channels; /* ExtraSamples leaves some out */
    bool spoiled;           /* a codec met damage, and went on */

    img_size size, block; /* a block is a strip or a tile */
    uint16_t photometric, compression, channels;
    img_tiff_samples samples;
    bool planar, as_rgba, premultiplied;
    unsigned colors, alpha; /* the count of channels, and the index of one; 0: none */
    uint16_t *palette[3];
    uint32_t palette_most;
} reader;

static tmsize_t read_bytes(thandle_t user, void *out, tmsize_t wanted)
{
    reader *in = user;
    if (in->position >= in->file.size)
        return 0;
    const size_t size = IMG_MIN((size_t)wanted, in->file.size - in->position);
    memcpy(out, in->file.data + in->position, size);
    in->position += size;
    return (tmsize_t)size;
}

uint64_t img_tiff_seek(uint64_t position, uint64_t size, uint64_t offset, int whence)
{
    return offset + (whence == SEEK_CUR ? position : whence == SEEK_END ? size : 0);
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    reader *in = user;
    in->position = img_tiff_seek(in->position, in->file.size, offset, whence);
    return in->position;
}

int img_tiff_close_nothing(thandle_t user)
{
    (void)user;
    return 0;
}

static toff_t file_size(thandle_t user)
{
    return ((const reader *)user)->file.size;
}

static int map(thandle_t user, void **base, toff_t *size)
{
    const reader *in = user;
    *base = (void *)in->file.data;
    *size = in->file.size;
    return 1;
}

int img_tiff_note_error(TIFF *tiff, void *complaint, const char *module, const char *format,
                        va_list arguments)
{
    (void)tiff, (void)module;
    if (!*(char *)complaint)
        vsnprintf(complaint, IMG_TIFF_COMPLAINT_SIZE, format, arguments);
    return 1;
}

/* Group 4 cannot find its way back after a bad code. Group 3 can, and received faxes have some. */
__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    reader *in = user;
    in->spoiled |= module && !strcmp(module, "Fax4Decode");
    return img_tiff_note_error(tiff, in->complaint, module, format, arguments);
}

static bool tells_of_lost_pixels(const char *module, const char *text)
{
    if (!strcmp(module, "JPEGLib"))
        return strstr(text, "Corrupt JPEG data") && !strstr(text, "extraneous");
    return !strcmp(module, "Fax4Decode") && strstr(text, "Premature EOF");
}

/* libtiff goes on without a field that lies past the file's end, and then shows a palette's indices
 * as greys. Other fields than these cost no pixels, or are missed later. */
__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments)
{
    (void)tiff;
    reader *in = user;
    char text[sizeof in->complaint];
    vsnprintf(text, sizeof text, format, arguments);
    in->lost_palette |= strstr(text, "IO error") && strstr(text, "ColorMap");
    in->lost_profile |= strstr(text, "IO error") && strstr(text, "ICC Profile");
    in->unlisted_channels |= !!strstr(text, "Defining non-color channels as ExtraSamples");
    if (module && tells_of_lost_pixels(module, text)) {
        in->spoiled = true;
        memcpy(in->complaint, text, strlen(text) + 1);
    }
    return 1;
}

static img_status damaged(const reader *in, img_error *error)
{
    return img_fail(error, IMG_DAMAGED, "the TIFF is damaged or cut short: %s",
                    *in->complaint ? in->complaint : "its picture cannot be decoded");
}

static img_status lost(img_error *error, const char *what)
{
    return img_fail(error, IMG_DAMAGED, "the TIFF is damaged or cut short: its %s is missing",
                    what);
}

static uint16_t short_field(const reader *in, uint32_t tag, uint16_t otherwise)
{
    uint16_t value;
    return TIFFGetField(in->tiff, tag, &value) ? value : otherwise;
}

static img_span bytes_field(const reader *in, uint32_t tag)
{
    uint32_t size = 0;
    void *data = NULL;
    return TIFFGetField(in->tiff, tag, &size, &data) ? (img_span){ data, size } : (img_span){ 0 };
}

static void read_palette(reader *in)
{
    uint16_t **palette = in->palette;
    if (in->samples.bits > 16 ||
        !TIFFGetField(in->tiff, TIFFTAG_COLORMAP, palette, palette + 1, palette + 2))
        return;
    /* Some writers store bytes. */
    unsigned all = 0;
    for (size_t i = 0; i < 1u << in->samples.bits; i++)
        all |= palette[0][i] | palette[1][i] | palette[2][i];
    in->palette_most = all > UINT8_MAX ? UINT16_MAX : UINT8_MAX;
    in->colors = 1;
}

static bool is_lab(const reader *in)
{
    return in->photometric == PHOTOMETRIC_CIELAB || in->photometric == PHOTOMETRIC_ICCLAB;
}

static bool is_fax(const reader *in)
{
    return in->compression == COMPRESSION_CCITTRLE || in->compression == COMPRESSION_CCITTRLEW ||
           in->compression == COMPRESSION_CCITTFAX3 || in->compression == COMPRESSION_CCITTFAX4;
}

/* OpenCV and netpbm leave ExtraSamples out. GraphicsMagick says "unspecified", by which others mean
 * such things as infrared or a saved selection. */
static bool has_unmarked_alpha(const reader *in)
{
    const char *software = "";
    TIFFGetField(in->tiff, TIFFTAG_SOFTWARE, &software);
    return in->colors && in->channels == in->colors + 1 &&
           (in->unlisted_channels ? in->photometric == PHOTOMETRIC_RGB
                                  : strstr(software, "GraphicsMagick") != NULL);
}

/* Leaves `colors` at 0 for a space that we do not convert ourselves. */
static void read_colors(reader *in)
{
    switch (in->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: in->colors = 1; break;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_RGB: in->colors = 3; break;
    case PHOTOMETRIC_PALETTE: read_palette(in); break;
    case PHOTOMETRIC_SEPARATED:
        in->colors = short_field(in, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK ? 4 : 0;
        break;
    case PHOTOMETRIC_YCBCR:
        if (in->compression == COMPRESSION_JPEG && !in->planar &&
            TIFFSetField(in->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
            in->colors = 3;
        break;
    default: break;
    }

    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(in->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (unsigned i = 0; in->colors && !in->alpha && i < count; i++) {
        if (kinds[i] != EXTRASAMPLE_UNSPECIFIED && in->colors + count <= in->channels) {
            in->alpha = in->channels - count + i;
            in->premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
        }
    }
    if (has_unmarked_alpha(in))
        in->alpha = in->colors;
}

static bool samples_are_known(const reader *in, unsigned format)
{
    const unsigned bits = in->samples.bits;
    if (format == SAMPLEFORMAT_IEEEFP)
        return !is_lab(in) && (bits == 16 || bits == 32 || bits == 64);
    return format <= SAMPLEFORMAT_VOID && ((bits >= 1 && bits <= 16) || bits == 24 || bits == 32);
}

static img_status read_kind(reader *in, img_error *error)
{
    const unsigned format = short_field(in, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    in->compression = short_field(in, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    in->channels = short_field(in, TIFFTAG_SAMPLESPERPIXEL, 1);
    in->photometric = short_field(in, TIFFTAG_PHOTOMETRIC,
                                  in->channels >= 3 ? PHOTOMETRIC_RGB
                                  : is_fax(in)      ? PHOTOMETRIC_MINISWHITE
                                                    : PHOTOMETRIC_MINISBLACK);
    in->planar = short_field(in, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    in->samples.bits = short_field(in, TIFFTAG_BITSPERSAMPLE, 1);
    in->samples.number = format == SAMPLEFORMAT_IEEEFP ? IMG_TIFF_FLOAT
                         : format == SAMPLEFORMAT_INT  ? IMG_TIFF_SIGNED
                                                       : IMG_TIFF_UNSIGNED;
    if (!TIFFIsCODECConfigured(in->compression))
        return img_fail(error, IMG_UNSUPPORTED,
                        "TIFF compression %u is not read: save it with LZW or ZIP",
                        in->compression);
    /* ImageMagick 6 stores integers under this label, and nothing tells its files from others. */
    if (format == SAMPLEFORMAT_IEEEFP && in->samples.bits == 24)
        return img_fail(error, IMG_UNSUPPORTED,
                        "a TIFF of 24-bit floats is not read: save it with 16 or 32 bits");
    /* A camera's raw file starts with a small preview, which must not pass for the photo. */
    uint32_t role = 0;
    if (TIFFGetField(in->tiff, TIFFTAG_SUBFILETYPE, &role) && role & FILETYPE_REDUCEDIMAGE &&
        TIFFGetField(in->tiff, TIFFTAG_SUBIFD, &(uint16_t){ 0 }, &(uint64_t *){ NULL }))
        return img_fail(error, IMG_UNSUPPORTED,
                        "camera raw files are not read: export a TIFF or JPEG");

    read_colors(in);
    in->samples.linear = format == SAMPLEFORMAT_IEEEFP && in->colors == 3 &&
                         !bytes_field(in, TIFFTAG_ICCPROFILE).size;
    char why[1024] = "";
    in->as_rgba = !in->colors && TIFFRGBAImageOK(in->tiff, why);
    if (in->as_rgba || (in->colors && in->colors <= in->channels && samples_are_known(in, format)))
        return IMG_OK;
    return img_fail(
        error, IMG_UNSUPPORTED,
        "a TIFF of colour space %u with %u samples of %u bits is not read: save it as RGB",
        in->photometric, in->channels, in->samples.bits);
}

static img_status read_blocks(reader *in, img_error *error)
{
    /* Tiles larger than the picture and than this would only be a way to take memory. */
    enum { LARGEST_USUAL_TILE = 4096 };
    TIFFGetField(in->tiff, TIFFTAG_IMAGEWIDTH, &in->size.width);
    TIFFGetField(in->tiff, TIFFTAG_IMAGELENGTH, &in->size.height);
    in->block = in->size;
    if (TIFFIsTiled(in->tiff)) {
        TIFFGetField(in->tiff, TIFFTAG_TILEWIDTH, &in->block.width);
        TIFFGetField(in->tiff, TIFFTAG_TILELENGTH, &in->block.height);
    } else if (TIFFGetField(in->tiff, TIFFTAG_ROWSPERSTRIP, &in->block.height)) {
        in->block.height = IMG_MIN(in->block.height, in->size.height);
    }
    if (!in->size.width || !in->size.height || !in->block.width || !in->block.height ||
        in->block.width > (size_t)in->size.width + LARGEST_USUAL_TILE ||
        in->block.height > (size_t)in->size.height + LARGEST_USUAL_TILE)
        return img_fail(error, IMG_DAMAGED, "the TIFF is damaged: its size is impossible");
    return IMG_OK;
}

static img_status open_file(reader *in, img_span file, img_error *error)
{
    *in = (reader){ .file = file };
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return img_fail_no_memory(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, in);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, in);
    in->tiff = TIFFClientOpenExt("TIFF", "r", in, read_bytes, read_bytes, seek,
                                 img_tiff_close_nothing, file_size, map, NULL, options);
    TIFFOpenOptionsFree(options);
    if (in->lost_palette)
        return lost(error, "palette");
    if (!in->tiff)
        return damaged(in, error);
    *in->complaint = 0;
    return read_kind(in, error) ? error->status : read_blocks(in, error);
}

static size_t block_bytes(const reader *in)
{
    return TIFFIsTiled(in->tiff) ? TIFFTileSize(in->tiff) : TIFFStripSize(in->tiff);
}

static img_status describe(img_probe *probe, const reader *in, img_error *error)
{
    const unsigned orientation = short_field(in, TIFFTAG_ORIENTATION, 1);
    const size_t area = (size_t)in->size.width * in->size.height;
    probe->size = in->size;
    probe->model = in->colors == 4                        ? IMG_CMYK
                   : in->colors == 1 && !in->palette_most ? IMG_GRAY
                                                          : IMG_RGB;
    probe->alpha = in->alpha && probe->model != IMG_CMYK;
    probe->bits = in->samples.bits;
    probe->orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
    /* Some codecs unpack a block to a buffer of their own first, and a fax's bits are reversed in a
     * copy. */
    probe->decoder_bytes = 2 * block_bytes(in) + probe->file.size + 16 * (size_t)in->block.width +
                           (in->as_rgba ? 4 * area : 0) + (1 << 20);
    const img_span icc = is_lab(in) ? (img_span){ 0 } : bytes_field(in, TIFFTAG_ICCPROFILE);
    if (!img_bytes_copy(&probe->icc, icc) ||
        !img_bytes_copy(&probe->xmp_copy, bytes_field(in, TIFFTAG_XMLPACKET)))
        return img_fail_no_memory(error);
    probe->exif = probe->file;
    probe->xmp = img_span_of(probe->xmp_copy);
    return IMG_OK;
}

img_status img_tiff_probe(img_probe *probe, img_error *error)
{
    reader in;
    img_status status = open_file(&in, probe->file, error);
    if (!status)
        status = describe(probe, &in, error);
    if (in.tiff)
        TIFFClose(in.tiff);
    return status;
}

/* CMYK leaves no plane for alpha, so its inks thin out to white paper. */
static void thin_inks(const reader *in, const img_image *out, img_rect row, const uint8_t *alpha)
{
    for (unsigned c = 0; !in->premultiplied && c < 4; c++) {
        uint8_t *paper = img_row(out, c, row.y) + row.x;
        for (size_t x = 0; x < row.width; x++)
            paper[x] = 255 - img_to_byte((255 - paper[x]) * alpha[x], 255 * 255);
    }
}

/* Whatever SampleFormat says, CIELab's a and b have a sign, and its lightness and alpha none. */
static img_tiff_samples samples_of(const reader *in, unsigned channel)
{
    img_tiff_samples samples = in->samples;
    samples.linear &= channel < in->colors;
    samples.centered = is_lab(in) && (channel == 1 || channel == 2);
    if (in->photometric == PHOTOMETRIC_CIELAB)
        samples.number = samples.centered ? IMG_TIFF_SIGNED : IMG_TIFF_UNSIGNED;
    return samples;
}

static void put_channel(const reader *in, const img_image *out, img_rect row, unsigned channel,
                        const uint8_t *stored, uint8_t *spare)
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

static bool read_block(const reader *in, img_rect at, unsigned channel, uint8_t *block)
{
    TIFF *tiff = in->tiff;
    if (is_fax(in)) /* it may end early, and the rest is then blank */
        memset(block, 0, block_bytes(in));
    if (TIFFIsTiled(tiff))
        return TIFFReadTile(tiff, block, at.x, at.y, 0, channel) >= 0;
    return TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, at.y, channel), block, -1) >= 0;
}

static bool unpack(const reader *in, uint32_t index, img_bytes stored, uint8_t *block, size_t bytes)
{
    return TIFFReadFromUserBuffer(in->tiff, index, stored.data, (tmsize_t)stored.size, block,
                                  (tmsize_t)bytes);
}

/* Gives the most rows at the top of a damaged block that decode. libtiff does not say how far it
 * came, and leaves a failed attempt's rows unfinished, so this searches. */
static uint32_t salvage_block(const reader *in, img_rect at, unsigned channel, uint8_t *block,
                              size_t pitch)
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
static bool decode_block(const reader *in, const img_image *out, img_rect at, uint8_t *block,
                         bool tolerant)
{
    const size_t pitch =
        TIFFIsTiled(in->tiff) ? TIFFTileRowSize(in->tiff) : TIFFScanlineSize(in->tiff);
    const size_t row_bits = (size_t)at.width * (in->planar ? 1 : in->channels) * in->samples.bits;
    const size_t bytes = block_bytes(in);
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

static img_status decode_blocks(const reader *in, const img_image *out, bool tolerant,
                                img_error *error)
{
    /* Zeroed, since some codecs leave rows unwritten with only a warning. */
    uint8_t *block = calloc(1, block_bytes(in) + in->block.width);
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
        return damaged(in, error);
    if (is_lab(in))
        img_tiff_lab_to_srgb(out);
    if (in->premultiplied && out->layout.alpha)
        (in->samples.linear ? img_tiff_unpremultiply_light : img_image_unpremultiply)(out);
    return IMG_OK;
}

static img_status decode_as_rgba(const reader *in, const img_image *out, bool tolerant,
                                 img_error *error)
{
    const img_size size = in->size;
    uint32_t *pixels = calloc((size_t)size.width * size.height, sizeof *pixels);
    if (!pixels)
        return img_fail_no_memory(error);
    /* Asking for the file's own orientation leaves the rows as they are stored. */
    const bool read = TIFFReadRGBAImageOriented(in->tiff, size.width, size.height, pixels,
                                                short_field(in, TIFFTAG_ORIENTATION, 1), !tolerant);
    for (size_t y = 0; read && y < size.height; y++) {
        for (unsigned c = 0; c < 3; c++) {
            uint8_t *row = img_row(out, c, y);
            for (size_t x = 0; x < size.width; x++)
                row[x] = (uint8_t)(pixels[y * size.width + x] >> 8 * c);
        }
    }
    free(pixels);
    return read && (tolerant || !in->spoiled) ? IMG_OK : damaged(in, error);
}

img_status img_tiff_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    reader in;
    img_status status = open_file(&in, probe->file, error);
    if (!status && in.lost_profile && !probe->tolerant)
        status = lost(error, "colour profile");
    if (!status)
        status = (in.as_rgba ? decode_as_rgba : decode_blocks)(&in, out, probe->tolerant, error);
    if (in.tiff)
        TIFFClose(in.tiff);
    return status;
}
