/* Finds the route, and guards it in imaginary's order. */
#include <stdlib.h>
#include <strings.h>

#include "server/dialect.h"
#include "server/guard.h"
#include "server/imaginary/internal.h"
#include "server/text.h"

enum { MIN_SIGNATURE_KEY = 32 };

static const srv_route pages[] = {
    { "GET", "/", .handle = srv_imaginary_get_versions },
    { "GET", "/health", .handle = srv_imaginary_get_health, .needs_no_token = true },
    { "GET", "/form", .handle = srv_imaginary_get_form },
};

static bool is_method(const srv_request *request, const char *method)
{
    return strcmp(request->method, method) == 0;
}

static bool refuse(srv_request *request, unsigned status, const char *message)
{
    srv_request_refuse(request, srv_imaginary_problem(status, "%s", message));
    return false;
}

static bool check_signature(srv_request *request, const char *path)
{
    const srv_signer *signer = srv_imaginary_of(request)->signer;
    const srv_imaginary_call *call = request->state;
    if (!signer)
        return true;
    const char *given = srv_imaginary_query_find(call->query, "sign");
    const img_span offered = srv_span_of(given ? given : "");
    uint8_t *decoded = malloc(offered.size + 1);
    char *query = srv_text_written_by(srv_imaginary_query_write, call->query);
    size_t size;
    if (!decoded || !query)
        srv_request_fail_no_memory(request);
    else if (!srv_base64url_decode(offered, decoded, &size))
        refuse(request, MHD_HTTP_BAD_REQUEST, "Invalid URL signature");
    else if (!srv_verify(signer, (img_span[]){ srv_span_of(path), srv_span_of(query) }, 2,
                         SRV_DIGEST_SIZE, offered))
        refuse(request, MHD_HTTP_FORBIDDEN, "URL signature mismatch");
    free(decoded);
    free(query);
    return !request->reply.status;
}

static bool check_method(srv_request *request, bool of_image)
{
    const srv_imaginary_settings *settings = &srv_imaginary_of(request)->settings;
    const bool gets = !of_image || settings->mount || settings->url_source;
    if (is_method(request, "POST") || (gets && is_method(request, "GET")))
        return true;
    refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED,
           is_method(request, "GET")
               ? "GET method not allowed. Make sure remote URL source is enabled by using the "
                 "flag: -enable-url-source"
               : "HTTP method not allowed. Try with a POST or GET method (-enable-url-source flag "
                 "must be defined)");
    srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_ALLOW, gets ? "GET, POST" : "POST");
    return false;
}

static bool check_key(srv_request *request)
{
    const char *key = srv_imaginary_of(request)->settings.key;
    const srv_imaginary_call *call = request->state;
    if (!key)
        return true;
    const char *offered = srv_request_header(request, "API-Key");
    if (!offered || !*offered)
        offered = srv_imaginary_query_find(call->query, "key");
    return srv_is_secret(offered, key) ||
           refuse(request, MHD_HTTP_UNAUTHORIZED, "Invalid or missing API key");
}

static bool check_enabled(srv_request *request, const char *endpoint)
{
    const char *disabled = srv_imaginary_of(request)->settings.disabled_endpoints;
    for (img_text rest = img_text_of(disabled ? disabled : ""); rest.size;) {
        const img_text name = img_list_take(&rest);
        if (name.size && name.size == strlen(endpoint) &&
            strncasecmp(name.data, endpoint, name.size) == 0)
            return refuse(request, MHD_HTTP_NOT_IMPLEMENTED, "Not implemented endpoint");
    }
    return true;
}

static const srv_route *look_up(const srv_request *request, const char *path)
{
    const srv_imaginary *self = srv_imaginary_of(request);
    srv_imaginary_call *call = request->state;
    if (self->prefix_length && strncmp(path, self->settings.path_prefix, self->prefix_length) != 0)
        return NULL;
    const char *own = path[self->prefix_length] ? path + self->prefix_length : "/";
    for (call->operation = 0; call->operation < IMG_COUNT(self->routes); call->operation++) {
        if (strcmp(own, srv_imaginary_path(call->operation)) == 0)
            return &self->routes[call->operation][is_method(request, "POST")];
    }
    for (size_t i = 0; i < IMG_COUNT(pages); i++) {
        if (strcmp(own, pages[i].path) == 0)
            return &pages[i];
    }
    return NULL;
}

