/* HEIC in: the primary image, as it is coded. Cropping and turning it are left to us. */
#include <pthread.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/heif/cleared.h"
#include "imaging/codecs/heif/heif.h"
#include "imaging/codecs/heif/libheif.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/codecs/profile.h"

enum { MAX_METADATA_BLOCKS = 16 };

typedef struct {
    img_libheif heif;
    struct heif_context *context;
    struct heif_image_handle *handle;
    img_heif_item item;
    img_bytes copy; /* of the file, if libheif is to read a changed one */
    bool reserved_codes;
    bool recoded; /* libheif gives BT.601 in full range, whatever the file has */
} reader;

/* Loads the plugins, which stay until the process ends. */
static void start_library(void)
{
    img_libheif heif;
    if (!img_libheif_load(&heif, &(img_error){ 0 }))
        (void)heif.init(NULL);
}

static img_status fail(img_error *error, img_span file, struct heif_error cause)
{
    if (img_heif_is_cut_short(file))
        return img_fail(error, IMG_DAMAGED, "the HEIC is damaged: the file is cut short");
    if (cause.code == heif_error_Memory_allocation_error &&
        cause.subcode != heif_suberror_Security_limit_exceeded)
        return img_fail_no_memory(error);
    if (cause.code == heif_error_Unsupported_feature ||
        cause.code == heif_error_Plugin_loading_error)
        return img_fail(error, IMG_UNSUPPORTED,
                        "libheif cannot read this HEIC, and may lack its libde265 plugin: %s",
                        cause.message);
    return img_fail(error, IMG_DAMAGED, "the HEIC is damaged: %s", cause.message);
}

/* From 1.19 libheif stops at 1,000 items and 100 properties, which files of many pictures, such as
 * macOS's wallpapers, exceed. */
static void allow_many_items(const reader *in)
{
#if LIBHEIF_HAVE_VERSION(1, 19, 0)
    enum { MAX_ITEMS = 4000 }; /* about as many as img_heif_largest_claim walks */
    struct heif_security_limits *limits = in->heif.context_get_security_limits(in->context);
    limits->max_items = limits->max_children_per_box = MAX_ITEMS;
#else
    (void)in;
#endif
}

static img_span given_file(const reader *in, img_span file)
{
    return in->copy.size ? img_span_of(in->copy) : file;
}

static struct heif_error parse(reader *in, img_span file)
{
    if (in->context)
        in->heif.context_free(in->context);
    in->context = in->heif.context_alloc();
    if (!in->context)
        return (struct heif_error){ heif_error_Memory_allocation_error, .message = "" };
    in->heif.context_set_max_decoding_threads(in->context, 0);
    allow_many_items(in);
    const img_span given = given_file(in, file);
    return in->heif.context_read_from_memory_without_copy(in->context, given.data, given.size,
                                                          NULL);
}

static img_status open_file(reader *in, img_span file, img_error *error)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);
    in->reserved_codes = img_heif_has_reserved_codes(file);
    struct heif_error cause = parse(in, file);
    if (cause.code == heif_error_Invalid_input) {
        if (!in->copy.size && !img_bytes_copy(&in->copy, file))
            return img_fail_no_memory(error);
        if (img_heif_detach_others(in->copy))
            cause = parse(in, file);
    }
    if (!cause.code)
        cause = in->heif.context_get_primary_image_handle(in->context, &in->handle);
    if (cause.code)
        return fail(error, file, cause);
    in->item = img_heif_item_read(file, (img_size){ 0 });
    if (!in->item.size.width || !in->item.size.height)
        return img_fail(error, IMG_DAMAGED, "the HEIC is damaged: its picture has no size");
    return IMG_OK;
}

static void close_file(reader *in)
{
    if (in->handle)
        in->heif.image_handle_release(in->handle);
    if (in->context)
        in->heif.context_free(in->context);
    free(in->copy.data);
}

/* The first block of that type, and of that content type if one is given. */
static bool copy_metadata(img_bytes *out, const reader *in, const char *type, const char *content)
{
    heif_item_id ids[MAX_METADATA_BLOCKS];
    const int count = in->heif.image_handle_get_list_of_metadata_block_IDs(in->handle, type, ids,
                                                                           MAX_METADATA_BLOCKS);
    for (int i = 0; i < count; i++) {
        const size_t size = in->heif.image_handle_get_metadata_size(in->handle, ids[i]);
        if (!size ||
            (content && strcmp(in->heif.image_handle_get_metadata_content_type(in->handle, ids[i]),
                               content) != 0))
            continue;
        out->data = malloc(size);
        if (out->data && !in->heif.image_handle_get_metadata(in->handle, ids[i], out->data).code)
            out->size = size;
        return out->data;
    }
    return true;
}

