#include "server/imgproxy/imgproxy.h"

#include <stdlib.h>

#include "server/imgproxy/arguments.h"
#include "server/imgproxy/image.h"
#include "server/imgproxy/refusal.h"

/* Removes `start`, whatever slashes it has around it, and the slash after it. */
static bool take_start(img_text *path, const char *start)
{
    start += strspn(start, "/");
    size_t size = strlen(start);
    while (size && start[size - 1] == '/')
        size--;
    if (path->size < size || memcmp(path->data, start, size) != 0 ||
        (size && size < path->size && path->data[size] != '/'))
        return false;
    size += size && size < path->size;
    *path = (img_text){ path->data + size, path->size - size };
    return true;
}

/* The target as it was sent, after the prefix and without the query. False if it is elsewhere. */
static bool path_of(const srv_request *request, img_text *out)
{
    const char *prefix = srv_imgproxy_settings_of(request->api)->prefix;
    const char *start = request->target + (*request->target == '/');
    *out = (img_text){ start, strcspn(start, "?") };
    return take_start(out, prefix ? prefix : "");
}

static void prepare_image(srv_request *request)
{
    img_text path;
    path_of(request, &path);
    const bool info = take_start(&path, "info");
    srv_imgproxy_prepare(request, path, info);
}

static void get_health(srv_request *request)
{
    request->reply = srv_reply_text(MHD_HTTP_OK, "text/plain", strdup("imgproxy is running"));
    srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
}

static void get_landing_page(srv_request *request)
{
    request->reply = srv_reply_text(MHD_HTTP_OK, "text/html; charset=utf-8",
                                    strdup("<!doctype html>\n<title>imgcl</title>\n"
                                           "<p>This is imgcl " IMGCL_VERSION
                                           ", which answers imgproxy's URLs here.</p>\n"));
}

static void answer_blank(srv_request *request)
{
    request->reply = srv_reply_text(MHD_HTTP_OK, "text/plain", strdup(" "));
}

static bool is_health_path(const srv_request *request, img_text path)
{
    const char *other = srv_imgproxy_settings_of(request->api)->health_path;
    return srv_text_is(path, "health") || (other && take_start(&path, other) && !path.size);
}

static const srv_route *find(srv_request *request, const char *decoded)
{
    static const srv_route image = { "GET", "/{signature}/{options}/{source}", "An image",
                                     prepare_image, .handle = srv_imgproxy_handle };
    static const srv_route info = { "GET", "/info/{signature}/{options}/{source}", "Its facts",
                                    prepare_image, .handle = srv_imgproxy_handle };
    static const srv_route health = { "GET", "/health", "200 while the server runs",
                                      .handle = get_health, .needs_no_token = true };
    static const srv_route landing = { "GET", "/", "A greeting", .handle = get_landing_page };
    static const srv_route blank = { "HEAD", "/{path}", "200, with nothing fetched or verified",
                                     .handle = answer_blank, .needs_no_token = true };
    img_text path;
    const bool ours = path_of(request, &path);
    if (ours && srv_list_has("HEAD,OPTIONS", img_text_of(request->method)))
        return &blank;
    if (!ours || strcmp(request->method, "GET") != 0 || srv_text_is(path, "favicon.ico")) {
        srv_request_refuse(request, srv_problem_make(MHD_HTTP_NOT_FOUND, "not_found",
                                                     "there is no route %s %.100s", request->method,
                                                     decoded));
        return NULL;
    }
    if (is_health_path(request, path))
        return &health;
    return !path.size ? &landing : take_start(&path, "info") ? &info : &image;
}

static srv_reply explain(const srv_api *api, const srv_problem *problem)
{
    return srv_imgproxy_refusal(problem, srv_imgproxy_settings_of(api)->tell_causes);
}

/* `raw` sends whatever an origin has, and none of that may run in a browser. */
static void decorate(const srv_request *request, srv_reply *reply)
{
    (void)request;
    srv_reply_add_header(reply, MHD_HTTP_HEADER_SERVER, "imgcl");
    srv_reply_add_header(reply, "Content-Security-Policy",
                         "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox");
}

img_status srv_imgproxy_create(srv_imgproxy **out, char *const *environment, img_error *error)
{
    srv_imgproxy *self = malloc(sizeof *self);
    if (!self)
        return img_fail_no_memory(error);
    if (srv_imgproxy_settings_read(&self->settings, environment, error)) {
        srv_imgproxy_destroy(&self->api);
        return error->status;
    }
    self->api = (srv_api){ find, explain, decorate,
                           .guards_itself = self->settings.key_count || self->settings.secret };
    *out = self;
    return IMG_OK;
}

void srv_imgproxy_destroy(srv_api *api)
{
    srv_imgproxy *self = (srv_imgproxy *)api;
    srv_imgproxy_settings_clear(&self->settings);
    free(self);
}
