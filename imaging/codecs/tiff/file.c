#include "imaging/codecs/tiff/file.h"

#include <stdio.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"

static tmsize_t read_bytes(thandle_t user, void *out, tmsize_t wanted)
{
    img_tiff_file *in = user;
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
    img_tiff_file *in = user;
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
    return ((const img_tiff_file *)user)->file.size;
}

static int map(thandle_t user, void **base, toff_t *size)
{
    const img_tiff_file *in = user;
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
    img_tiff_file *in = user;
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
    img_tiff_file *in = user;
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

img_status img_tiff_damaged(const img_tiff_file *in, img_error *error)
{
    return img_fail(error, IMG_DAMAGED, "the TIFF is damaged or cut short: %s",
                    *in->complaint ? in->complaint : "its picture cannot be decoded");
}

img_status img_tiff_lost(img_error *error, const char *what)
{
    return img_fail(error, IMG_DAMAGED, "the TIFF is damaged or cut short: its %s is missing",
                    what);
}

static uint16_t short_field(const img_tiff_file *in, uint32_t tag, uint16_t otherwise)
{
    uint16_t value;
    return TIFFGetField(in->tiff, tag, &value) ? value : otherwise;
}

static img_span bytes_field(const img_tiff_file *in, uint32_t tag)
{
    uint32_t size = 0;
    void *data = NULL;
    return TIFFGetField(in->tiff, tag, &size, &data) ? (img_span){ data, size } : (img_span){ 0 };
}

static void read_palette(img_tiff_file *in)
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

/* OpenCV and netpbm leave ExtraSamples out. GraphicsMagick says "unspecified", by which others mean
 * such things as infrared or a saved selection. */
static bool has_unmarked_alpha(const img_tiff_file *in)
{
    const char *software = "";
    TIFFGetField(in->tiff, TIFFTAG_SOFTWARE, &software);
    return in->colors && in->channels == in->colors + 1 &&
           (in->unlisted_channels ? in->photometric == PHOTOMETRIC_RGB
                                  : strstr(software, "GraphicsMagick") != NULL);
}

/* Leaves `colors` at 0 for a space that we do not convert ourselves. */
static void read_colors(img_tiff_file *in)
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

static bool samples_are_known(const img_tiff_file *in, unsigned format)
{
    const unsigned bits = in->samples.bits;
    if (format == SAMPLEFORMAT_IEEEFP)
        return !img_tiff_is_lab(in) && (bits == 16 || bits == 32 || bits == 64);
    return format <= SAMPLEFORMAT_VOID && ((bits >= 1 && bits <= 16) || bits == 24 || bits == 32);
}

static img_status read_kind(img_tiff_file *in, img_error *error)
{
    const unsigned format = short_field(in, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    in->compression = short_field(in, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    in->channels = short_field(in, TIFFTAG_SAMPLESPERPIXEL, 1);
    in->photometric = short_field(in, TIFFTAG_PHOTOMETRIC,
                                  in->channels >= 3     ? PHOTOMETRIC_RGB
                                  : img_tiff_is_fax(in) ? PHOTOMETRIC_MINISWHITE
                                                        : PHOTOMETRIC_MINISBLACK);
    in->orientation = short_field(in, TIFFTAG_ORIENTATION, 1);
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

static img_status read_blocks(img_tiff_file *in, img_error *error)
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

img_status img_tiff_open(img_tiff_file *in, img_span file, img_error *error)
{
    *in = (img_tiff_file){ .file = file };
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return img_fail_no_memory(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, in);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, in);
    in->tiff = TIFFClientOpenExt("TIFF", "r", in, read_bytes, read_bytes, seek,
                                 img_tiff_close_nothing, file_size, map, NULL, options);
    TIFFOpenOptionsFree(options);
    if (in->lost_palette)
        return img_tiff_lost(error, "palette");
    if (!in->tiff)
        return img_tiff_damaged(in, error);
    *in->complaint = 0;
    return read_kind(in, error) ? error->status : read_blocks(in, error);
}

static img_status describe(img_probe *probe, const img_tiff_file *in, img_error *error)
{
    const size_t area = (size_t)in->size.width * in->size.height;
    probe->size = in->size;
    probe->model = in->colors == 4                        ? IMG_CMYK
                   : in->colors == 1 && !in->palette_most ? IMG_GRAY
                                                          : IMG_RGB;
    probe->alpha = in->alpha && probe->model != IMG_CMYK;
    probe->bits = in->samples.bits;
    probe->orientation = in->orientation >= 1 && in->orientation <= 8 ? in->orientation : 1;
    /* Some codecs unpack a block to a buffer of their own first, and a fax's bits are reversed in a
     * copy. */
    probe->decoder_bytes = 2 * img_tiff_block_bytes(in) + probe->file.size +
                           16 * (size_t)in->block.width + (in->as_rgba ? 4 * area : 0) + (1 << 20);
    const img_span icc =
        img_tiff_is_lab(in) ? (img_span){ 0 } : bytes_field(in, TIFFTAG_ICCPROFILE);
    if (!img_bytes_copy(&probe->icc, icc) ||
        !img_bytes_copy(&probe->xmp_copy, bytes_field(in, TIFFTAG_XMLPACKET)))
        return img_fail_no_memory(error);
    probe->exif = probe->file;
    probe->xmp = img_span_of(probe->xmp_copy);
    return IMG_OK;
}

img_status img_tiff_probe(img_probe *probe, img_error *error)
{
    img_tiff_file in;
    img_status status = img_tiff_open(&in, probe->file, error);
    if (!status)
        status = describe(probe, &in, error);
    if (in.tiff)
        TIFFClose(in.tiff);
    return status;
}
