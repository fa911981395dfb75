#include "server/imgproxy/options.h"

#include <math.h>
#include <string.h>

#include "server/signature.h"

#define ANY SRV_ARGUMENT_MAX
#define READER(name)                                                 \
    static void name(srv_arguments *list, srv_imgproxy_order *order, \
                     __attribute__((unused)) const srv_imgproxy_option *option)

static void *field_of(srv_imgproxy_order *order, const srv_imgproxy_option *option)
{
    return (char *)order + option->offset;
}

/* Optional arguments. */

static void maybe_boolean(srv_arguments *list, bool *out)
{
    if (srv_arguments_has(list))
        srv_arguments_boolean(list, out);
}

static void maybe_whole(srv_arguments *list, double min, double max, double *out)
{
    if (srv_arguments_has(list))
        srv_arguments_whole(list, min, max, out);
}

static void maybe_real(srv_arguments *list, double min, double max, double *out)
{
    if (srv_arguments_has(list))
        srv_arguments_real(list, min, max, out);
}

static void pass_over(srv_arguments *list, unsigned count)
{
    while (count--)
        srv_arguments_take(list);
}

/* Readers that serve several options. */

READER(as_boolean)
{
    srv_arguments_boolean(list, field_of(order, option));
}

READER(as_whole)
{
    srv_arguments_whole(list, option->min, option->max, field_of(order, option));
}

READER(as_real)
{
    srv_arguments_real(list, option->min, option->max, field_of(order, option));
}

READER(as_nothing)
{
    (void)order;
    list->more = false;
}

/* Geometry */

/* `kinds` has a bit for each that may stand here, beside the compass's points. */
static void read_gravity_kind(srv_arguments *list, unsigned kinds, srv_imgproxy_gravity *gravity)
{
    enum { CELLS = 9 }; /* of a grid, by rows */
    static const img_word words[] = {
        { "nowe", 0 },
        { "no", 1 },
        { "noea", 2 },
        { "we", 3 },
        { "ce", 4 },
        { "ea", 5 },
        { "sowe", 6 },
        { "so", 7 },
        { "soea", 8 },
        { "fp", CELLS + SRV_IMGPROXY_FOCUS },
        { "sm", CELLS + SRV_IMGPROXY_SMART },
        { "re", CELLS + SRV_IMGPROXY_TILED },
        { NULL, 0 },
    };
    unsigned cell = 0;
    srv_arguments_word(list, words, &cell);
    const bool compass = cell < CELLS;
    gravity->kind = compass ? SRV_IMGPROXY_COMPASS : cell - CELLS;
    gravity->sides[0] = compass ? (int)cell % 3 - 1 : 0;
    gravity->sides[1] = compass ? (int)cell / 3 - 1 : 0;
    list->wrong |= !compass && !(kinds >> gravity->kind & 1);
}

static void read_gravity(srv_arguments *list, bool may_be_smart, srv_imgproxy_gravity *gravity)
{
    read_gravity_kind(list, 1U << SRV_IMGPROXY_FOCUS | (unsigned)may_be_smart << SRV_IMGPROXY_SMART,
                      gravity);
    for (unsigned axis = 0; axis < 2; axis++) {
        if (gravity->kind == SRV_IMGPROXY_SMART)
            gravity->offsets[axis] = 0;
        else if (gravity->kind == SRV_IMGPROXY_FOCUS)
            srv_arguments_real(list, 0, 1, &gravity->offsets[axis]);
        else
            maybe_real(list, -ANY, ANY, &gravity->offsets[axis]);
    }
}

READER(as_gravity)
{
    read_gravity(list, true, &order->gravity);
}

static void read_extension(srv_arguments *list, srv_imgproxy_extension *extension)
{
    srv_arguments_boolean(list, &extension->on);
    if (list->more)
        read_gravity(list, false, &extension->gravity);
}

READER(as_extension)
{
    read_extension(list, field_of(order, option));
}

READER(as_resizing)
{
    static const img_word words[] = {
        { "fit", SRV_IMGPROXY_FIT },     { "fill", SRV_IMGPROXY_FILL },
        { "force", SRV_IMGPROXY_FORCE }, { "fill-down", SRV_IMGPROXY_FILL_DOWN },
        { "auto", SRV_IMGPROXY_AUTO },   { NULL, 0 },
    };
    srv_arguments_word(list, words, &order->resizing);
}

READER(as_size)
{
    maybe_whole(list, 0, ANY, &order->box[0]);
    maybe_whole(list, 0, ANY, &order->box[1]);
    maybe_boolean(list, &order->enlarge);
    if (srv_arguments_has(list))
        read_extension(list, &order->extend);
    else
        pass_over(list, 3); /* the gravity is a part of that argument */
}