static img_status read_metadata(img_probe *probe, const reader *in, img_error *error)
{
    if (!copy_metadata(&probe->exif_copy, in, "Exif", NULL) ||
        !copy_metadata(&probe->xmp_copy, in, "mime", "application/rdf+xml"))
        return img_fail_no_memory(error);
    img_span exif = img_span_of(probe->exif_copy);
    const uint8_t *offset = img_take(&exif, 4);
    if (offset && img_take(&exif, img_be32(offset)))
        probe->exif = img_exif_start(exif);
    probe->xmp = img_span_of(probe->xmp_copy);
    return IMG_OK;
}

/* NULL if it has none. libheif refuses reserved ones, but version 1.15 leaks as it does so. */
static struct heif_color_profile_nclx *container_codes(const reader *in)
{
    struct heif_color_profile_nclx *codes = NULL;
    if (in->reserved_codes || in->heif.image_handle_get_nclx_color_profile(in->handle, &codes).code)
        return NULL;
    return codes;
}

static img_status read_profile(img_probe *probe, const reader *in, img_error *error)
{
    const size_t size = in->heif.image_handle_get_raw_color_profile_size(in->handle);
    if (size) {
        probe->icc.data = malloc(size);
        if (!probe->icc.data)
            return img_fail_no_memory(error);
        if (!in->heif.image_handle_get_raw_color_profile(in->handle, probe->icc.data).code)
            probe->icc.size = size;
        return IMG_OK;
    }
    struct heif_color_profile_nclx *codes = container_codes(in);
    if (!codes)
        return IMG_OK;
    const img_status status = img_profile_of_codes(
        &probe->icc, codes->color_primaries, codes->transfer_characteristics, probe->model, error);
    in->heif.nclx_color_profile_free(codes);
    return status;
}

static img_status describe(img_probe *probe, const reader *in, img_error *error)
{
    const img_heif_item *item = &in->item;
    if (IMG_MAX(item->size.width, item->size.height) > UINT16_MAX)
        return img_fail(error, IMG_TOO_MANY_PIXELS, "a HEIC is read up to 65535 pixels a side");
    uint64_t claimed;
    if (!img_heif_largest_claim(given_file(in, probe->file), &claimed))
        return img_fail(error, IMG_DAMAGED,
                        "the HEIC is damaged: its items overlap, or one is empty");
    const int bits = in->heif.image_handle_get_luma_bits_per_pixel(in->handle);
    probe->size = (img_size){ item->crop.width, item->crop.height };
    probe->orientation = item->orientation;
    probe->model = item->gray ? IMG_GRAY : IMG_RGB;
    probe->alpha = in->heif.image_handle_has_alpha_channel(in->handle);
    probe->bits = IMG_MAX(bits, 8);
    /* The decoder's picture, its copy for filtering, and libheif's, at worst in 4:4:4. */
    const size_t area = IMG_MAX(img_heif_padded_area(item->size), claimed);
    probe->decoder_bytes =
        area * (3 * (3 + probe->alpha) * (bits > 8 ? 2 : 1) + 2) + 4 * probe->file.size + (4 << 20);
    return read_metadata(probe, in, error) ? error->status : read_profile(probe, in, error);
}

img_status img_heic_probe(img_probe *probe, img_error *error)
{
    reader in = { 0 };
    if (img_libheif_load(&in.heif, error))
        return error->status;
    img_status status = open_file(&in, probe->file, error);
    if (!status)
        status = describe(probe, &in, error);
    close_file(&in);
    return status;
}

/* No plane, if it has too few samples. */
static img_coded_plane plane_of(const reader *in, const struct heif_image *image,
                                enum heif_channel channel, img_size size, img_size step)
{
    if (!in->heif.image_has_channel(image, channel) ||
        in->heif.image_get_width(image, channel) < (int)img_div_up(size.width, step.width) ||
        in->heif.image_get_height(image, channel) < (int)img_div_up(size.height, step.height))
        return (img_coded_plane){ 0 };
    int pitch = 0;
    const uint8_t *data = in->heif.image_get_plane_readonly(image, channel, &pitch);
    const int bits = in->heif.image_get_bits_per_pixel_range(image, channel);
    return (img_coded_plane){ bits >= 1 && bits <= 16 ? data : NULL, pitch, bits };
}

