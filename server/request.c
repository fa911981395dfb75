#include "server/request.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/source/source.h"

enum {
    SHORT_RECIPE = 8,     /* outputs and steps, which take less than a connection does */
    RECIPES_DIVISOR = 16, /* of `memory`, for the longer ones */
};

const char *srv_request_header(const srv_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

void srv_request_refuse(srv_request *request, srv_problem problem)
{
    srv_reply_clear(&request->reply);
    request->reply = request->api->explain(request->api, &problem);
}

void srv_request_fail(srv_request *request, const img_error *error)
{
    const srv_params *params = &request->service->params;
    if (params->log && (error->status == IMG_INTERNAL || error->status == IMG_NO_MEMORY)) {
        char text[sizeof request->id + sizeof error->text + sizeof "request : "];
        snprintf(text, sizeof text, "request %s: %s", request->id, error->text);
        params->log(params->log_user, CE_LOG_ERROR, text);
    }
    srv_request_refuse(request, srv_problem_of(error));
}

void srv_request_fail_no_memory(srv_request *request)
{
    img_error error;
    img_fail_no_memory(&error);
    srv_request_fail(request, &error);
}

img_status srv_request_admit_recipe(srv_request *request, img_error *error)
{
    srv_service *service = request->service;
    const size_t length = request->recipe.count + request->recipe.step_count;
    const size_t limit = service->params.memory / RECIPES_DIVISOR;
    if (length <= SHORT_RECIPE || !limit)
        return IMG_OK;
    const size_t bytes = length * sizeof(img_spec);
    const size_t others = atomic_fetch_add(&service->long_recipe_bytes, bytes);
    if (!others || others + bytes <= limit) {
        request->long_recipe_bytes = bytes;
        return IMG_OK;
    }
    service->long_recipe_bytes -= bytes;
    img_recipe_clear(&request->recipe);
    return img_fail(error, IMG_BUSY,
                    "the queue is full for requests with over %d outputs and steps; try again "
                    "shortly, or raise memory",
                    SHORT_RECIPE);
}

bool srv_request_suspend(srv_request *request)
{
    request->suspended = srv_client_suspend(srv_client_of(request->connection),
                                            &request->suspension, request->speaks_http_1_1);
    if (request->suspended)
        atomic_fetch_add(&request->references, 1);
    else
        srv_request_refuse(request, srv_problem_draining());
    return request->suspended;
}

void srv_request_resume(srv_request *request)
{
    if (request->reply.status) {
        srv_spool_clear(&request->upload);
        srv_sources_clear(request);
        srv_cache_publish(request);
    }
    srv_watch_resume(request->service->watch, &request->suspension);
    srv_request_release(request);
}

void srv_request_abandon(srv_request *request)
{
    request->abandoned = true;
    img_cancel(request->service->params.pipeline, &request->cancellation);
}

void srv_request_release(srv_request *request)
{
    if (atomic_fetch_sub(&request->references, 1) > 1)
        return;
    srv_watch *watch = request->service->watch;
    if (request->free_state)
        request->free_state(request->state);
    srv_spool_clear(&request->upload);
    srv_sources_clear(request);
    srv_cache_publish(request);
    srv_reply_clear(&request->reply);
    img_options_destroy(&request->options);
    img_recipe_clear(&request->recipe);
    request->service->long_recipe_bytes -= request->long_recipe_bytes;
    free(request);
    srv_watch_close(watch);
}
