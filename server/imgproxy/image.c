/*     prepare ──> handle ──> fetched ──> probed ──> (trimmed) ──> made
 *     (the HTTP thread)      (any)       (the engine's threads)
 */
#include "server/imgproxy/image.h"

#include <stdlib.h>
#include <time.h>

#include "imaging/codecs/bytes.h"
#include "imaging/measure/question.h"
#include "imaging/measure/summaries.h"
#include "server/cache/cache.h"
#include "server/guard.h"
#include "server/imgproxy/arguments.h"
#include "server/imgproxy/headers.h"
#include "server/imgproxy/imgproxy.h"
#include "server/imgproxy/recipe.h"
#include "server/imgproxy/refusal.h"
#include "server/results.h"
#include "server/source/url.h"
#include "server/work.h"

typedef struct {
    srv_imgproxy_call call;
    srv_imgproxy_job job;
    const srv_source *source; /* NULL once the fallback image stands in for it */
    unsigned status;
} visit;

static void free_visit(void *state)
{
    visit *self = state;
    free(self->call.source);
    free(self);
}

/* Checks */

static bool check_secret(const srv_request *request, srv_problem *problem)
{
    const char *secret = srv_imgproxy_settings_of(request->api)->secret;
    if (!secret || srv_is_secret(srv_request_bearer(request), secret))
        return true;
    *problem = srv_problem_make(SRV_IMGPROXY_FORBIDDEN,
                                "send IMGPROXY_SECRET as \"Authorization: Bearer SECRET\"");
    return false;
}

static bool is_bucket_allowed(const srv_imgproxy_settings *settings, const char *source)
{
    srv_url url;
    if (!settings->sources.s3.on || !srv_url_read(&url, source) || url.scheme != SRV_S3)
        return true;
    const img_text bucket = img_text_of(url.host);
    return (!settings->allowed_buckets || srv_list_has(settings->allowed_buckets, bucket)) &&
           !(settings->denied_buckets && srv_list_has(settings->denied_buckets, bucket));
}

static srv_problem format_problem(void)
{
    return srv_problem_make(
        SRV_IMGPROXY_BAD_FORMAT,
        "imgcl does not write that format; ask for jpg, png, gif, tiff, webp or avif");
}

static bool check_call(const srv_imgproxy_settings *settings, const srv_imgproxy_call *call,
                       srv_problem *problem)
{
    const srv_imgproxy_order *order = &call->order;
    if (order->expires > 0 && order->expires < (double)time(NULL)) {
        *problem = srv_problem_make(SRV_IMGPROXY_BAD_URL, "the URL has expired");
    } else if (srv_source_check(&settings->sources, call->source) == SRV_SOURCE_NOT_ALLOWED ||
               !is_bucket_allowed(settings, call->source)) {
        const srv_problem cause = { .detail = "the source has \"..\" in it, or is not allowed by "
                                              "IMGPROXY_ALLOWED_SOURCES or the lists of buckets" };
        *problem = srv_imgproxy_source_problem(SRV_SOURCE_NOT_ALLOWED, 0, &cause);
    } else if (order->format && !srv_imgproxy_is_written(order->format) && !order->raw &&
               !(order->skipped >> order->format & 1)) {
        *problem = format_problem();
    } else {
        return true;
    }
    return false;
}

void srv_imgproxy_prepare(srv_request *request, img_text path, bool info)
{
    const srv_imgproxy_settings *settings = srv_imgproxy_settings_of(request->api);
    const char *accept = srv_request_header(request, MHD_HTTP_HEADER_ACCEPT);
    visit *self = request->state = malloc(sizeof *self);
    if (!self) {
        srv_request_fail_no_memory(request);
        return;
    }
    *self = (visit){ .call.order = settings->defaults,
                     .job = { settings, &self->call.order,
                              .takes_webp = accept && strstr(accept, "image/webp"),
                              .takes_avif = accept && strstr(accept, "image/avif") },
                     .status = MHD_HTTP_OK };
    request->free_state = free_visit;
    self->call.order.asks_for_info = info;
    if (settings->client_hints)
        srv_imgproxy_read_hints(request, &self->call.order);

    srv_problem problem;
    if (!check_secret(request, &problem) ||
        !srv_imgproxy_call_read(&self->call, settings, path, &problem) ||
        !check_call(settings, &self->call, &problem)) {
        srv_request_refuse(request, problem);
        return;
    }
    char varies[128];
    const char *vary = srv_imgproxy_vary(settings);
    snprintf(varies, sizeof varies, "If-None-Match, If-Modified-Since%s%s", *vary ? ", " : "",
             vary);
    srv_cache_opt_in(request, varies);
}