READER(as_resize)
{
    if (srv_arguments_has(list))
        as_resizing(list, order, option);
    as_size(list, order, option);
}

READER(as_zoom)
{
    srv_arguments_real(list, 1 / ANY, ANY, &order->zoom[0]);
    order->zoom[1] = order->zoom[0];
    if (list->more)
        srv_arguments_real(list, 1 / ANY, ANY, &order->zoom[1]);
}

READER(as_crop)
{
    srv_arguments_real(list, 0, ANY, &order->crop[0]);
    if (list->more)
        srv_arguments_real(list, 0, ANY, &order->crop[1]);
    if (list->more) {
        read_gravity(list, true, &order->crop_gravity);
        order->crop_has_gravity = true;
    }
}

READER(as_trim)
{
    double threshold = IMG_UNSET;
    maybe_real(list, 0, ANY, &threshold);
    order->trim = (int)fmin(threshold, 255);
    order->trim_color.given = srv_arguments_has(list);
    if (order->trim_color.given)
        srv_arguments_hex_color(list, &order->trim_color.color);
    maybe_boolean(list, &order->trim_equally[0]);
    maybe_boolean(list, &order->trim_equally[1]);
}

READER(as_padding)
{
    double top = order->padding[1][0];
    maybe_whole(list, 0, ANY, &top);
    double right = top, bottom = top;
    maybe_whole(list, 0, ANY, &right);
    maybe_whole(list, 0, ANY, &bottom);
    double left = right;
    maybe_whole(list, 0, ANY, &left);
    memcpy(order->padding, (double[2][2]){ { left, right }, { top, bottom } },
           sizeof order->padding);
}

READER(as_rotation)
{
    double degrees = 0;
    srv_arguments_whole(list, -ANY, ANY, &degrees);
    list->wrong |= fmod(degrees, 90) != 0;
    order->quarters = (unsigned)(fmod(degrees, 360) + 360) / 90 % 4;
}

READER(as_flip)
{
    maybe_boolean(list, &order->flip[0]);
    maybe_boolean(list, &order->flip[1]);
}

/* Lanczos with two lobes is all but the same curve as Catmull-Rom's cubic. */
READER(as_kernel)
{
    static const img_word words[] = {
        { "nearest", IMG_NEAREST }, { "linear", IMG_LINEAR },     { "cubic", IMG_CUBIC },
        { "lanczos2", IMG_CUBIC },  { "lanczos3", IMG_LANCZOS3 }, { NULL, 0 },
    };
    srv_arguments_word(list, words, &order->kernel);
}

/* Colour and watermarks */

READER(as_background)
{
    if (!list->rest.size) {
        srv_arguments_take(list);
        order->background = (img_rgba){ 0 };
    } else if (!memchr(list->rest.data, list->separator, list->rest.size)) {
        srv_arguments_hex_color(list, &order->background);
    } else {
        double rgb[3] = { 0 };
        for (unsigned i = 0; i < 3; i++)
            srv_arguments_whole(list, 0, 255, &rgb[i]);
        order->background = (img_rgba){ (uint8_t)rgb[0], (uint8_t)rgb[1], (uint8_t)rgb[2], 255 };
    }
}

READER(as_adjustments)
{
    maybe_whole(list, -255, 255, &order->brightness);
    maybe_real(list, 0, 100, &order->contrast);
    maybe_real(list, 0, 100, &order->saturation);
}

READER(as_monochrome)
{
    double intensity = 0;
    srv_arguments_real(list, 0, 1, &intensity);
    order->tint = (img_rgba){ 0xb3, 0xb3, 0xb3, 255 };
    if (srv_arguments_has(list))
        srv_arguments_hex_color(list, &order->tint);
    order->tint.a = (uint8_t)lround(intensity * 255);
}

READER(as_watermark)
{
    srv_imgproxy_mark *mark = &order->watermark;
    srv_arguments_real(list, 0, 1, &mark->opacity);
    if (srv_arguments_has(list))
        read_gravity_kind(list, 1U << SRV_IMGPROXY_TILED, &mark->gravity);
    maybe_real(list, -ANY, ANY, &mark->gravity.offsets[0]);
    maybe_real(list, -ANY, ANY, &mark->gravity.offsets[1]);
    maybe_real(list, 0, ANY, &mark->scale);
    pass_over(list, 2); /* as imgproxy does */
}

READER(as_watermark_size)
{
    maybe_whole(list, 0, ANY, &order->watermark.box[0]);
    maybe_whole(list, 0, ANY, &order->watermark.box[1]);
}

/* The file */

READER(as_format)
{
    srv_arguments_format(list, &order->format);
}

READER(as_format_qualities)
{
    while (list->more) {
        unsigned format = 0;
        double quality = 0;
        srv_arguments_format(list, &format);
        srv_arguments_whole(list, 0, 100, &quality);
        if (quality)
            order->format_quality[format] = quality;
    }
}

