/* imaginary's parameters, from a query or from a pipeline's JSON. Errors are in its words. */
#ifndef SRV_IMAGINARY_PARAMS_H
#define SRV_IMAGINARY_PARAMS_H

#include <jansson.h>

#include "imaging/error.h"
#include "imaging/recipe.h"
#include "server/imaginary/query.h"

typedef enum {
    SRV_EXTEND_COPY,
    SRV_EXTEND_MIRROR,
    SRV_EXTEND_BLACK,
    SRV_EXTEND_WHITE,
    SRV_EXTEND_BACKGROUND,
} srv_imaginary_extend;

typedef enum {
    SRV_CENTRE,
    SRV_NORTH,
    SRV_SOUTH,
    SRV_EAST,
    SRV_WEST,
    SRV_SMART
} srv_imaginary_gravity;

typedef struct {
    bool given, on;
} srv_imaginary_switch;

/* All zero is none. Strings are borrowed, and NULL where they are empty. */
typedef struct {
    uint32_t width, height, top, left, area_width, area_height, rotate, factor;
    uint32_t quality, compression, speed, margin, dpi, text_width;
    double sigma, min_amplitude, opacity;
    srv_imaginary_switch flip, flop, force, embed, no_crop, no_rotation, no_replicate;
    srv_imaginary_switch no_profile, strip_meta, interlace, palette;
    const char *type, *text, *font, *image, *color_space, *aspect_ratio;
    img_rgba color, background; /* their alpha means nothing */
    srv_imaginary_gravity gravity;
    srv_imaginary_extend extend;
} srv_imaginary_params;

img_status srv_imaginary_params_of_query(srv_imaginary_params *out, const srv_imaginary_query *,
                                         img_error *);
img_status srv_imaginary_params_of_json(srv_imaginary_params *out, const json_t *object,
                                        img_error *);

#endif