/* Answers */

/* Sends the request's reply. */
static void answer(srv_request *request)
{
    const visit *self = request->state;
    request->reply.status = self->status;
    srv_imgproxy_add_caching(&request->reply, self->job.settings, self->job.order, self->source);
    srv_request_resume(request);
}

static void answer_with_image(srv_request *request, img_format format, img_size size)
{
    const visit *self = request->state;
    srv_reply *reply = &request->reply;
    srv_imgproxy_add_naming(reply, self->job.settings, &self->call,
                            img_format_get(format)->extension);
    if (!self->source)
        srv_reply_add_header(reply, "Fallback-Image", "1");
    if (self->job.settings->debug_headers) {
        srv_reply_add_number(reply, "X-Origin-Content-Length", request->file.size);
        srv_reply_add_number(reply, "X-Origin-Width", self->job.input.size.width);
        srv_reply_add_number(reply, "X-Origin-Height", self->job.input.size.height);
        srv_reply_add_number(reply, "X-Result-Width", size.width);
        srv_reply_add_number(reply, "X-Result-Height", size.height);
    }
    answer(request);
}

static void answer_raw(srv_request *request, const srv_source *source)
{
    const visit *self = request->state;
    img_format format;
    img_error unknown;
    const char *type = *source->content_type ? source->content_type
                       : img_sniff(source->file, &format, &unknown)
                           ? "application/octet-stream"
                           : img_format_get(format)->media_type;
    request->reply = srv_source_reply(request, source, type);
    srv_imgproxy_add_naming(&request->reply, self->job.settings, &self->call, NULL);
    answer(request);
}

static void answer_unprocessed(srv_request *request)
{
    const visit *self = request->state;
    const char *type = img_format_get(self->job.input.format)->media_type;
    request->reply = self->source ? srv_source_reply(request, self->source, type)
                                  : srv_reply_bytes(type, request->file, NULL, NULL);
    answer_with_image(request, self->job.input.format, self->job.input.size);
}

static void answer_info(srv_request *request, const img_probe *probe)
{
    const visit *self = request->state;
    const srv_imgproxy_facts wanted = self->job.order->facts;
    const img_format_info *format = img_format_get(probe->format);
    const img_size size = srv_imgproxy_input_of(probe, true).size;
    json_t *facts = json_pack("{s:s*, s:s*, s:o*, s:o*, s:o*, s:o*, s:o*}", "format",
                              wanted.format ? format->name : NULL, "mime_type",
                              wanted.format ? format->media_type : NULL, "width",
                              wanted.dimensions ? json_integer(size.width) : NULL, "height",
                              wanted.dimensions ? json_integer(size.height) : NULL, "orientation",
                              wanted.dimensions ? json_integer(probe->orientation) : NULL, "size",
                              wanted.size ? json_integer((json_int_t)probe->file.size) : NULL,
                              "pages_number", wanted.pages ? json_integer(probe->frames) : NULL);
    request->reply = srv_reply_json(MHD_HTTP_OK, "application/json", facts);
    answer(request);
}

/* The work */

static void made(srv_request *request, img_result *result)
{
    const img_output output = result->outputs[0];
    srv_reply_with_images(request, result);
    answer_with_image(request, output.format, output.size);
}

static void render(srv_request *request)
{
    const visit *self = request->state;
    img_error error;
    img_recipe_clear(&request->recipe);
    if (srv_imgproxy_recipe(&self->job, &request->recipe, &error))
        srv_work_fail(request, &error);
    else
        srv_work_run(request, made);
}

