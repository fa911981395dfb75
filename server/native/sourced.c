#include "server/native/sourced.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "imaging/options/values.h"
#include "server/cache/headers.h"
#include "server/guard.h"
#include "server/http/form.h"
#include "server/native/order.h"
#include "server/results.h"
#include "server/source/source.h"
#include "server/work.h"

#define LOCAL "local://"

/* The request's state. */
typedef struct {
    char *url;
    long expires;          /* 0: never */
    srv_lifetime lifetime; /* the origin's */
} errand;

static void free_errand(void *state)
{
    free(((errand *)state)->url);
    free(state);
}

/* What has no scheme is a local path. */
static img_status set_source(errand *own, const char *value, img_error *error)
{
    if (own->url)
        return img_fail_option(error, "source", "source is given twice");
    if (asprintf(&own->url, "%s%s", strstr(value, "://") ? "" : LOCAL, value) >= 0)
        return IMG_OK;
    own->url = NULL;
    return img_fail_no_memory(error);
}

static img_status set_parameter(void *user, const char *name, const char *value, img_error *error)
{
    srv_request *request = user;
    errand *own = request->state;
    if (strcasecmp(name, "source") == 0)
        return value && *value ? set_source(own, value, error) : IMG_OK;
    if (strcasecmp(name, "expires") == 0)
        return value && img_read_whole(img_text_of(value), 1, LONG_MAX / 2, &own->expires)
                   ? IMG_OK
                   : img_fail_option(error, "expires", "expires takes seconds since 1970");
    /* `v` is for those who version their URLs. */
    if (strcmp(name, "signature") == 0 || strcasecmp(name, "v") == 0)
        return IMG_OK;
    return srv_order_set(request, name, value, error);
}

static img_status read_order(srv_request *request, img_error *error)
{
    errand *own = request->state = calloc(1, sizeof *own);
    if (!own)
        return img_fail_no_memory(error);
    request->free_state = free_errand;
    if (!(request->options = img_options_create()))
        return img_fail_no_memory(error);
    if (srv_read_query(request->connection, set_parameter, request, error))
        return error->status;
    if (!own->url)
        return img_fail_option(error, "source",
                               "name the image with source=PATH or source=URL, or POST it");
    return srv_order_finish_bodiless(request, error);
}

/* The token can do more than any signature, so it does instead of one. */
static bool check_signature(srv_request *request)
{
    const srv_service *service = request->service;
    if (!service->keyring)
        return true;
    const char *token = service->params.token;
    const srv_verdict verdict = srv_keyring_judge(service->keyring, request->target);
    if (verdict == SRV_SIGNED || (token && srv_is_secret(srv_request_bearer(request), token)))
        return true;
    srv_request_refuse(
        request,
        srv_problem_make(MHD_HTTP_FORBIDDEN,
                         verdict == SRV_UNSIGNED ? "missing_signature" : "wrong_signature",
                         "%s; add signature=, the HMAC-SHA256 of its path and query with one of "
                         "signing-keys, in unpadded base64url",
                         verdict == SRV_UNSIGNED ? "the URL is not signed"
                                                 : "the signature is not that of this URL"));
    return false;
}

void srv_sourced_prepare(srv_request *request)
{
    img_error error;
    if (!check_signature(request))
        return;
    if (read_order(request, &error)) {
        srv_request_fail(request, &error);
        return;
    }
    const errand *own = request->state;
    if (own->expires && own->expires <= time(NULL))
        srv_request_refuse(request, srv_problem_make(MHD_HTTP_FORBIDDEN, "url_expired",
                                                     "the URL expired on %s",
                                                     srv_date_of(own->expires).text));
    else
        srv_cache_opt_in(request, request->negotiated ? MHD_HTTP_HEADER_ACCEPT : "");
}

/* Never "public", which would let a shared cache give others what the token fetched. */
static void add_lifetime(srv_request *request)
{
    const srv_sources *settings = &request->service->params.sources;
    const errand *own = request->state;
    int64_t seconds = settings->has_max_age  ? settings->max_age
                      : own->lifetime.stated ? own->lifetime.seconds
                                             : SRV_DEFAULT_MAX_AGE;
    if (own->expires)
        seconds = IMG_MIN(seconds, own->expires - time(NULL));
    if (own->lifetime.forbidden)
        srv_reply_add_header(&request->reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    else
        srv_reply_add_max_age(&request->reply, seconds, "");
}

static void transformed(srv_request *request, img_result *result)
{
    srv_reply_with_images(request, result);
    if (request->reply.status == MHD_HTTP_OK) {
        srv_reply_add_etag(&request->reply);
        add_lifetime(request);
    }
    srv_request_resume(request);
}

static void fetched(srv_request *request, const srv_source *source)
{
    errand *own = request->state;
    img_error error;
    if (source->failure) {
        srv_request_refuse(request, source->problem);
        srv_request_resume(request);
    } else if (!source->file.size) {
        img_fail(&error, IMG_NOT_AN_IMAGE, "the source is empty");
        srv_work_fail(request, &error);
    } else {
        own->lifetime =
            srv_lifetime_of(source->cache_control, source->expires, source->age, time(NULL));
        request->file = source->file;
        srv_work_run(request, transformed);
    }
}

void srv_sourced_handle(srv_request *request)
{
    const errand *own = request->state;
    srv_source_policy policy = request->service->params.sources.policy;
    if (strncasecmp(own->url, LOCAL, strlen(LOCAL)) == 0)
        policy.allowed = NULL; /* the root says which files */
    if (srv_request_suspend(request))
        srv_fetch(request, &(srv_fetch_params){ &policy, .url = own->url }, fetched);
}
