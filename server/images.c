#include "server/images.h"

#include <stdlib.h>

#include "imaging/measure/placeholders.h"
#include "imaging/options/values.h"
#include "server/describe.h"
#include "server/form.h"
#include "server/order.h"

static img_status read_body(srv_request *request, srv_field_fn *visit, img_error *error)
{
    return srv_read_body(srv_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                         srv_upload_body(&request->upload), &request->file, visit, request, error);
}

void srv_transform_prepare(srv_request *request)
{
    img_error error;
    if (srv_order_begin(request, &error) != IMG_OK)
        srv_request_fail(request, &error);
}

static void transformed(void *user, img_result *result)
{
    srv_request *request = user;
    if (result->error.status == IMG_OK) {
        request->reply = srv_reply_images(result, &request->recipe, request->zip);
        if (request->negotiated)
            srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
    } else {
        srv_request_fail(request, &result->error);
        img_result_destroy(&result);
    }
    srv_request_resume(request);
}

static void run_recipe(srv_request *request, void (*done)(void *user, img_result *))
{
    img_pipeline *pipeline = request->service->params.pipeline;
    const img_request work = { request->file, &request->recipe, done, .user = request };
    img_error error;
    if (srv_request_suspend(request) && img_submit(pipeline, &work, &error) != IMG_OK) {
        srv_request_fail(request, &error);
        srv_request_resume(request);
    }
}

void srv_transform_handle(srv_request *request)
{
    img_error error;
    if (srv_order_finish(request, &error) == IMG_OK)
        run_recipe(request, transformed);
    else
        srv_request_fail(request, &error);
}

static img_status set_with(void *user, const char *name, const char *value, img_error *error)
{
    srv_request *request = user;
    if (img_is_word(img_text_of(name), "with"))
        return img_placeholders_read(value, &request->with, error);
    return img_fail(error, IMG_BAD_OPTION,
                    "/v1/info takes no options but with; leave out \"%.60s\"", name);
}

void srv_info_prepare(srv_request *request)
{
    img_error error;
    if (srv_read_query(request->connection, set_with, request, &error) != IMG_OK)
        srv_request_fail(request, &error);
}

static void reply_with_description(srv_request *request, const img_result *miniature)
{
    json_t *description;
    img_error error;
    if (srv_describe_image(request->file, request->with, miniature, &description, &error) == IMG_OK)
        request->reply = srv_reply_json(MHD_HTTP_OK, "application/json", description);
    else
        srv_request_fail(request, &error);
}

static void miniature_made(void *user, img_result *result)
{
    srv_request *request = user;
    if (result->error.status == IMG_OK)
        reply_with_description(request, result);
    else
        srv_request_fail(request, &result->error);
    img_result_destroy(&result);
    srv_request_resume(request);
}

static void make_miniature(srv_request *request)
{
    img_spec *spec = malloc(sizeof *spec);
    if (!spec) {
        img_error error;
        img_fail_no_memory(&error);
        srv_request_fail(request, &error);
        return;
    }
    *spec = img_miniature_spec();
    request->recipe = (img_recipe){ spec, .count = 1 };
    run_recipe(request, miniature_made);
}

/* A probe walks the whole file, so it runs on a worker. */
static ce_status describe(void *user)
{
    reply_with_description(user, NULL);
    return CE_OK;
}

static void described(void *user, const ce_error *cause)
{
    srv_request *request = user;
    img_error error;
    if (!request->reply.status) {
        img_fail_engine(&error, cause);
        error.status = cause->status == CE_BUSY ? IMG_BUSY : error.status;
        srv_request_fail(request, &error);
    }
    srv_request_resume(request);
}

void srv_info_handle(srv_request *request)
{
    img_error error;
    if (read_body(request, set_with, &error) != IMG_OK) {
        srv_request_fail(request, &error);
        return;
    }
    if (request->with) {
        make_miniature(request);
        return;
    }

    ce_engine *engine = request->service->params.engine;
    const ce_job_params job = {
        .kind = "info", .cost = 1, .host = describe, .done = described, .user = request
    };
    ce_error cause;
    if (srv_request_suspend(request) && ce_submit(NULL, engine, &job, &cause) != CE_OK)
        described(request, &cause);
}
