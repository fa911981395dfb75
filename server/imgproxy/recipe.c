#include "server/imgproxy/recipe.h"

#include <math.h>
#include <stdlib.h>

#include "imaging/codecs/bytes.h"
#include "server/dialect.h"
#include "server/imgproxy/sizes.h"

enum {
    MAX_STEPS = 3,
    LEAST_AVIF_SIDE = 16,
    LEAST_QUALITY = 10, /* that max_bytes tries */
};

srv_imgproxy_input srv_imgproxy_input_of(const img_probe *probe, bool orient)
{
    const img_size size = srv_size_turned(probe->size, orient && probe->orientation > 4);
    return (srv_imgproxy_input){ probe->format,
                                 size,
                                 probe->alpha,
                                 probe->indexed,
                                 img_probe_is_animation(probe) ? probe->frames : 1,
                                 { 0, 0, size.width, size.height } };
}

/* The format */

bool srv_imgproxy_is_written(unsigned format)
{
    const img_format_info *info = format < IMG_PLANES ? img_format_get(format) : NULL;
    return info && info->written;
}

bool srv_imgproxy_skips(const srv_imgproxy_job *job)
{
    const srv_imgproxy_order *order = job->order;
    return order->skipped >> job->input.format & 1 &&
           (!order->format || order->format == job->input.format);
}

static bool holds_animation(unsigned format)
{
    return srv_imgproxy_is_written(format) && img_format_get(format)->holds_animation;
}

/* Before the format is settled. */
static bool may_animate(const srv_imgproxy_job *job)
{
    const srv_imgproxy_order *order = job->order;
    return job->input.frames > 1 && order->limits.frames > 1 && !order->still &&
           (!order->format || holds_animation(order->format));
}

static bool expects_alpha(const srv_imgproxy_job *job)
{
    const srv_imgproxy_order *order = job->order;
    const double(*padding)[2] = order->padding;
    return !order->background.a && (job->input.alpha || order->extend.on || padding[0][0] ||
                                    padding[0][1] || padding[1][0] || padding[1][1]);
}

static img_format preferred_format(const srv_imgproxy_job *job)
{
    const img_format *preferred = job->settings->preferred;
    for (const img_format *format = preferred; *format; format++) {
        if (*format == job->input.format)
            return *format;
    }
    for (const img_format *format = preferred; *format; format++) {
        const img_format_info *info = img_format_get(*format);
        if ((info->holds_animation || !may_animate(job)) &&
            (info->holds_alpha || !expects_alpha(job)))
            return *format;
    }
    return *preferred;
}

static img_format choose_format(const srv_imgproxy_job *job)
{
    const srv_imgproxy_settings *settings = job->settings;
    const img_format given = job->order->format;
    if (job->takes_avif && !may_animate(job) &&
        (settings->enforce_avif || (settings->auto_avif && !given)))
        return IMG_AVIF;
    if (job->takes_webp && (settings->enforce_webp || (settings->auto_webp && !given)))
        return IMG_WEBP;
    return given ? given : preferred_format(job);
}

static unsigned frames_kept(const srv_imgproxy_job *job)
{
    const bool animated = may_animate(job) && holds_animation(choose_format(job));
    return animated ? (unsigned)fmin(job->input.frames, job->order->limits.frames) : 1;
}

img_status srv_imgproxy_check_limits(const srv_imgproxy_job *job, img_error *error)
{
    const srv_imgproxy_limits *limits = &job->order->limits;
    const img_size size = job->input.size;
    const unsigned frames = frames_kept(job);
    const bool each = frames > 1 && limits->frame_megapixels > 0;
    const double limit = each ? limits->frame_megapixels : limits->megapixels;
    if ((double)size.width * size.height * (each ? 1 : frames) <= round(limit * 1e6))
        return IMG_OK;
    return img_fail(
        error, IMG_TOO_MANY_PIXELS,
        "the source is %ux%u in %u frame%s, more than IMGPROXY_MAX_%s_RESOLUTION allows "
        "(%g megapixels)",
        size.width, size.height, frames, frames > 1 ? "s" : "", each ? "ANIMATION_FRAME" : "SRC",
        limit);
}

/* Reading and writing the file */

static void set_reading(const srv_imgproxy_job *job, img_spec *spec)
{
    const unsigned frames = frames_kept(job);
    spec->orient = job->order->auto_rotate;
    if (frames > 1)
        spec->frames = frames;
    else
        spec->frame = (int)fmin(job->order->page, job->input.frames - 1);
}

