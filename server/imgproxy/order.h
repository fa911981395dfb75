/* What the options of an imgproxy URL ask for. Plain data. */
#ifndef SRV_IMGPROXY_ORDER_H
#define SRV_IMGPROXY_ORDER_H

#include "imaging/recipe.h"

/* Beside img_format's own: JPEG XL, ICO and SVG, which imgproxy knows and imgcl does not. */
enum { SRV_IMGPROXY_OTHER_FORMAT = IMG_PLANES + 1, SRV_IMGPROXY_FORMAT_COUNT };

typedef enum {
    SRV_IMGPROXY_FIT,
    SRV_IMGPROXY_FILL,
    SRV_IMGPROXY_FILL_DOWN,
    SRV_IMGPROXY_FORCE,
    SRV_IMGPROXY_AUTO,
} srv_imgproxy_resizing;

/* Zero is the centre. Every pair in this file is X, then Y. */
typedef struct {
    enum { SRV_IMGPROXY_COMPASS, SRV_IMGPROXY_FOCUS, SRV_IMGPROXY_SMART, SRV_IMGPROXY_TILED } kind;
    int sides[2];      /* -1: west or north; 0: the middle; 1: east or south */
    double offsets[2]; /* pixels, or under 1 a fraction; for a focus, its point */
} srv_imgproxy_gravity;

typedef struct {
    bool on;
    srv_imgproxy_gravity gravity;
} srv_imgproxy_extension;

typedef struct {
    double opacity; /* 0: none */
    srv_imgproxy_gravity gravity;
    double scale, box[2];
} srv_imgproxy_mark;

typedef struct {
    double megapixels, frame_megapixels, file_bytes, result_side; /* 0: no limit */
    double frames;
} srv_imgproxy_limits;

typedef enum {
    SRV_IMGPROXY_SUBSAMPLE_AUTO,
    SRV_IMGPROXY_SUBSAMPLE_ON,
    SRV_IMGPROXY_SUBSAMPLE_OFF,
} srv_imgproxy_subsampling;

typedef struct {
    bool jpeg_progressive, jpeg_no_subsample, png_interlaced, png_quantize, webp_lossless;
    double png_colors;
    srv_imgproxy_subsampling avif_subsampling;
} srv_imgproxy_encoders;

/* The parts of /info's answer. */
typedef struct {
    bool size, format, dimensions, pages;
} srv_imgproxy_facts;

/* Whole numbers are doubles too, as in the arithmetic, and none is above 1e15. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by what they are about */
typedef struct {
    srv_imgproxy_resizing resizing;
    img_kernel kernel;
    double box[2], least[2], zoom[2], dpr;
    bool enlarge;
    srv_imgproxy_extension extend, extend_aspect;
    srv_imgproxy_gravity gravity;
    double crop[2];
    bool crop_has_gravity;
    srv_imgproxy_gravity crop_gravity;
    double padding[2][2]; /* on each axis, before and after */

    int trim; /* the threshold, or IMG_UNSET */
    img_border_color trim_color;
    bool trim_equally[2];
    bool auto_rotate, flip[2];
    unsigned quarters;

    img_rgba background; /* transparent: none */
    double blur, sharpen, pixelate;
    double brightness, contrast, saturation;
    img_rgba tint;
    srv_imgproxy_mark watermark;

    bool strip_metadata, keep_copyright, strip_profile;
    unsigned format; /* an img_format or SRV_IMGPROXY_OTHER_FORMAT; 0: not given */
    double quality, format_quality[SRV_IMGPROXY_FORMAT_COUNT], max_bytes;
    srv_imgproxy_encoders encoders;
    double page;
    bool still;

    unsigned skipped; /* a bit for each format that is sent as it is */
    bool raw, attachment;
    double expires;
    char filename[IMG_NAME_SIZE];
    srv_imgproxy_limits limits;

    bool asks_for_info;
    srv_imgproxy_facts facts;
} srv_imgproxy_order;

/* imgproxy's own defaults. */
#define SRV_IMGPROXY_ORDER_DEFAULTS                                                \
    ((srv_imgproxy_order){ .zoom = { 1, 1 },                                       \
                           .dpr = 1,                                               \
                           .trim = IMG_UNSET,                                      \
                           .auto_rotate = true,                                    \
                           .contrast = 1,                                          \
                           .saturation = 1,                                        \
                           .strip_metadata = true,                                 \
                           .keep_copyright = true,                                 \
                           .strip_profile = true,                                  \
                           .format_quality = { [IMG_WEBP] = 79, [IMG_AVIF] = 63 }, \
                           .encoders.png_colors = 256,                             \
                           .limits = { .megapixels = 50, .frames = 1 },            \
                           .facts = { .size = true, .format = true, .dimensions = true } })

#endif
