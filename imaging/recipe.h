/* A recipe says what to make of an image. It is plain data: every front end produces one, and
 * nothing below knows which did. */
#ifndef IMG_RECIPE_H
#define IMG_RECIPE_H

#include "engine/ce.h"
#include "imaging/image.h"

typedef enum {
    IMG_FORMAT_OF_INPUT,
    IMG_JPEG,
    IMG_PNG,
    IMG_GIF,
    IMG_WEBP,
    IMG_AVIF,
    IMG_HEIC, /* this and BMP are only read */
    IMG_TIFF,
    IMG_BMP,
    IMG_FORMAT_AUTO, /* the best for this picture among the encoding's `accepted` */
    IMG_PLANES,      /* no file: grey or RGB planes, with alpha if there is any, for imgcl itself */
} img_format;

typedef enum { IMG_INSIDE, IMG_COVER, IMG_CONTAIN, IMG_FILL, IMG_OUTSIDE } img_fit;
typedef enum { IMG_LANCZOS3, IMG_MITCHELL, IMG_CUBIC, IMG_LINEAR, IMG_BOX, IMG_NEAREST } img_kernel;
typedef enum { IMG_420, IMG_422, IMG_444 } img_subsampling;
typedef enum { IMG_PROFILE_SRGB, IMG_PROFILE_KEEP } img_profile;
typedef enum { IMG_METADATA_NONE, IMG_METADATA_COPYRIGHT, IMG_METADATA_ALL } img_metadata_choice;
typedef enum { IMG_PAD_BACKGROUND, IMG_PAD_COPY, IMG_PAD_MIRROR } img_pad_mode;
typedef enum { IMG_FLIP_NONE, IMG_FLIP_HORIZONTAL, IMG_FLIP_VERTICAL, IMG_FLIP_BOTH } img_flip;

enum {
    IMG_UNSET = -1,
    IMG_MAX_MEDIAN = 31,
    IMG_MAX_CONVOLUTION = 31,
    IMG_MAX_BLUR = 1000,
    IMG_MAX_SHARPEN = 10,
    IMG_MAX_STEPS = 32,
    IMG_NAME_SIZE = 256,
    IMG_CAPTION_SIZE = 1024,
    IMG_MAX_CAPTION_EM = 2000,
};

typedef struct {
    uint8_t r, g, b, a;
} img_rgba;

/* A point of the picture, from 0 to 1. North-west is 0,0 and the centre 0.5,0.5. */
typedef struct {
    double x, y;
    bool smart; /* the point is to be found in the picture */
} img_gravity;

typedef struct {
    unsigned side;                                            /* odd; 0: none */
    float weights[IMG_MAX_CONVOLUTION * IMG_MAX_CONVOLUTION]; /* by rows of `side`, as given */
} img_convolution;

/* As in SVG: red, green, blue and alpha from those four and an offset, all from 0 to 1. */
typedef struct {
    bool given;
    double rows[4][5];
} img_color_matrix;

typedef struct {
    uint32_t top, right, bottom, left;
} img_margins;

/* What a trim cuts. */
typedef struct {
    bool given; /* if not, it is the top-left pixel's */
    img_rgba color;
} img_border_color;

/* Stretched to 0 and 255. */
typedef struct {
    uint8_t black, white;
} img_levels;

/* What the pipeline measures, for trim, smart gravity and normalize: see kernels/ops/summary.h. */
typedef enum { IMG_NO_SUMMARY, IMG_EXTREMES, IMG_INTEREST, IMG_HISTOGRAM } img_summary;

/* In pixels, rightwards and downwards. */
typedef struct {
    int32_t x, y;
} img_offset;

typedef struct {
    char name[IMG_NAME_SIZE]; /* empty: none */
    img_span file;            /* borrowed. The front end finds it by that name */
    const img_image *planes;  /* the pipeline decodes it to this */
    img_gravity gravity;
    img_offset offset; /* from where gravity puts it; what leaves the picture is cut off */
    bool repeat;       /* tiles the whole picture, with one tile in that place */
    img_size gap;      /* between tiles */
    double opacity;
    double scale;  /* it fits inside this fraction of the picture; 0: its own size */
    img_size size; /* if it has a width: exactly this, whatever the scale */
} img_overlay;