static void trimmed(srv_request *request, img_result *result)
{
    visit *self = request->state;
    const img_image summary = { result->outputs->layout, result->outputs->file.data };
    img_spec trim;
    srv_imgproxy_trim_spec(&self->job, &trim);
    self->job.input.content = img_find_content(&summary, self->job.input.size, &trim);
    img_result_destroy(&result);
    render(request);
}

/* The arithmetic starts from what a trim leaves, so that is measured by a run of its own. */
static void measure_and_render(srv_request *request)
{
    const visit *self = request->state;
    img_spec trim;
    if (!srv_imgproxy_trim_spec(&self->job, &trim)) {
        render(request);
        return;
    }
    request->recipe = (img_recipe){ malloc(sizeof trim), .count = 1 };
    if (!request->recipe.outputs) {
        srv_work_fail_no_memory(request);
        return;
    }
    img_question_make(request->recipe.outputs, &trim, &trim);
    srv_work_run(request, trimmed);
}

static void probed(srv_request *request, const img_probe *probe)
{
    visit *self = request->state;
    const srv_imgproxy_order *order = self->job.order;
    img_error error;
    self->job.input = srv_imgproxy_input_of(probe, order->auto_rotate);
    if (order->asks_for_info)
        answer_info(request, probe);
    else if (srv_imgproxy_check_limits(&self->job, &error))
        srv_work_fail(request, &error);
    else if (srv_imgproxy_skips(&self->job))
        answer_unprocessed(request);
    else if (order->format && !srv_imgproxy_is_written(order->format))
        srv_work_refuse(request, format_problem());
    else
        measure_and_render(request);
}

static void fall_back(srv_request *request, srv_problem problem)
{
    visit *self = request->state;
    const srv_imgproxy_settings *settings = self->job.settings;
    if (!settings->fallback.file.size || self->job.order->raw || self->job.order->asks_for_info) {
        srv_work_refuse(request, problem);
        return;
    }
    self->source = NULL;
    self->status = settings->fallback_status ? (unsigned)settings->fallback_status : problem.status;
    request->file = img_span_of(settings->fallback.file);
    srv_work_probe(request, probed);
}

static void fetched(srv_request *request, const srv_source *source)
{
    visit *self = request->state;
    img_format format;
    img_error error;
    self->source = source;
    request->file = source->file;
    if (source->failure) {
        const srv_problem problem =
            srv_imgproxy_source_problem(source->failure, source->status, &source->problem);
        (source->failure == SRV_SOURCE_BUSY ? srv_work_refuse : fall_back)(request, problem);
    } else if (source->status == MHD_HTTP_NOT_MODIFIED) {
        self->status = source->status;
        answer(request);
    } else if (self->job.order->raw) {
        answer_raw(request, source);
    } else if (img_sniff(source->file, &format, &error) && error.status != IMG_UNSUPPORTED) {
        srv_problem problem = srv_problem_of(&error);
        problem.status = MHD_HTTP_UNPROCESSABLE_CONTENT;
        fall_back(request, problem);
    } else {
        srv_work_probe(request, probed);
    }
}

void srv_imgproxy_handle(srv_request *request)
{
    const visit *self = request->state;
    const srv_imgproxy_order *order = self->job.order;
    const srv_imgproxy_conditions held = srv_imgproxy_conditions_of(request, self->job.settings);
    const srv_header conditions[] = { { MHD_HTTP_HEADER_IF_NONE_MATCH, held.etag },
                                      { MHD_HTTP_HEADER_IF_MODIFIED_SINCE, held.date } };
    srv_source_policy policy = self->job.settings->sources;
    policy.max_size = order->raw ? 0 : (size_t)order->limits.file_bytes;
    const srv_fetch_params params = { &policy, self->call.source, conditions,
                                      IMG_COUNT(conditions) };
    if (srv_request_suspend(request))
        srv_fetch(request, &params, fetched);
}
