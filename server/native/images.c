#include "server/native/images.h"

#include <stdlib.h>

#include "imaging/measure/placeholders.h"
#include "imaging/options/values.h"
#include "server/describe.h"
#include "server/http/form.h"
#include "server/native/order.h"
#include "server/results.h"
#include "server/work.h"

void srv_transform_prepare(srv_request *request)
{
    img_error error;
    if (srv_order_begin(request, &error) != IMG_OK)
        srv_request_fail(request, &error);
}

static void transformed(srv_request *request, img_result *result)
{
    srv_reply_with_images(request, result);
    srv_request_resume(request);
}

void srv_transform_handle(srv_request *request)
{
    img_error error;
    if (srv_order_finish(request, &error) != IMG_OK)
        srv_request_fail(request, &error);
    else if (srv_request_suspend(request))
        srv_work_run(request, transformed);
}

/* `user` is the set of placeholders to add, which is the state of a request for /v1/info. */
static img_status set_with(void *user, const char *name, const char *value, img_error *error)
{
    if (img_is_word(img_text_of(name), "with"))
        return img_placeholders_read(value, user, error);
    return img_fail(error, IMG_BAD_OPTION,
                    "/v1/info takes no options but with; leave out \"%.60s\"", name);
}

void srv_info_prepare(srv_request *request)
{
    img_error error;
    request->state = calloc(1, sizeof(unsigned));
    request->free_state = free;
    if (!request->state)
        srv_request_fail_no_memory(request);
    else if (srv_read_query(request->connection, set_with, request->state, &error))
        srv_request_fail(request, &error);
}

static void describe(srv_request *request, const img_probe *probe)
{
    json_t *description = srv_describe_probe(probe);
    if (description)
        request->reply = srv_reply_json(MHD_HTTP_OK, "application/json", description);
    else
        srv_request_fail_no_memory(request);
    srv_request_resume(request);
}

static void describe_with_placeholders(srv_request *request, img_result *miniature)
{
    const unsigned *with = request->state;
    json_t *description;
    img_error error;
    if (srv_describe_image(request->file, *with, miniature, &description, &error) == IMG_OK)
        request->reply = srv_reply_json(MHD_HTTP_OK, "application/json", description);
    else
        srv_request_fail(request, &error);
    img_result_destroy(&miniature);
    srv_request_resume(request);
}

static void start_describing(srv_request *request)
{
    const unsigned *with = request->state;
    if (!*with) {
        srv_work_probe(request, describe);
        return;
    }
    img_spec *spec = malloc(sizeof *spec);
    if (!spec) {
        srv_work_fail_no_memory(request);
        return;
    }
    *spec = img_miniature_spec();
    request->recipe = (img_recipe){ spec, .count = 1 };
    srv_work_run(request, describe_with_placeholders);
}

void srv_info_handle(srv_request *request)
{
    img_error error;
    srv_form form;
    if (srv_form_read(&form, srv_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                      request->body, NULL, set_with, request->state, &error) ||
        srv_form_only_image(&form, &request->file, &error))
        srv_request_fail(request, &error);
    else if (srv_request_suspend(request))
        start_describing(request);
}
