#include "server/imgproxy/headers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "server/cache/headers.h"
#include "server/imgproxy/arguments.h"

#define HINTS "Sec-CH-DPR, DPR, Sec-CH-Width, Width"
enum { MAX_HINTED_DPR = 8, MAX_EXTENSION = 16 };

const char *srv_imgproxy_vary(const srv_imgproxy_settings *settings)
{
    if (settings->auto_webp || settings->auto_avif || settings->enforce_webp ||
        settings->enforce_avif)
        return settings->client_hints ? "Accept, " HINTS : "Accept";
    return settings->client_hints ? HINTS : "";
}

static srv_arguments hint(const srv_request *request, const char *name)
{
    const char *text = srv_request_header(request, name);
    text = text ? text : srv_request_header(request, name + strlen("Sec-CH-"));
    return srv_arguments_of(img_text_of(text ? text : ""), '\0');
}

/* A hint that cannot be read is no error. */
void srv_imgproxy_read_hints(const srv_request *request, srv_imgproxy_order *order)
{
    srv_arguments dpr = hint(request, "Sec-CH-DPR"), width = hint(request, "Sec-CH-Width");
    double pixels = 0;
    srv_arguments_real(&dpr, 1.0 / MAX_HINTED_DPR, MAX_HINTED_DPR, &order->dpr);
    srv_arguments_whole(&width, 1, INT32_MAX, &pixels);
    order->box[0] = round(pixels / order->dpr);
}

/* Validators. With a buster, a tag is "BUSTER/ORIGIN'S TAG IN BASE64". */

static void add_etag(srv_reply *reply, const char *buster, const char *origins)
{
    char encoded[SRV_BASE64_LENGTH(SRV_SOURCE_HEADER_SIZE) + 1];
    char busted[SRV_IMGPROXY_MAX_BUSTER + sizeof encoded + sizeof "\"/\""];
    if (buster && *origins) {
        srv_base64url_encode(srv_span_of(origins), encoded);
        snprintf(busted, sizeof busted, "\"%s/%s\"", buster, encoded);
        origins = busted;
    }
    srv_reply_add_header(reply, MHD_HTTP_HEADER_ETAG, origins);
}

/* False if the tag was not made with this buster. */
static bool recover_etag(char *tag, const char *buster)
{
    const char *inside = strchr(tag, '"');
    const size_t length = strlen(buster);
    if (!inside || strncmp(++inside, buster, length) != 0 || inside[length] != '/')
        return false;
    inside += length + 1;
    size_t size = strcspn(inside, "\"");
    uint8_t *bytes = memmove(tag, inside, size);
    if (!srv_base64url_decode((img_span){ bytes, size }, bytes, &size))
        return false;
    tag[size] = '\0';
    return true;
}

srv_imgproxy_conditions srv_imgproxy_conditions_of(const srv_request *request,
                                                   const srv_imgproxy_settings *settings)
{
    srv_imgproxy_conditions out = { 0 };
    const char *etag = srv_request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    const char *date = srv_request_header(request, MHD_HTTP_HEADER_IF_MODIFIED_SINCE);
    if (date && settings->use_last_modified)
        snprintf(out.date, sizeof out.date, "%s", date);
    if (!etag || !settings->use_etag)
        return out;
    /* The date must not confirm a copy whose tag is out of date. */
    const bool usable = snprintf(out.etag, sizeof out.etag, "%s", etag) < (int)sizeof out.etag &&
                        (!settings->etag_buster || recover_etag(out.etag, settings->etag_buster));
    return usable ? out : (srv_imgproxy_conditions){ 0 };
}

static void add_max_age(srv_reply *reply, double seconds)
{
    if (seconds >= 1)
        srv_reply_add_max_age(reply, (int64_t)seconds, ", public");
    else
        srv_reply_add_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
}