static void free_call(void *state)
{
    srv_imaginary_call *call = state;
    srv_imaginary_order_clear(&call->order);
    srv_reply_clear(&call->refusal);
    free(call->query);
    free(call);
}

static const srv_route *find(srv_request *request, const char *path)
{
    srv_imaginary_call *call = calloc(1, sizeof *call);
    if (!call || !(call->query = srv_imaginary_query_read(request->target))) {
        free(call);
        srv_request_fail_no_memory(request);
        return NULL;
    }
    request->state = call;
    request->free_state = free_call;

    const srv_route *route = look_up(request, path);
    const bool of_image = route && route->prepare;
    if ((of_image && !check_signature(request, path)) || !check_method(request, of_image) ||
        !check_key(request))
        return route;
    if (route)
        check_enabled(request, route->path + 1);
    else
        refuse(request, MHD_HTTP_NOT_FOUND, "Not found");
    return route;
}

static void decorate(const srv_request *request, srv_reply *reply)
{
    (void)request;
    srv_reply_add_header(reply, MHD_HTTP_HEADER_SERVER,
                         "imaginary " SRV_IMAGINARY_VERSION " (imgcl " IMGCL_VERSION ")");
}

static img_status set_prefix(srv_imaginary *self, img_error *error)
{
    const char *prefix = self->settings.path_prefix ? self->settings.path_prefix : "/";
    self->prefix_length = strlen(prefix);
    while (self->prefix_length && prefix[self->prefix_length - 1] == '/')
        self->prefix_length--;
    if (*prefix != '/')
        return img_fail(error, IMG_BAD_OPTION, "-path-prefix must start with \"/\"");
    if (srv_prefix_is_native(prefix))
        return img_fail(error, IMG_BAD_OPTION,
                        "-path-prefix cannot be under /v1, where imgcl's own routes are");
    return IMG_OK;
}

static img_status set_signer(srv_imaginary *self, img_error *error)
{
    const char *key = self->settings.signature_key;
    if (key && strlen(key) < MIN_SIGNATURE_KEY)
        return img_fail(error, IMG_BAD_OPTION,
                        "-enable-url-signature needs a key of at least %d characters, in "
                        "-url-signature-key or URL_SIGNATURE_KEY",
                        MIN_SIGNATURE_KEY);
    self->signer = key ? srv_signer_create(srv_span_of(key)) : NULL;
    return key && !self->signer ? img_fail_no_memory(error) : IMG_OK;
}

img_status srv_imaginary_create(srv_api **out, const srv_imaginary_settings *settings,
                                img_error *error)
{
    srv_imaginary *self = calloc(1, sizeof *self);
    *out = NULL;
    if (!self)
        return img_fail_no_memory(error);
    self->api = (srv_api){ .find = find,
                           .explain = srv_imaginary_explain,
                           .decorate = decorate,
                           .amend = settings->placeholder ? srv_imaginary_amend : NULL,
                           .guards_itself = settings->key || settings->signature_key };
    self->settings = *settings;
    self->started = ce_now();
    for (srv_imaginary_operation i = 0; i < IMG_COUNT(self->routes); i++) {
        for (size_t post = 0; post < 2; post++)
            self->routes[i][post] =
                (srv_route){ post ? "POST" : "GET", srv_imaginary_path(i),
                             .prepare = srv_imaginary_prepare, .handle = srv_imaginary_handle };
    }
    if (set_prefix(self, error) || set_signer(self, error) ||
        srv_imaginary_set_up_sources(self, error) ||
        srv_imaginary_set_up_placeholder(self, error)) {
        srv_imaginary_destroy(&self->api);
        return error->status;
    }
    *out = &self->api;
    return IMG_OK;
}

void srv_imaginary_destroy(srv_api *api)
{
    srv_imaginary *self = (srv_imaginary *)api;
    if (!self)
        return;
    srv_signer_destroy(&self->signer);
    free(self->allowed);
    free(self->varies);
    free(self->forwarded_names);
    free(self->gray.data);
    free(self);
}