static img_subsampling subsampling_of(srv_imgproxy_subsampling wanted, unsigned quality)
{
    if (wanted == SRV_IMGPROXY_SUBSAMPLE_AUTO)
        return srv_default_subsampling(quality);
    return wanted == SRV_IMGPROXY_SUBSAMPLE_OFF ? IMG_444 : IMG_420;
}

static img_encoding encoding_of(const srv_imgproxy_job *job, img_format format)
{
    /* The efforts that give libwebp's methods and libavif's speeds. */
    static const int webp_efforts[] = { 0, 1, 2, 4, 5, 7, 9 };
    static const int avif_efforts[] = { 9, 9, 8, 7, 6, 5, 4, 2, 1, 0 };
    const srv_imgproxy_order *order = job->order;
    const srv_imgproxy_encoders *wanted = &order->encoders;
    const double quality = order->quality                  ? order->quality
                           : order->format_quality[format] ? order->format_quality[format]
                                                           : job->settings->quality;
    img_encoding out = { format, (unsigned)quality, .effort = IMG_UNSET };
    if (format == IMG_JPEG) {
        out.progressive = wanted->jpeg_progressive;
        out.subsampling = subsampling_of(wanted->jpeg_no_subsample ? SRV_IMGPROXY_SUBSAMPLE_OFF
                                                                   : SRV_IMGPROXY_SUBSAMPLE_AUTO,
                                         out.quality);
    } else if (format == IMG_PNG) {
        out.progressive = wanted->png_interlaced;
        out.colors = wanted->png_quantize ? (unsigned)wanted->png_colors
                     : job->input.indexed ? 256
                                          : 0;
    } else if (format == IMG_WEBP) {
        out.lossless = wanted->webp_lossless;
        out.effort = webp_efforts[(int)job->settings->webp_effort];
    } else if (format == IMG_AVIF) {
        out.subsampling = subsampling_of(wanted->avif_subsampling, out.quality);
        out.effort = avif_efforts[(int)job->settings->avif_speed];
    }
    if (format == IMG_JPEG || format == IMG_WEBP || format == IMG_AVIF) {
        out.max_bytes = (size_t)order->max_bytes;
        out.min_quality = LEAST_QUALITY;
    }
    return out;
}

static void set_writing(const srv_imgproxy_job *job, img_format format, img_spec *spec)
{
    const srv_imgproxy_order *order = job->order;
    spec->encoding = encoding_of(job, format);
    spec->drops_orientation = true;
    spec->profile = order->strip_profile ? IMG_PROFILE_SRGB : IMG_PROFILE_KEEP;
    spec->metadata = !order->strip_metadata  ? IMG_METADATA_ALL
                     : order->keep_copyright ? IMG_METADATA_COPYRIGHT
                                             : IMG_METADATA_NONE;
}

/* The picture */

static img_flip axes_of(const bool axes[2])
{
    return (axes[0] ? IMG_FLIP_HORIZONTAL : 0) | (axes[1] ? IMG_FLIP_VERTICAL : 0);
}

bool srv_imgproxy_trim_spec(const srv_imgproxy_job *job, img_spec *out)
{
    const srv_imgproxy_order *order = job->order;
    if (order->trim == IMG_UNSET || frames_kept(job) > 1)
        return false;
    *out = IMG_SPEC_DEFAULTS;
    set_reading(job, out);
    out->trim = order->trim;
    out->trim_color = order->trim_color;
    out->trim_symmetry = axes_of(order->trim_equally);
    /* imgproxy shows its trim magenta wherever the picture is transparent. */
    img_rgba *color = &out->trim_color.color;
    if (job->input.alpha && color->r == 255 && !color->g && color->b == 255)
        color->a = 0;
    return true;
}

static bool cuts(img_rect part, img_size whole)
{
    return part.width < whole.width || part.height < whole.height;
}

/* A window is centred on the point of gravity. */
static void set_window(img_spec *spec, img_size whole, img_rect part,
                       const srv_imgproxy_gravity *gravity)
{
    if (!cuts(part, whole))
        return;
    spec->window = (img_size){ part.width, part.height };
    spec->gravity = (img_gravity){ (part.x + part.width / 2.0) / whole.width,
                                   (part.y + part.height / 2.0) / whole.height,
                                   gravity->kind == SRV_IMGPROXY_SMART };
}

