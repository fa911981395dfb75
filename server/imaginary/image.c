/* The routes that take an image. Read it from the end. */
#include <stdio.h>
#include <time.h>

#include "server/cache/headers.h"
#include "server/http/form.h"
#include "server/imaginary/internal.h"
#include "server/imaginary/recipe.h"
#include "server/results.h"
#include "server/work.h"

static bool is_get(const srv_request *request)
{
    return strcmp(request->route->method, "GET") == 0;
}

static void add_cache_headers(srv_reply *reply, unsigned ttl)
{
    char control[80] = "private, no-cache, no-store, must-revalidate";
    if (ttl)
        snprintf(control, sizeof control, "public, s-maxage=%u, max-age=%u, no-transform", ttl,
                 ttl);
    srv_reply_add_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, control);
    srv_reply_add_header(reply, MHD_HTTP_HEADER_EXPIRES, srv_date_of(time(NULL) + ttl).text);
}

static void succeed(srv_request *request)
{
    const srv_imaginary_settings *settings = &srv_imaginary_of(request)->settings;
    if (is_get(request)) {
        srv_reply_add_etag(&request->reply);
        if (settings->cache_headers)
            add_cache_headers(&request->reply, settings->cache_ttl);
    }
    srv_request_resume(request);
}

static void made(srv_request *request, img_result *result)
{
    srv_reply_with_images(request, result);
    succeed(request);
}

static void probed(srv_request *request, const img_probe *probe)
{
    const double limit = srv_imaginary_of(request)->settings.max_megapixels;
    const srv_imaginary_call *call = request->state;
    img_error error;
    if (limit > 0 && (double)probe->size.width * probe->size.height / 1e6 > limit) {
        srv_work_refuse(request, srv_imaginary_problem(MHD_HTTP_UNPROCESSABLE_CONTENT,
                                                       "Image resolution is too big"));
    } else if (call->operation == SRV_OP_INFO) {
        request->reply = srv_imaginary_describe(probe);
        succeed(request);
    } else if (srv_imaginary_recipe(&request->recipe, &call->order, probe, &error) ||
               srv_request_admit_recipe(request, &error)) {
        srv_work_fail(request, &error);
    } else {
        srv_work_run(request, made);
    }
}

static void fetch_watermarks(srv_request *);

static void watermark_fetched(srv_request *request, const srv_source *source)
{
    srv_imaginary_call *call = request->state;
    srv_imaginary_step *step = &call->order.steps[call->step++];
    if (source->failure == SRV_SOURCE_BUSY) {
        srv_work_refuse(request, source->problem);
    } else if (source->failure && !step->ignore_failure) {
        img_error error;
        img_fail(&error, IMG_BAD_OPTION, "Unable to retrieve watermark image. %.280s",
                 source->problem.detail);
        srv_work_fail(request, &error);
    } else {
        step->watermark = source->failure ? (img_span){ 0 } : source->file;
        fetch_watermarks(request);
    }
}

static void fetch_watermarks(srv_request *request)
{
    srv_imaginary_call *call = request->state;
    for (; call->step < call->order.count; call->step++) {
        const srv_imaginary_step *step = &call->order.steps[call->step];
        if (step->operation != SRV_OP_WATERMARK_IMAGE || !step->params.image)
            continue;
        const srv_fetch_params params = { &srv_imaginary_of(request)->urls,
                                          .url = step->params.image };
        srv_fetch(request, &params, watermark_fetched);
        return;
    }
    srv_work_probe(request, probed);
}

static void source_fetched(srv_request *request, const srv_source *source)
{
    const srv_imaginary_call *call = request->state;
    if (source->failure) {
        srv_work_refuse(request, srv_imaginary_source_problem(source, call->url, call->local));
        return;
    }
    request->file = source->file;
    fetch_watermarks(request);
}

static img_status ignore_field(void *user, const char *name, const char *value, img_error *error)
{
    (void)user, (void)name, (void)value, (void)error;
    return IMG_OK;
}

void srv_imaginary_handle(srv_request *request)
{
    img_error error;
    if (is_get(request))
        srv_imaginary_fetch_source(request, source_fetched);
    else if (srv_read_body(srv_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE), request->body,
                           &request->file, ignore_field, NULL, &error))
        srv_request_fail(request, &error);
    else if (srv_request_suspend(request))
        fetch_watermarks(request);
}

void srv_imaginary_prepare(srv_request *request)
{
    srv_imaginary_call *call = request->state;
    srv_problem problem;
    if (is_get(request) && !srv_imaginary_choose_source(request))
        return;
    if (!srv_imaginary_order_read(&call->order, call->operation, call->query,
                                  srv_request_header(request, MHD_HTTP_HEADER_ACCEPT), &problem)) {
        srv_request_refuse(request, problem);
        return;
    }
    request->negotiated = call->order.negotiated;
    const char *varies = srv_imaginary_of(request)->varies;
    srv_cache_opt_in(request, request->negotiated ? varies : strchr(varies, ',') + 1);
}
