/* What a call asks for: one operation, or the steps of a pipeline. */
#ifndef SRV_IMAGINARY_ORDER_H
#define SRV_IMAGINARY_ORDER_H

#include "server/http/problem.h"
#include "server/imaginary/params.h"

typedef enum {
    SRV_OP_RESIZE,
    SRV_OP_FIT,
    SRV_OP_CROP,
    SRV_OP_SMART_CROP,
    SRV_OP_ENLARGE,
    SRV_OP_THUMBNAIL,
    SRV_OP_EXTRACT,
    SRV_OP_ZOOM,
    SRV_OP_ROTATE,
    SRV_OP_AUTO_ROTATE,
    SRV_OP_FLIP,
    SRV_OP_FLOP,
    SRV_OP_CONVERT,
    SRV_OP_BLUR,
    SRV_OP_WATERMARK,
    SRV_OP_WATERMARK_IMAGE,
    SRV_OP_PIPELINE, /* these two are routes, but never steps */
    SRV_OP_INFO,
} srv_imaginary_operation;

enum { SRV_IMAGINARY_OPERATIONS = SRV_OP_INFO + 1, SRV_IMAGINARY_MAX_STEPS = 10 };

const char *srv_imaginary_path(srv_imaginary_operation); /* such as "/resize" */

typedef struct {
    srv_imaginary_operation operation;
    srv_imaginary_params params;
    bool ignore_failure;
    img_span watermark; /* the caller fetches it from `params.image`; empty if that failed */
} srv_imaginary_step;

/* Start from zero. It borrows from the query. */
typedef struct {
    srv_imaginary_step steps[SRV_IMAGINARY_MAX_STEPS];
    size_t count;
    bool negotiated; /* type=auto */
    json_t *json;
} srv_imaginary_order;

/* `accept` is that header, or NULL. If it fails, the problem is in imaginary's own words. Clear the
 * order whatever happens. */
bool srv_imaginary_order_read(srv_imaginary_order *, srv_imaginary_operation,
                              const srv_imaginary_query *, const char *accept, srv_problem *);
void srv_imaginary_order_clear(srv_imaginary_order *);

/* Of a `type`: IMG_FORMAT_OF_INPUT if it is NULL or unknown, and IMG_PLANES for svg and pdf, which
 * are known but never written. */
img_format srv_imaginary_format(const char *type);

#endif
