#include "server/native/routes.h"

#include <stdio.h>
#include <string.h>

#include "server/describe.h"
#include "server/native/images.h"
#include "server/native/matmul.h"
#include "server/native/openapi.h"
#include "server/native/sourced.h"
#include "server/native/web.h"
#include "server/report/metrics.h"
#include "server/text.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

static void get_devices(srv_request *request)
{
    json_t *devices = srv_describe_devices(request->service->params.engine);
    request->reply = srv_reply_json(MHD_HTTP_OK, "application/json", devices);
}

static void get_health(srv_request *request)
{
    request->reply = srv_reply_text(MHD_HTTP_OK, PLAIN_TEXT, strdup("ok\n"));
}

static void get_readiness(srv_request *request)
{
    if (srv_watch_get_stats(request->service->watch).draining)
        srv_request_refuse(request, srv_problem_draining());
    else if (!atomic_load(&request->service->ready))
        srv_request_refuse(request,
                           srv_problem_make(MHD_HTTP_SERVICE_UNAVAILABLE, "warming_up",
                                            "the kernels are being compiled; ask again shortly"));
    else
        get_health(request);
}

static void get_metrics(srv_request *request)
{
    request->reply = srv_reply_text(MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                                    srv_text_written_by(srv_write_metrics, request->service));
}

static void get_openapi(srv_request *request)
{
    request->reply = srv_reply_json(MHD_HTTP_OK, "application/json", srv_openapi_create());
}

static void get_index(srv_request *);

static const srv_route routes[] = {
    { "POST", "/v1/transform", "Resize and convert the image in the body", srv_transform_prepare,
      .handle = srv_transform_handle },
    { "POST", "/v1/resize", "The same", srv_transform_prepare, .handle = srv_transform_handle },
    { "GET", "/v1/transform", "Resize and convert the image that source= names",
      srv_sourced_prepare, srv_sourced_handle, .signable = true },
    { "GET", "/v1/resize", "The same", srv_sourced_prepare, srv_sourced_handle, .signable = true },
    { "POST", "/v1/info", "Describe the image in the body", srv_info_prepare,
      .handle = srv_info_handle },
    { "POST", "/v1/matmul", "Multiply the .npy files in the parts a and b", srv_matmul_prepare,
      .handle = srv_matmul_handle },
    { "GET", "/v1/devices", "The OpenCL devices, and the work each has done",
      .handle = get_devices },
    { "GET", "/healthz", "200 while the server runs", .handle = get_health },
    { "GET", "/readyz", "200 when warmed up and not draining", .handle = get_readiness },
    { "GET", "/metrics", "Metrics for Prometheus", .handle = get_metrics },
    { "GET", "/openapi.json", "These routes in full, as OpenAPI 3.1", .handle = get_openapi },
    { "GET", "/", "This list, or for a browser the web page", .handle = get_index },
};

static void write_index(FILE *out, void *unused)
{
    (void)unused;
    fputs("imgcl " IMGCL_VERSION "\n\n", out);
    for (size_t i = 0; i < IMG_COUNT(routes); i++)
        fprintf(out, "%-5s%-15s%s\n", routes[i].method, routes[i].path, routes[i].summary);

    fputs("\nOptions go in the query, as in /v1/resize?width=800&format=png\n\n", out);
    const img_option_info *option;
    for (size_t i = 0; (option = img_option_at(i)); i++)
        fprintf(out, "%-17s%s\n", option->name, option->values);
    fprintf(out, "%-17s%s\n", "recipe", "steps and named outputs, in JSON");
    fprintf(out, "%-17s%s\n", "preset", "the name of one of the server's recipes");
}

static void get_index(srv_request *request)
{
    if (!srv_web_offer_page(request))
        request->reply =
            srv_reply_text(MHD_HTTP_OK, PLAIN_TEXT, srv_text_written_by(write_index, NULL));
    srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT);
}

static const srv_route *find(srv_request *request, const char *path)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    char allowed[32] = "", *end = allowed;
    for (const srv_route *route = routes; route < routes + IMG_COUNT(routes); route++) {
        if (strcmp(path, route->path) != 0)
            continue;
        if (strcmp(method, route->method) == 0)
            return route;
        end += sprintf(end, "%s%s", *allowed ? ", " : "",
                       strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
    }
    const srv_route *web = strcmp(method, "GET") == 0 ? srv_web_find(request) : NULL;
    if (web)
        return web;
    if (*allowed)
        srv_request_refuse(request,
                           srv_problem_make(MHD_HTTP_METHOD_NOT_ALLOWED, "method_not_allowed",
                                            "%s takes %s, not %s", path, allowed, request->method));
    else
        srv_request_refuse(
            request, srv_problem_make(MHD_HTTP_NOT_FOUND, "not_found",
                                      "there is no route %.100s; /openapi.json lists them", path));
    srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_ALLOW, allowed);
    return NULL;
}

static srv_reply explain(const srv_api *api, const srv_problem *problem)
{
    (void)api;
    return srv_reply_problem(problem);
}

const srv_api *srv_api_for(const srv_params *params, const char *path)
{
    static const srv_api native = { find, .explain = explain };
    static const char *const operations[] = { "/healthz", "/readyz", "/metrics", "/openapi.json" };
    bool reserved = strncmp(path, "/v1/", strlen("/v1/")) == 0;
    for (size_t i = 0; i < IMG_COUNT(operations); i++)
        reserved |= strcmp(path, operations[i]) == 0;
    return reserved || !params->dialect ? &native : params->dialect;
}