/* The plan makes one pass of all this, unless the crop's gravity is smart. */
static img_spec *add_geometry(const srv_imgproxy_job *job, img_size turned,
                              const srv_imgproxy_sizes *sizes, img_recipe *recipe)
{
    const srv_imgproxy_order *order = job->order;
    const srv_imgproxy_gravity *crop_gravity = srv_imgproxy_crop_gravity(order);
    const bool crops = cuts(sizes->crop, turned);
    img_spec *spec = srv_recipe_add_step(recipe);
    spec->crop = job->input.content;
    spec->rotate = order->quarters * 90;
    spec->flip = axes_of(order->flip);
    if (crops && crop_gravity->kind == SRV_IMGPROXY_SMART) {
        set_window(spec, turned, sizes->crop, crop_gravity);
        spec = srv_recipe_add_step(recipe);
    } else if (crops) {
        spec = srv_recipe_add_step(recipe);
        spec->crop = sizes->crop;
    }
    spec->box = sizes->resized;
    spec->fit = IMG_FILL;
    spec->kernel = order->kernel;
    spec->linear = job->settings->linear && (sizes->resized.width != sizes->crop.width ||
                                             sizes->resized.height != sizes->crop.height);
    set_window(spec, sizes->resized, sizes->window, &order->gravity);
    spec->pad = sizes->margins;
    return spec;
}

static void set_filters(const srv_imgproxy_order *order, img_rect window, img_spec *spec)
{
    spec->blur = fmin(order->blur, IMG_MAX_BLUR);
    spec->sharpen = fmin(order->sharpen, IMG_MAX_SHARPEN);
    spec->pixelate = (unsigned)fmin(order->pixelate, IMG_MAX(window.width, window.height));
    spec->matrix.given = order->brightness != 0;
    for (unsigned i = 0; spec->matrix.given && i < 4; i++) {
        spec->matrix.rows[i][i] = 1;
        spec->matrix.rows[i][4] = i < 3 ? order->brightness / 255 : 0;
    }
    spec->contrast = order->contrast;
    spec->saturation = order->saturation;
    spec->tint = order->tint;
}

static void set_watermark(const srv_imgproxy_job *job, img_size size, double dpr, img_spec *spec)
{
    const srv_imgproxy_picture *picture = &job->settings->watermark;
    const srv_imgproxy_mark *mark = &job->order->watermark;
    if (!picture->file.size || !mark->opacity)
        return;
    spec->overlay = (img_overlay){ "watermark", img_span_of(picture->file),
                                   .opacity = mark->opacity * job->settings->watermark_opacity };
    srv_imgproxy_place_mark(mark, picture->size, size, dpr, &spec->overlay);
}

static img_format format_for(const srv_imgproxy_job *job, const srv_imgproxy_sizes *sizes)
{
    const img_format format = choose_format(job);
    if (format != IMG_AVIF || IMG_MIN(sizes->result.width, sizes->result.height) >= LEAST_AVIF_SIDE)
        return format;
    const bool alpha = job->input.alpha || cuts(sizes->window, sizes->result);
    return alpha && !job->order->background.a ? IMG_PNG : IMG_JPEG;
}

img_status srv_imgproxy_recipe(const srv_imgproxy_job *job, img_recipe *out, img_error *error)
{
    const srv_imgproxy_order *order = job->order;
    const img_rect content = job->input.content;
    const img_size turned =
        srv_size_turned((img_size){ content.width, content.height }, order->quarters % 2);
    srv_imgproxy_sizes sizes;
    *out = (img_recipe){ .outputs = malloc(sizeof(img_spec)),
                         .steps = malloc(MAX_STEPS * sizeof(img_spec)) };
    if (!out->outputs || !out->steps)
        return img_fail_no_memory(error);
    if (order->page && (job->input.format == IMG_TIFF || job->input.format == IMG_HEIC))
        return img_fail(error, IMG_UNSUPPORTED, "imgcl reads only page 0 of a TIFF or a HEIC");
    if (!srv_imgproxy_sizes_of(order, turned, &sizes))
        return img_fail(error, IMG_TOO_MANY_PIXELS,
                        "the picture would become far larger than max-pixels allows");

    const img_format format = format_for(job, &sizes);
    const img_format_info *info = img_format_get(format);
    img_spec *spec = add_geometry(job, turned, &sizes, out);
    set_filters(order, sizes.window, spec);
    spec->flatten = order->background.a || !info->holds_alpha;
    if (spec->flatten)
        spec->background =
            order->background.a ? order->background : (img_rgba){ 255, 255, 255, 255 };

    const img_size size = srv_imgproxy_size_within(sizes.result, info->max_side);
    if (size.width != sizes.result.width || size.height != sizes.result.height) {
        spec = srv_recipe_add_step(out);
        spec->box = size;
        spec->fit = IMG_FILL;
    }
    set_watermark(job, size, sizes.dpr, spec);
    set_reading(job, spec);
    set_writing(job, format, spec);
    out->outputs[out->count++] = out->steps[--out->step_count];
    return IMG_OK;
}