typedef struct {
    char text[IMG_CAPTION_SIZE]; /* UTF-8; empty: none */
    const char *font;            /* a path, which the pipeline fills in */
    double size;                 /* of the em, in pixels; 0: to suit the picture */
    img_rgba color;
    img_gravity gravity; /* also aligns the lines */
    int margin;          /* from the picture's edges; IMG_UNSET: to suit the size */
    uint32_t wrap;       /* the longest line, but for one word; 0: the width inside the margins */
    bool lenient;        /* a character that the font lacks is a box, and no error */
    bool repeat;         /* these two as for an overlay */
    img_size gap;
} img_caption;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order of the options */
typedef struct {
    img_format format;
    unsigned quality; /* 1 to 100. In a recipe, 0 is the format's default */
    bool progressive; /* interlaced, for PNG and GIF */
    img_subsampling subsampling;
    bool lossless;
    unsigned colors;      /* of a palette, 2 to 256; 0: no palette, or 256 for a GIF */
    int effort;           /* 0 to 9, or IMG_UNSET */
    unsigned min_quality; /* if not 0, max_bytes stops here, and a larger file is no error */
    size_t max_bytes;     /* 0: no limit */
    unsigned accepted;  /* for IMG_FORMAT_AUTO: 1 << IMG_WEBP and 1 << IMG_AVIF, if they will do */
    img_span exif, xmp; /* borrowed, to be embedded. The pipeline finds them */
    const ce_cancellation *cancellation; /* optional; encoders that can, stop with IMG_CANCELLED */
} img_encoding;

/* A step, or an output. Its fields apply in this order; IMG_SPEC_DEFAULTS changes nothing. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order has a meaning */
typedef struct {
    img_summary summary; /* only in the pipeline's own outputs: IMG_PLANES of this instead */

    /* How the file is read. These count only in outputs, and are the same in all of them. */
    int frame;       /* IMG_UNSET: all */
    unsigned frames; /* of all, only so many; 0: no limit */
    bool tolerant, orient;

    int trim; /* the threshold, 0 to 255, or IMG_UNSET */
    img_border_color trim_color;
    img_flip trim_symmetry; /* along these axes, both ends lose as much as the lesser */
    img_rect crop;          /* none if its width is 0 */
    double rotate;          /* degrees clockwise, from 0 to under 360 */
    img_flip flip;
    img_size box; /* a side of 0 is derived from the other */
    img_fit fit;
    bool enlarge;
    img_size window; /* if it has a width, the fitted picture is cut or padded to this */
    img_gravity gravity;
    double dpr;
    img_kernel kernel;
    bool linear;

    unsigned median;      /* an odd window */
    double blur, sharpen; /* sigmas */
    unsigned pixelate;
    img_convolution convolve;

    img_color_matrix matrix;
    double brightness, contrast, saturation, hue, gamma;
    bool grayscale, invert, normalize;
    img_levels levels; /* the pipeline measures `normalize` into these */
    img_rgba tint;     /* its alpha is the strength */

    img_margins pad;
    img_pad_mode pad_mode; /* of that, and of what `contain` adds */
    uint32_t radius;
    img_overlay overlay;
    img_caption caption;
    img_rgba background;
    bool flatten;

    /* These count only in outputs. */
    img_encoding encoding;
    img_profile profile;
    img_metadata_choice metadata;
    bool drops_orientation;   /* from the metadata, even where it was not applied */
    char name[IMG_NAME_SIZE]; /* may be empty */
} img_spec;

#define IMG_SPEC_DEFAULTS                                                        \
    ((img_spec){ .frame = IMG_UNSET,                                             \
                 .orient = true,                                                 \
                 .trim = IMG_UNSET,                                              \
                 .gravity = { .x = 0.5, .y = 0.5 },                              \
                 .dpr = 1,                                                       \
                 .brightness = 1,                                                \
                 .contrast = 1,                                                  \
                 .saturation = 1,                                                \
                 .gamma = 1,                                                     \
                 .levels = { .white = 255 },                                     \
                 .overlay = { .gravity = { .x = 0.5, .y = 0.5 }, .opacity = 1 }, \
                 .caption = { .color = { 255, 255, 255, 255 },                   \
                              .gravity = { .x = 1, .y = 1 },                     \
                              .margin = IMG_UNSET },                             \
                 .encoding = { .effort = IMG_UNSET } })

/* Each output is made by all the steps, then its own fields. */
typedef struct {
    img_spec *outputs;
    size_t count;
    img_spec *steps;
    size_t step_count;
} img_recipe;

#endif
