#include "server/imaginary/order.h"

#include <string.h>
#include <strings.h>

#include "imaging/options/values.h"
#include "server/imaginary/refusal.h"

const char *srv_imaginary_path(srv_imaginary_operation operation)
{
    static const char *const paths[SRV_IMAGINARY_OPERATIONS] = {
        "/resize",  "/fit",  "/crop",      "/smartcrop",      "/enlarge",  "/thumbnail",
        "/extract", "/zoom", "/rotate",    "/autorotate",     "/flip",     "/flop",
        "/convert", "/blur", "/watermark", "/watermarkimage", "/pipeline", "/info",
    };
    return paths[operation];
}

img_format srv_imaginary_format(const char *type)
{
    static const img_word types[] = { { "jpeg", IMG_JPEG },  { "png", IMG_PNG },
                                      { "webp", IMG_WEBP },  { "gif", IMG_GIF },
                                      { "tiff", IMG_TIFF },  { "avif", IMG_AVIF },
                                      { "svg", IMG_PLANES }, { "pdf", IMG_PLANES } };
    for (size_t i = 0; type && i < IMG_COUNT(types); i++) {
        if (strcasecmp(type, types[i].word) == 0)
            return types[i].value;
    }
    return IMG_FORMAT_OF_INPUT;
}

/* The first that the client lists, whatever its weight. */
static const char *negotiate(const char *accept)
{
    static const char *const types[] = { "image/webp", "image/png", "image/jpeg" };
    for (img_text rest = img_text_of(accept ? accept : ""); rest.size;) {
        const char *range = img_list_take(&rest).data;
        for (size_t i = 0; i < IMG_COUNT(types); i++) {
            const size_t length = strlen(types[i]);
            if (strcspn(range, ",; \t") == length && strncasecmp(range, types[i], length) == 0)
                return types[i] + strlen("image/");
        }
    }
    return NULL;
}

/* Pipelines */

typedef struct {
    const json_t *operation, *params, *ignore_failure; /* each may be NULL */
} step_members;

/* As Go decodes a struct: letter case does not count, and null is nothing. */
static img_status read_members(step_members *out, json_t *step, img_error *error)
{
    *out = (step_members){ 0 };
    if (!json_is_object(step) && !json_is_null(step))
        return img_fail(error, IMG_BAD_OPTION, "each of the operations must be a JSON object");
    const char *key;
    json_t *value;
    json_object_foreach(step, key, value)
    {
        bool suits;
        if (strcasecmp(key, "operation") == 0) {
            out->operation = value;
            suits = json_is_string(value);
        } else if (strcasecmp(key, "params") == 0) {
            out->params = value;
            suits = json_is_object(value);
        } else if (strcasecmp(key, "ignore_failure") == 0) {
            out->ignore_failure = value;
            suits = json_is_boolean(value);
        } else {
            return img_fail(error, IMG_BAD_OPTION, "json: unknown field \"%.60s\"", key);
        }
        if (!suits && !json_is_null(value))
            return img_fail(error, IMG_BAD_OPTION, "json: the field \"%s\" has the wrong type",
                            key);
    }
    return IMG_OK;
}

/* What imaginary checks while it reads its parameters. */
static img_status read_json(srv_imaginary_order *order, const char *text, img_error *error)
{
    if (!text || strlen(text) < strlen("[]"))
        return IMG_OK;
    json_error_t cause;
    order->json = json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &cause);
    if (!json_is_array(order->json))
        return img_fail(error, IMG_BAD_OPTION, "operations is not a JSON array%s%s",
                        order->json ? "" : ": ", order->json ? "" : cause.text);
    step_members unused;
    for (size_t i = 0; i < json_array_size(order->json); i++) {
        if (read_members(&unused, json_array_get(order->json, i), error))
            return error->status;
    }
    return IMG_OK;
}

static img_status read_step(srv_imaginary_step *step, json_t *json, img_error *error)
{
    step_members members;
    if (read_members(&members, json, error))
        return error->status;
    const char *name =
        json_is_string(members.operation) ? json_string_value(members.operation) : "";
    for (step->operation = 0; step->operation < SRV_OP_PIPELINE; step->operation++) {
        const bool image = step->operation == SRV_OP_WATERMARK_IMAGE;
        if (strcmp(name, image ? "watermarkImage" : srv_imaginary_path(step->operation) + 1) != 0)
            continue;
        step->ignore_failure = json_is_true(members.ignore_failure);
        return srv_imaginary_params_of_json(&step->params, members.params, error);
    }
    return img_fail(error, IMG_BAD_OPTION, "Unsupported operation name: %.60s", name);
}

static img_status read_steps(srv_imaginary_order *order, img_error *error)
{
    const size_t count = json_array_size(order->json);
    if (!count)
        return img_fail(error, IMG_BAD_OPTION, "Missing or invalid pipeline operations JSON");
    if (count > SRV_IMAGINARY_MAX_STEPS)
        return img_fail(error, IMG_BAD_OPTION, "Maximum allowed pipeline operations exceeded");
    for (order->count = 0; order->count < count; order->count++) {
        if (read_step(&order->steps[order->count], json_array_get(order->json, order->count),
                      error))
            return error->status;
    }
    return IMG_OK;
}

bool srv_imaginary_order_read(srv_imaginary_order *order, srv_imaginary_operation operation,
                              const srv_imaginary_query *query, const char *accept,
                              srv_problem *problem)
{
    srv_imaginary_step *step = order->steps;
    srv_imaginary_params *params = &step->params;
    img_error error;
    if (srv_imaginary_params_of_query(params, query, &error) ||
        read_json(order, srv_imaginary_query_get(query, "operations"), &error)) {
        *problem = srv_imaginary_problem(MHD_HTTP_BAD_REQUEST,
                                         "Error while processing parameters, %s", error.text);
        return false;
    }

    order->negotiated = params->type && strcmp(params->type, "auto") == 0;
    if (order->negotiated) {
        params->type = negotiate(accept);
    } else if (params->type && srv_imaginary_format(params->type) == IMG_FORMAT_OF_INPUT) {
        *problem = srv_imaginary_problem(MHD_HTTP_BAD_REQUEST, "Unsupported output image format");
        return false;
    }

    step->operation = operation;
    order->count = operation != SRV_OP_INFO;
    if (operation != SRV_OP_PIPELINE || !read_steps(order, &error))
        return true;
    *problem = srv_problem_of(&error);
    return false;
}

void srv_imaginary_order_clear(srv_imaginary_order *order)
{
    json_decref(order->json);
    order->json = NULL;
    order->count = 0;
}
