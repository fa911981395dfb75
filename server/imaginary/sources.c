/* Where a GET's image comes from: a file beneath the mount, or a URL. */
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "imaging/options/values.h"
#include "server/imaginary/internal.h"
#include "server/text.h"

#define FORWARDED_AUTHORIZATION "X-Forward-Authorization"

/* imaginary ignores an origin's scheme. Its path is a folder unless it ends in "*", and
 * "*.example.org" takes in example.org itself. */
static void write_origin(FILE *out, img_text origin)
{
    const char *end = origin.data + origin.size;
    const char *scheme = memmem(origin.data, origin.size, "://", strlen("://"));
    const char *host = scheme ? scheme + strlen("://") : origin.data;
    if (host == end)
        return;
    const bool open = memchr(host, '/', end - host) && (end[-1] == '*' || end[-1] == '/');
    const int length = (int)(end - host);
    fprintf(out, "*://%.*s%s,", length, host, open ? "" : "/");
    if (length > 2 && host[0] == '*' && host[1] == '.')
        fprintf(out, "*://%.*s%s,", length - 2, host + 2, open ? "" : "/");
}

static void write_origins(FILE *out, void *user)
{
    const srv_imaginary_settings *settings = user;
    for (img_text rest = img_text_of(settings->allowed_origins); rest.size;)
        write_origin(out, img_list_take(&rest));
}

static void write_varies(FILE *out, void *user)
{
    const srv_imaginary *self = user;
    fputs(MHD_HTTP_HEADER_ACCEPT ",", out);
    for (size_t i = 0; i < self->forwarded_count; i++)
        fprintf(out, "%s,", self->forwarded[i]);
    if (self->settings.forwards_authorization)
        fputs(MHD_HTTP_HEADER_AUTHORIZATION "," FORWARDED_AUTHORIZATION, out);
}

static img_status list_forwarded(srv_imaginary *self, img_error *error)
{
    const char *names = self->settings.forward_headers;
    char *rest = self->forwarded_names = strdup(names ? names : "");
    if (!rest)
        return img_fail_no_memory(error);
    for (const char *name; (name = strsep(&rest, ", \t"));) {
        if (!*name)
            continue;
        if (self->forwarded_count == SRV_IMAGINARY_MAX_FORWARDED)
            return img_fail(error, IMG_BAD_OPTION, "-forward-headers takes up to %d names",
                            SRV_IMAGINARY_MAX_FORWARDED);
        self->forwarded[self->forwarded_count++] = name;
    }
    return IMG_OK;
}

static img_status check_mount(const char *path, img_error *error)
{
    struct stat folder, root;
    if (stat(path, &folder) != 0 || !S_ISDIR(folder.st_mode))
        return img_fail(error, IMG_BAD_OPTION, "-mount %.200s is not a folder", path);
    if (stat("/", &root) == 0 && root.st_dev == folder.st_dev && root.st_ino == folder.st_ino)
        return img_fail(error, IMG_BAD_OPTION, "-mount cannot be the root of the file system");
    return IMG_OK;
}

img_status srv_imaginary_set_up_sources(srv_imaginary *self, img_error *error)
{
    srv_imaginary_settings *settings = &self->settings;
    if ((settings->mount && check_mount(settings->mount, error)) || list_forwarded(self, error))
        return error->status;
    self->varies = srv_text_written_by(write_varies, self);
    self->allowed = settings->allowed_origins ? srv_text_written_by(write_origins, settings) : NULL;
    if (!self->varies || (settings->allowed_origins && !self->allowed))
        return img_fail_no_memory(error);

    self->files = (srv_source_policy){ .root = settings->mount };
    /* HTTP is on for /watermarkimage, even where it is off for sources. */
    self->urls = settings->sources;
    self->urls.root = NULL;
    self->urls.s3.on = false;
    self->urls.http = true;
    if (self->allowed)
        self->urls.allowed = self->allowed;
    return IMG_OK;
}

bool srv_imaginary_choose_source(srv_request *request)
{
    const srv_imaginary_settings *settings = &srv_imaginary_of(request)->settings;
    srv_imaginary_call *call = request->state;
    call->url = settings->mount ? srv_imaginary_query_get(call->query, "file") : NULL;
    call->local = call->url;
    if (!call->local && settings->url_source)
        call->url = srv_imaginary_query_get(call->query, "url");
    if (!call->url)
        srv_request_refuse(request, srv_imaginary_problem(MHD_HTTP_BAD_REQUEST,
                                                          "Cannot process the image due to "
                                                          "missing or invalid params"));
    return call->url;
}

/* An Authorization that holds imgcl's own token is for no origin to see. */
static const char *header_to_forward(const srv_request *request, const char *name)
{
    const bool ours = request->service->params.token && !request->api->guards_itself &&
                      strcasecmp(name, MHD_HTTP_HEADER_AUTHORIZATION) == 0;
    return ours ? NULL : srv_request_header(request, name);
}

static const char *authorization_for(const srv_request *request)
{
    const srv_imaginary_settings *settings = &srv_imaginary_of(request)->settings;
    if (settings->authorization || !settings->forwards_authorization)
        return settings->authorization;
    const char *meant = srv_request_header(request, FORWARDED_AUTHORIZATION);
    return meant && *meant ? meant : header_to_forward(request, MHD_HTTP_HEADER_AUTHORIZATION);
}

static size_t gather_headers(const srv_request *request, srv_header *out)
{
    const srv_imaginary *self = srv_imaginary_of(request);
    const char *authorization = authorization_for(request);
    size_t count = 0;
    out[count++] = (srv_header){ MHD_HTTP_HEADER_AUTHORIZATION, authorization };
    for (size_t i = 0; i < self->forwarded_count; i++) {
        const char *name = self->forwarded[i];
        if (!authorization || strcasecmp(name, MHD_HTTP_HEADER_AUTHORIZATION) != 0)
            out[count++] = (srv_header){ name, header_to_forward(request, name) };
    }
    return count;
}

void srv_imaginary_fetch_source(srv_request *request,
                                void (*fetched)(srv_request *, const srv_source *))
{
    const srv_imaginary *self = srv_imaginary_of(request);
    const srv_imaginary_call *call = request->state;
    srv_header headers[1 + SRV_IMAGINARY_MAX_FORWARDED];
    srv_fetch_params params = { &self->urls, call->url, .headers = headers };
    char *local = NULL;
    if (!call->local) {
        params.header_count = gather_headers(request, headers);
    } else if (asprintf(&local, "local:///%s", call->url) >= 0) {
        params = (srv_fetch_params){ &self->files, .url = local };
    } else {
        srv_request_fail_no_memory(request);
        return;
    }
    if (srv_request_suspend(request))
        srv_fetch(request, &params, fetched);
    free(local);
}