READER(as_skipped_formats)
{
    while (list->more) {
        unsigned format = 0;
        srv_arguments_format(list, &format);
        order->skipped |= 1U << format;
    }
}

/* These encoders' later arguments tune methods that imgcl's do not have. */

READER(as_jpeg_options)
{
    maybe_boolean(list, &order->encoders.jpeg_progressive);
    maybe_boolean(list, &order->encoders.jpeg_no_subsample);
    pass_over(list, 4);
}

READER(as_png_options)
{
    maybe_boolean(list, &order->encoders.png_interlaced);
    maybe_boolean(list, &order->encoders.png_quantize);
    maybe_whole(list, 2, 256, &order->encoders.png_colors);
}

READER(as_webp_options)
{
    static const img_word words[] = {
        { "lossy", false }, { "near_lossless", true }, { "lossless", true }, { NULL, 0 }
    };
    unsigned lossless = order->encoders.webp_lossless;
    if (srv_arguments_has(list))
        srv_arguments_word(list, words, &lossless);
    order->encoders.webp_lossless = lossless;
    pass_over(list, 2);
}

READER(as_avif_options)
{
    static const img_word words[] = { { "auto", SRV_IMGPROXY_SUBSAMPLE_AUTO },
                                      { "on", SRV_IMGPROXY_SUBSAMPLE_ON },
                                      { "off", SRV_IMGPROXY_SUBSAMPLE_OFF },
                                      { NULL, 0 } };
    if (srv_arguments_has(list))
        srv_arguments_word(list, words, &order->encoders.avif_subsampling);
}

/* A name that no file system would take is cut short. */
READER(as_filename)
{
    img_text name = srv_arguments_take(list);
    bool encoded = false;
    maybe_boolean(list, &encoded);
    while (encoded && name.size && name.data[name.size - 1] == '=')
        name.size--;
    size_t size = IMG_MIN(name.size, sizeof order->filename - 4);
    memcpy(order->filename, name.data, size);
    uint8_t *bytes = (uint8_t *)order->filename;
    if (encoded && !srv_base64url_decode((img_span){ bytes, size }, bytes, &size)) {
        list->wrong = true;
        size = 0;
    }
    order->filename[size] = '\0';
}

#define AT(member) .offset = offsetof(srv_imgproxy_order, member)
#define BOOLEAN(member) "true or false", as_boolean, AT(member)
#define WHOLE(member) "a whole number from 0", as_whole, AT(member), .max = ANY
#define REAL(member) "a number from 0", as_real, AT(member), .max = ANY
#define FACTOR(member) "a number from 0 to 100", as_real, AT(member), .max = 100
#define INFO .route = SRV_IMGPROXY_OF_INFO
#define BOTH .route = SRV_IMGPROXY_OF_BOTH
#define LIMIT .moves_a_limit = true
#define GRAVITY "GRAVITY:X:Y"
#define FORMATS "jpg, png, webp, gif, avif, heic, bmp, tiff, jxl, ico or svg"

