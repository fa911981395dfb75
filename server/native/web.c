#include "server/native/web.h"

#include <string.h>

#include "server/http/accept.h"
#include "server/native/embedded.h"

/* Trusted Types make the browser refuse innerHTML and its like, so users' text can only be text. */
#define POLICY                                                                          \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "   \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'"

static const char *media_type_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (strcmp(extension, ".js") == 0)
        return "text/javascript; charset=utf-8";
    if (strcmp(extension, ".css") == 0)
        return "text/css; charset=utf-8";
    return strcmp(extension, ".svg") == 0 ? "image/svg+xml" : "text/html; charset=utf-8";
}

static void reply_with(srv_request *request, const srv_embedded_file *file)
{
    srv_reply *reply = &request->reply;
    *reply = srv_reply_bytes(media_type_of(file->path), file->bytes, NULL, NULL);
    srv_reply_add_header(reply, "Content-Security-Policy", POLICY);
    /* After an upgrade, modules of two releases must not meet. */
    srv_reply_add_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
}

bool srv_web_offer_page(srv_request *request)
{
    static const char page[] = "web/index.html";
    if (request->service->params.no_web ||
        !srv_accepts(srv_request_header(request, MHD_HTTP_HEADER_ACCEPT), "text/html"))
        return false;
    reply_with(request, srv_embedded_find(page, strlen(page)));
    return true;
}

static const srv_embedded_file *file_of(const srv_request *request)
{
    if (request->service->params.no_web || strncmp(request->target, "/web/", strlen("/web/")) != 0)
        return NULL;
    const char *path = request->target + 1;
    return srv_embedded_find(path, strcspn(path, "?"));
}

static void get_file(srv_request *request)
{
    reply_with(request, file_of(request));
}

const srv_route *srv_web_find(const srv_request *request)
{
    static const srv_route route = { "GET", "/web/", .handle = get_file };
    return file_of(request) ? &route : NULL;
}
