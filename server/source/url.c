#include "server/source/url.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imaging/options/values.h"
#include "server/signature.h"

static const char *const schemes[] = { "local", "http", "https", "s3" };

static bool is_http(const srv_url *url)
{
    return url->scheme == SRV_HTTP || url->scheme == SRV_HTTPS;
}

static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool is_alphanumeric(char c)
{
    return (lower(c) >= 'a' && lower(c) <= 'z') || (c >= '0' && c <= '9');
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* Of the name or the bracketed address that `host` starts with, or 0. Names are ASCII, since IDNA
 * maps some characters to "/" and its kind, after the allow-list has seen them. */
static size_t name_length(const char *host)
{
    size_t length = 0;
    if (*host != '[') {
        while (is_alphanumeric(host[length]) || is_one_of(host[length], "-._"))
            length++;
        return length;
    }
    char address[INET6_ADDRSTRLEN] = "";
    struct in6_addr parsed;
    length = strcspn(host, "]");
    if (!host[length] || length > sizeof address)
        return 0;
    memcpy(address, host + 1, length - 1);
    return inet_pton(AF_INET6, address, &parsed) == 1 ? length + 1 : 0;
}

static bool tidy_host(srv_url *url)
{
    char *port = url->host + name_length(url->host);
    for (char *c = url->host; c < port; c++)
        *c = lower(*c);
    if (port == url->host || !*port)
        return port > url->host;
    const size_t digits = strspn(port + 1, "0123456789");
    const unsigned long number = strtoul(port + 1, NULL, 10);
    if (*port != ':' || port[1 + digits] || port[1] == '0' || number > 65535)
        return false;
    if (!digits || number == (url->scheme == SRV_HTTP ? 80 : 443))
        *port = '\0';
    return true;
}

static bool read_authority(srv_url *url, const char **text)
{
    const char *host = *text, *end = host + strcspn(host, is_http(url) ? "/?#" : "/");
    const char *at = is_http(url) ? memrchr(host, '@', end - host) : NULL;
    if (at) {
        url->user = host;
        url->user_size = at - host;
        host = at + 1;
    }
    if (end - host >= SRV_MAX_HOST)
        return false;
    memcpy(url->host, host, end - host);
    *text = end + (*end == '/');
    if (is_http(url))
        return tidy_host(url);
    return is_alphanumeric(*url->host) && !url->host[name_length(url->host)] && **text;
}

bool srv_url_read(srv_url *url, const char *text)
{
    const char *rest = strstr(text, "://");
    size_t scheme = 0;
    while (rest && scheme < IMG_COUNT(schemes) &&
           (text + strlen(schemes[scheme]) != rest ||
            strncasecmp(text, schemes[scheme], rest - text) != 0))
        scheme++;
    if (!rest || scheme == IMG_COUNT(schemes) || strlen(text) > SRV_MAX_URL)
        return false;

    *url = (srv_url){ .scheme = (srv_scheme)scheme };
    rest += strlen("://");
    if (url->scheme == SRV_LOCAL)
        rest += strspn(rest, "/");
    else if (!read_authority(url, &rest))
        return false;
    url->path = rest;
    url->path_size = strcspn(rest, is_http(url) ? "#" : "");
    return true;
}

void srv_write_escaped(FILE *out, const char *bytes, size_t size, const char *kept)
{
    for (const char *c = bytes; c < bytes + size; c++) {
        if (is_alphanumeric(*c) || is_one_of(*c, "-._~") || is_one_of(*c, kept))
            fputc(*c, out);
        else
            fprintf(out, "%%%02X", (uint8_t)*c);
    }
}

void srv_url_write(FILE *out, void *user)
{
    const srv_url *url = user;
    fprintf(out, "%s://", schemes[url->scheme]);
    if (url->user_size) {
        srv_write_escaped(out, url->user, url->user_size, "%:");
        fputc('@', out);
    }
    fprintf(out, "%s/", url->host);
    srv_write_escaped(out, url->path, url->path_size, "%/?:@!$&'()*+,;=[]|^{}");
}

/* The character at `*at`, which moves past it. Only HTTP has escapes. */
static char take_decoded(const srv_url *url, size_t *at)
{
    const char *c = url->path + (*at)++;
    uint8_t byte;
    size_t size;
    if (!is_http(url) || *c != '%' || url->path_size - *at < 2 ||
        !srv_hex_decode((img_span){ (const uint8_t *)c + 1, 2 }, &byte, &size))
        return *c;
    *at += 2;
    return (char)byte;
}

bool srv_url_climbs(const srv_url *url)
{
    const size_t end = is_http(url) ? strcspn(url->path, "?#") : url->path_size;
    size_t length = 0, dots = 0;
    for (size_t at = 0; at < end;) {
        const char c = take_decoded(url, &at);
        if (!is_one_of(c, is_http(url) ? "/\\;" : "/")) {
            length++;
            dots += c == '.';
        } else if (length == 2 && dots == 2) {
            return true;
        } else {
            length = dots = 0;
        }
    }
    return length == 2 && dots == 2;
}

/* Neither has a "/". Unless `whole`, the pattern need only match the start. */
static bool glob(img_text pattern, img_text text, bool whole, bool any_case)
{
    size_t p = 0, t = 0, after_star = 0, retry = 0;
    while (p < pattern.size || (whole && t < text.size)) {
        if (p < pattern.size && pattern.data[p] == '*') {
            after_star = ++p;
            retry = t;
        } else if (p < pattern.size && t < text.size &&
                   (any_case ? lower(pattern.data[p]) == lower(text.data[t])
                             : pattern.data[p] == text.data[t])) {
            p++;
            t++;
        } else if (after_star && retry < text.size) {
            p = after_star;
            t = ++retry;
        } else {
            return false;
        }
    }
    return true;
}

/* Removes the text up to the first `mark`, and that too. `found` tells if there was one. */
static img_text take_until(img_text *text, char mark, bool *found)
{
    const char *end = memchr(text->data, mark, text->size);
    const img_text part = { text->data, end ? (size_t)(end - text->data) : text->size };
    *found = end;
    *text = (img_text){ part.data + part.size + *found, text->size - part.size - *found };
    return part;
}

static bool matches_host(img_text pattern, const srv_url *url, bool ends_there)
{
    const char *at = memrchr(pattern.data, '@', pattern.size);
    if (at)
        pattern = (img_text){ at + 1, pattern.data + pattern.size - at - 1 };
    if (!pattern.size)
        return ends_there || !*url->host;

    const img_text name = { url->host, name_length(url->host) };
    const char *port = url->scheme == SRV_HTTP ? ":80" : url->scheme == SRV_HTTPS ? ":443" : "";
    char with_port[SRV_MAX_HOST + sizeof ":443"];
    snprintf(with_port, sizeof with_port, "%s%s", url->host, url->host[name.size] ? "" : port);
    const bool any_case = is_http(url);
    return glob(pattern, img_text_of(with_port), true, any_case) ||
           ((ends_there || !url->host[name.size]) && glob(pattern, name, true, any_case));
}

static bool matches_path(img_text pattern, const srv_url *url)
{
    if (pattern.size && srv_url_climbs(url))
        return false;
    img_text path = { url->path, url->path_size };
    /* A "/" in the query must not pass for one of the path. */
    const char *query = path.data + (is_http(url) ? strcspn(path.data, "?#") : path.size);
    for (bool more_pattern = true, more_path; more_pattern;) {
        const img_text wanted = take_until(&pattern, '/', &more_pattern);
        img_text given = take_until(&path, '/', &more_path);
        if (given.data <= query && given.data + given.size > query &&
            !memchr(wanted.data, '?', wanted.size)) {
            given.size = query - given.data;
            more_path = false;
        }
        if (!glob(wanted, given, more_pattern, false) || (more_pattern && !more_path))
            return false;
    }
    return true;
}

static bool matches(img_text pattern, const srv_url *url)
{
    bool more;
    const img_text scheme = take_until(&pattern, ':', &more);
    if (!glob(scheme, img_text_of(schemes[url->scheme]), true, true))
        return false;
    if (!pattern.size)
        return true;
    if (pattern.size < 2 || memcmp(pattern.data, "//", 2) != 0)
        return false;
    pattern = (img_text){ pattern.data + 2, pattern.size - 2 };
    if (url->scheme == SRV_LOCAL && pattern.size && *pattern.data != '/')
        return *scheme.data != '*' && matches_path(pattern, url);
    const img_text host = take_until(&pattern, '/', &more);
    return matches_host(host, url, !more) && matches_path(pattern, url);
}

bool srv_url_is_allowed(const srv_url *url, const char *allowed)
{
    for (img_text rest = img_text_of(allowed ? allowed : "*"); rest.size;) {
        if (matches(img_list_take(&rest), url))
            return true;
    }
    return false;
}

bool srv_url_may_confide(const srv_url *from, const srv_url *to)
{
    const bool upgrade = to->scheme == SRV_HTTPS && !to->host[name_length(to->host)];
    return strcmp(from->host, to->host) == 0 && (from->scheme == to->scheme || upgrade);
}