/* The commonest come first. */
static const srv_imgproxy_option options[] = {
    { "rs,resize", "TYPE:WIDTH:HEIGHT:ENLARGE:EXTEND:" GRAVITY, .read = as_resize },
    { "w,width", WHOLE(box[0]) },
    { "h,height", WHOLE(box[1]) },
    { "q,quality", "a whole number from 0 to 100", as_whole, AT(quality), .max = 100 },
    { "f,format,ext", FORMATS, .read = as_format },
    { "s,size", "WIDTH:HEIGHT:ENLARGE:EXTEND:" GRAVITY, .read = as_size },
    { "rt,resizing_type", "fit, fill, fill-down, force or auto", .read = as_resizing },
    { "g,gravity", "ce, no, noea ... nowe with :X:Y, or fp:X:Y, or sm", .read = as_gravity },
    { "pr,preset", "names of presets", .read = NULL },
    { "dpr", "a number above 0", as_real, AT(dpr), 1 / ANY, .max = ANY },
    { "z,zoom", "X:Y, above 0", .read = as_zoom },
    { "mw,min-width,min_width", WHOLE(least[0]) },
    { "mh,min-height,min_height", WHOLE(least[1]) },
    { "el,enlarge", BOOLEAN(enlarge) },
    { "ex,extend", "EXTEND:" GRAVITY, as_extension, AT(extend) },
    { "exar,extend_ar,extend_aspect_ratio", "EXTEND:" GRAVITY, as_extension, AT(extend_aspect) },
    { "c,crop", "WIDTH:HEIGHT:" GRAVITY, .read = as_crop },
    { "t,trim", "THRESHOLD:HEX:EQUAL_HOR:EQUAL_VER", .read = as_trim },
    { "pd,padding", "TOP:RIGHT:BOTTOM:LEFT, from 0", .read = as_padding },
    { "ar,auto_rotate", BOOLEAN(auto_rotate) },
    { "rot,rotate", "a multiple of 90", .read = as_rotation },
    { "fl,flip", "HORIZONTAL:VERTICAL", .read = as_flip },
    { "bg,background", "R:G:B, or 3 or 6 hex digits", .read = as_background },
    { "bl,blur", REAL(blur) },
    { "sh,sharpen", REAL(sharpen) },
    { "pix,pixelate", WHOLE(pixelate) },
    { "wm,watermark", "OPACITY:POSITION:X:Y:SCALE", .read = as_watermark },
    { "sm,strip_metadata", BOOLEAN(strip_metadata) },
    { "kcr,keep_copyright", BOOLEAN(keep_copyright) },
    { "scp,strip_color_profile", BOOLEAN(strip_profile) },
    { "fq,format_quality", "FORMAT:QUALITY pairs", .read = as_format_qualities },
    { "mb,max_bytes", WHOLE(max_bytes) },
    /* imgproxy's client for Node.js writes "sp". */
    { "skp,sp,skip_processing", FORMATS, .read = as_skipped_formats },
    { "raw", BOOLEAN(raw) },
    { "fn,filename", "NAME:IS_BASE64", .read = as_filename },
    { "att,return_attachment", BOOLEAN(attachment) },
    { "exp,expires", "seconds since 1970", as_whole, AT(expires), -ANY, ANY, BOTH },
    { "cb,cachebuster", "any text", as_nothing, BOTH },
    /* imgcl writes 8 bits a sample, and always decodes the picture itself. */
    { "ph,preserve_hdr,eth,enforce_thumbnail", "true or false", .read = as_nothing },

    { "msr,max_src_resolution", "megapixels above 0", as_real, AT(limits.megapixels), 1 / ANY, ANY,
      BOTH, LIMIT },
    { "msfs,max_src_file_size", WHOLE(limits.file_bytes), BOTH, LIMIT },
    { "maf,max_animation_frames", "a whole number from 1", as_whole, AT(limits.frames), 1, ANY,
      LIMIT },
    { "mafr,max_animation_frame_resolution", REAL(limits.frame_megapixels), LIMIT },
    { "mrd,max_result_dimension", WHOLE(limits.result_side), LIMIT },

    /* Of the paid edition. */
    { "ra,resizing_algorithm", "nearest, linear, cubic, lanczos2 or lanczos3", .read = as_kernel },
    { "a,adjust", "BRIGHTNESS:CONTRAST:SATURATION", .read = as_adjustments },
    { "br,brightness", "a whole number from -255 to 255", as_whole, AT(brightness), -255,
      .max = 255 },
    { "co,contrast", FACTOR(contrast) },
    { "sa,saturation", FACTOR(saturation) },
    { "mc,monochrome", "INTENSITY:HEX", .read = as_monochrome },
    { "wms,watermark_size", "WIDTH:HEIGHT", .read = as_watermark_size },
    { "jpgo,jpeg_options", "PROGRESSIVE:NO_SUBSAMPLE and up to 4 more", .read = as_jpeg_options },
    { "pngo,png_options", "INTERLACED:QUANTIZE:COLORS", .read = as_png_options },
    { "webpo,webp_options", "lossy, near_lossless or lossless", .read = as_webp_options },
    { "avifo,avif_options", "auto, on or off", .read = as_avif_options },
    { "pg,page", WHOLE(page) },
    { "da,disable_animation", BOOLEAN(still) },

    { "s,size", BOOLEAN(facts.size), INFO },
    { "f,format", BOOLEAN(facts.format), INFO },
    { "d,dimensions", BOOLEAN(facts.dimensions), INFO },
    { "pn,pages_number", BOOLEAN(facts.pages), INFO },
    /* These are on unless a URL turns them off, so callers name them. They are never answered. */
    { "exif,iptc,xmp,vm,video_meta", "true or false", as_nothing, INFO },
};

const srv_imgproxy_option *srv_imgproxy_option_find(img_text name, bool of_info)
{
    const unsigned other = of_info ? SRV_IMGPROXY_OF_IMAGES : SRV_IMGPROXY_OF_INFO;
    for (size_t i = 0; i < IMG_COUNT(options); i++) {
        if (options[i].route != other && srv_list_has(options[i].names, name))
            return &options[i];
    }
    return NULL;
}

bool srv_imgproxy_option_apply(const srv_imgproxy_option *option, srv_arguments list,
                               srv_imgproxy_order *order)
{
    option->read(&list, order, option);
    return !list.wrong && !list.more;
}