/* The container's codes come before those in the stream. */
static void read_matrix(img_coded_picture *picture, const reader *in,
                        const struct heif_image *image)
{
    picture->matrix = IMG_MATRIX_BT601;
    if (in->recoded)
        return;
    struct heif_color_profile_nclx *codes = container_codes(in);
    if (!codes && (in->reserved_codes || in->heif.image_get_nclx_color_profile(image, &codes).code))
        return;
    picture->matrix = codes->matrix_coefficients;
    picture->primaries = codes->color_primaries;
    picture->limited_range = !codes->full_range_flag;
    in->heif.nclx_color_profile_free(codes);
}

static img_status convert(const reader *in, const struct heif_image *image, const img_image *out,
                          img_error *error)
{
    /* Some versions put a grid together in RGB. */
    const bool rgb = in->heif.image_get_colorspace(image) == heif_colorspace_RGB;
    const enum heif_chroma chroma = in->heif.image_get_chroma_format(image);
    const img_size size = in->item.size, full = { 1, 1 };
    const img_size step = { chroma == heif_chroma_444 ? 1 : 2, chroma == heif_chroma_420 ? 2 : 1 };
    img_coded_picture picture = {
        .luma = plane_of(in, image, rgb ? heif_channel_G : heif_channel_Y, size, full),
        .chroma = { plane_of(in, image, rgb ? heif_channel_B : heif_channel_Cb, size, step),
                    plane_of(in, image, rgb ? heif_channel_R : heif_channel_Cr, size, step) },
        .alpha = plane_of(in, image, heif_channel_Alpha, size, full),
        .size = size,
        .chroma_step = step,
        .matrix = IMG_MATRIX_GBR,
        .premultiplied = in->heif.image_handle_is_premultiplied_alpha(in->handle),
    };
    if (!rgb)
        read_matrix(&picture, in, image);
    const bool has_chroma = picture.chroma[0].data && picture.chroma[1].data;
    if (!picture.luma.data || has_chroma == (chroma == heif_chroma_monochrome) ||
        (out->layout.alpha && !picture.alpha.data))
        return img_fail(error, IMG_DAMAGED, "the HEIC is damaged: it is smaller than it says");
    return img_coded_picture_convert(&picture, in->item.crop, out, error);
}

/* From 1.21 libheif changes the matrix and the range unless it is told not to, which older headers
 * cannot do. The library may be newer than they are. */
static void ask_for_coded_samples(reader *in, struct heif_decoding_options *options)
{
    options->ignore_transformations = true;
    in->recoded = in->heif.get_version_number() >= LIBHEIF_MAKE_VERSION(1, 21, 0);
#if LIBHEIF_HAVE_VERSION(1, 23, 6)
    if (options->version >= 10) {
        options->output_image_nclx_profile_passthrough = true;
        in->recoded = false;
    }
#endif
}

img_status img_heic_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    reader in = { 0 };
    if (img_libheif_load(&in.heif, error))
        return error->status;
    /* libheif 1.15 crops and turns alpha even when it is told not to. */
    if (probe->alpha && !img_bytes_copy(&in.copy, probe->file))
        return img_fail_no_memory(error);
    if (in.copy.size)
        img_heif_cancel_transforms(in.copy);

    struct heif_image *image = NULL;
    struct heif_decoding_options *options = in.heif.decoding_options_alloc();
    img_status status = options ? open_file(&in, probe->file, error) : img_fail_no_memory(error);
    if (options && !status) {
        ask_for_coded_samples(&in, options);
        img_clear_aligned_memory(true);
        const struct heif_error cause = in.heif.decode_image(
            in.handle, &image, heif_colorspace_undefined, heif_chroma_undefined, options);
        img_clear_aligned_memory(false);
        status = cause.code ? fail(error, probe->file, cause) : convert(&in, image, out, error);
    }
    if (image)
        in.heif.image_release(image);
    in.heif.decoding_options_free(options);
    close_file(&in);
    return status;
}
