#include "server/guard.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "imaging/options/values.h"

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

void srv_guard_name(srv_request *request)
{
    const char *given = srv_request_header(request, "X-Request-Id");
    const size_t length = given ? strspn(given, ID_CHARACTERS) : 0;
    if (length && length <= SRV_MAX_ID && !given[length])
        memcpy(request->id, given, length + 1);
    else
        snprintf(request->id, sizeof request->id, "%016" PRIx64,
                 atomic_fetch_add(&request->service->next_id, 1));
}

/* What to answer to the request's Origin, or NULL. */
static const char *allowed_origin(const srv_request *request)
{
    const char *setting = request->service->params.cors_origin;
    if (!setting || strcmp(setting, "*") == 0)
        return setting;
    const char *origin = srv_request_header(request, MHD_HTTP_HEADER_ORIGIN);
    for (img_text rest = img_text_of(setting); origin && rest.size;) {
        img_text allowed = img_list_take(&rest);
        allowed.size -= allowed.size && allowed.data[allowed.size - 1] == '/';
        if (strlen(origin) == allowed.size && strncasecmp(origin, allowed.data, allowed.size) == 0)
            return origin;
    }
    return NULL;
}

bool srv_guard_preflight(srv_request *request)
{
    if (strcmp(request->method, "OPTIONS") != 0 || !allowed_origin(request) ||
        !srv_request_header(request, "Access-Control-Request-Method"))
        return false;
    const char *headers = srv_request_header(request, "Access-Control-Request-Headers");
    request->reply = (srv_reply){ .status = MHD_HTTP_NO_CONTENT };
    srv_reply_add_header(&request->reply, "Access-Control-Allow-Methods", "GET, HEAD, POST");
    srv_reply_add_header(&request->reply, "Access-Control-Allow-Headers", headers ? headers : "");
    srv_reply_add_header(&request->reply, "Access-Control-Max-Age", "7200");
    return true;
}

void srv_guard_add_cors(const srv_request *request, srv_reply *reply)
{
    const char *setting = request->service->params.cors_origin, *origin = allowed_origin(request);
    if (setting && origin != setting)
        srv_reply_add_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ORIGIN);
    if (!origin)
        return;
    srv_reply_add_header(reply, "Access-Control-Allow-Origin", origin);
    srv_reply_add_header(reply, "Timing-Allow-Origin", origin);
    srv_reply_add_header(reply, "Access-Control-Expose-Headers",
                         "Image-Width, Image-Height, Server-Timing, X-Request-Id, Retry-After, "
                         "ETag, Content-Disposition");
}

/* Digests have one length, so not even the secret's shows. */
bool srv_is_secret(const char *offered, const char *secret)
{
    uint8_t theirs[SHA256_DIGEST_LENGTH], ours[SHA256_DIGEST_LENGTH];
    return offered && SHA256((const uint8_t *)offered, strlen(offered), theirs) &&
           SHA256((const uint8_t *)secret, strlen(secret), ours) &&
           CRYPTO_memcmp(theirs, ours, sizeof ours) == 0;
}

const char *srv_request_bearer(const srv_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = srv_request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

static bool needs_token(const srv_request *request, const char *path)
{
    if (request->route && request->route->signable && request->service->keyring)
        return false;
    if (request->api != request->service->params.dialect)
        return strncmp(path, "/v1/", strlen("/v1/")) == 0;
    return !request->api->guards_itself && !(request->route && request->route->needs_no_token);
}

void srv_guard_check_token(srv_request *request, const char *path)
{
    const char *token = request->service->params.token;
    if (!token || !needs_token(request, path))
        return;
    const char *offered = srv_request_bearer(request);
    if (srv_is_secret(offered, token))
        return;
    srv_request_refuse(
        request, srv_problem_make(MHD_HTTP_UNAUTHORIZED, offered ? "wrong_token" : "missing_token",
                                  "%s; send the server's token setting as \"Authorization: "
                                  "Bearer TOKEN\"",
                                  offered ? "the token is wrong" : "this route is guarded"));
    srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
}
