/* From an order and its source to a recipe. Pure functions. */
#ifndef SRV_IMGPROXY_RECIPE_H
#define SRV_IMGPROXY_RECIPE_H

#include "imaging/codecs/codec.h"
#include "server/imgproxy/settings.h"

/* What is kept of a probe. */
typedef struct {
    img_format format;
    img_size size; /* as it is shown */
    bool alpha, indexed;
    unsigned frames;  /* that can be played */
    img_rect content; /* what a trim leaves; at first, all */
} srv_imgproxy_input;

srv_imgproxy_input srv_imgproxy_input_of(const img_probe *, bool orient);

/* All that a recipe depends on. */
typedef struct {
    const srv_imgproxy_settings *settings;
    const srv_imgproxy_order *order;
    bool takes_webp, takes_avif; /* the client */
    srv_imgproxy_input input;
} srv_imgproxy_job;

bool srv_imgproxy_is_written(unsigned format); /* any of an order's */

/* Whether the source is sent as it is. */
bool srv_imgproxy_skips(const srv_imgproxy_job *);

/* Refuses a source over the order's limits. */
img_status srv_imgproxy_check_limits(const srv_imgproxy_job *, img_error *);

/* False if there is nothing to trim. Otherwise the spec is one that finds the `content`: see
 * imaging/measure/question.h. */
bool srv_imgproxy_trim_spec(const srv_imgproxy_job *, img_spec *out);

/* The order's format, if it has one, must be written. Clear the recipe whatever happens. */
img_status srv_imgproxy_recipe(const srv_imgproxy_job *, img_recipe *out, img_error *);

#endif