static void add_lifetime(srv_reply *reply, const srv_imgproxy_settings *settings,
                         const srv_imgproxy_order *order, const srv_source *source)
{
    const double now = (double)time(NULL);
    const bool expires = order->expires > 0, brief = !source && settings->fallback_ttl;
    const bool passes = source && settings->pass_cache_control && !expires;
    const double ttl = brief ? settings->fallback_ttl : settings->ttl;
    int64_t until;
    if (passes && *source->cache_control)
        srv_reply_add_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, source->cache_control);
    else if (passes && srv_date_read(source->expires, &until))
        add_max_age(reply, (double)until - now);
    else if (brief || reply->status < MHD_HTTP_BAD_REQUEST)
        add_max_age(reply, expires ? fmin(ttl, order->expires - now) : ttl);
}

void srv_imgproxy_add_caching(srv_reply *reply, const srv_imgproxy_settings *settings,
                              const srv_imgproxy_order *order, const srv_source *source)
{
    add_lifetime(reply, settings, order, source);
    if (!order->raw && !order->asks_for_info)
        srv_reply_add_header(reply, MHD_HTTP_HEADER_VARY, srv_imgproxy_vary(settings));
    if (source && settings->use_etag)
        add_etag(reply, settings->etag_buster, source->etag);
    if (source && settings->use_last_modified)
        srv_reply_add_header(reply, MHD_HTTP_HEADER_LAST_MODIFIED, source->last_modified);
}

/* Names */

/* Percent-escapes control characters and those of `unsafe`. Needs three times the room. */
static char *put_escaped(char *out, img_text text, const char *unsafe)
{
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t c = text.data[i];
        if (c < ' ' || c == 0x7f || strchr(unsafe, c))
            out += sprintf(out, "%%%02X", c);
        else
            *out++ = (char)c;
    }
    return out;
}

static void add_disposition(srv_reply *reply, const srv_imgproxy_call *call, const char *extension)
{
    const char *url = call->source;
    const char *end = url + strcspn(url, strncmp(url, "local:", strlen("local:")) ? "?#" : "");
    const char *slash = memrchr(url, '/', end - url), *name = slash ? slash + 1 : url;
    const char *dot = memrchr(name, '.', end - name);
    img_text stem = { name, (dot ? dot : end) - name }, ending = { end, 0 };
    if (*call->order.filename)
        stem = (img_text){ call->order.filename, strlen(call->order.filename) };
    if (extension || dot)
        ending = extension ? img_text_of(extension) : (img_text){ dot + 1, end - dot - 1 };
    stem = stem.size ? (img_text){ stem.data, IMG_MIN(stem.size, IMG_NAME_SIZE) }
                     : img_text_of("image");
    ending.size = IMG_MIN(ending.size, MAX_EXTENSION);

    char value[sizeof "attachment; filename=\".\"" + (size_t)3 * (IMG_NAME_SIZE + MAX_EXTENSION)];
    char *out =
        stpcpy(stpcpy(value, call->order.attachment ? "attachment" : "inline"), "; filename=\"");
    out = stpcpy(put_escaped(out, stem, "\"\\"), ending.size ? "." : "");
    stpcpy(put_escaped(out, ending, "\"\\"), "\"");
    srv_reply_add_header(reply, MHD_HTTP_HEADER_CONTENT_DISPOSITION, value);
}

static void add_canonical(srv_reply *reply, const char *url)
{
    static const char ending[] = ">; rel=\"canonical\"";
    const img_text text = { url, strlen(url) };
    char *value = malloc(1 + 3 * text.size + sizeof ending);
    reply->broken |= !value;
    if (!value)
        return;
    stpcpy(put_escaped(stpcpy(value, "<"), text, "<> "), ending);
    srv_reply_add_header(reply, MHD_HTTP_HEADER_LINK, value);
    free(value);
}

void srv_imgproxy_add_naming(srv_reply *reply, const srv_imgproxy_settings *settings,
                             const srv_imgproxy_call *call, const char *extension)
{
    add_disposition(reply, call, extension);
    if (settings->canonical && strncmp(call->source, "http", strlen("http")) == 0)
        add_canonical(reply, call->source);
}
