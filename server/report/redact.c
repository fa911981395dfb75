#include "server/report/redact.h"

#include <stdio.h>
#include <string.h>

#include "server/signature.h"

#define HTTP_IN_BASE64 "aHR0c"

enum { MAX_BASE64 = 4096 };

/* Both are NULL if there is none. */
typedef struct {
    const char *start, *end;
} secret;

typedef struct {
    char value;
    size_t width; /* 3 if it is percent-encoded */
} character;

static character character_at(const char *text)
{
    uint8_t byte;
    size_t size;
    if (*text == '%' && text[1] &&
        srv_hex_decode((img_span){ (const uint8_t *)text + 1, 2 }, &byte, &size))
        return (character){ (char)byte, 3 };
    return (character){ *text, 1 };
}

/* `text` may be at a URL's colon. Proxies merge the slashes that follow, and JSON escapes them. The
 * host ends at one of `ends`, or at a slash that is spelled as those are. */
static secret credentials_at(const char *text, const char *ends)
{
    character each = character_at(text);
    if (each.value != ':')
        return (secret){ 0 };
    size_t slash_width = 0;
    for (text += each.width; (each = character_at(text)).value == '/' || each.value == '\\';
         text += each.width)
        slash_width = each.value == '/' ? each.width : slash_width;

    secret found = { 0 };
    for (const char *at = text; slash_width && !strchr(ends, *at); at += each.width) {
        each = character_at(at);
        if (each.value == '/' && each.width == slash_width)
            break;
        if (each.value == '@')
            found = (secret){ text, at };
    }
    return found;
}

/* Slashes may divide it anywhere, so all the rest of the path goes. */
static secret base64_url_at(const char *text)
{
    if (*text != '/' || strncmp(text + 1, HTTP_IN_BASE64, strlen(HTTP_IN_BASE64)) != 0)
        return (secret){ 0 };
    uint8_t url[MAX_BASE64];
    size_t size = 0;
    for (const char *at = text; *at && size < sizeof url; at++) {
        if (*at != '/')
            url[size++] = *at;
    }
    srv_base64url_decode((img_span){ url, size }, url, &size); /* as far as it goes */
    url[size] = '\0';
    return credentials_at(strchrnul((const char *)url, ':'), "/").start
               ? (secret){ text + 1, strchrnul(text, '?') }
               : (secret){ 0 };
}

/* The secret that `text` leads up to. */
static secret secret_at(const char *text, bool in_query)
{
    static const char key[] = "key=";
    if (strchr("?&", *text) && strncmp(text + 1, key, strlen(key)) == 0)
        return (secret){ text + 1 + strlen(key), strchrnul(text + 1, '&') };
    const secret credentials = credentials_at(text, in_query ? "/&" : "/?");
    return credentials.start || in_query ? credentials : base64_url_at(text);
}

void srv_redact(char *out, size_t capacity, const char *target)
{
    const char *const end = out + capacity - sizeof "...", *query = strchrnul(target, '?');
    secret next = { 0 };
    for (const char *in = target; *in && out < end;) {
        if (in == next.start) {
            out = stpcpy(out, "...");
            in = next.end;
            next = (secret){ 0 };
            continue;
        }
        if (!next.start)
            next = secret_at(in, in > query);
        const uint8_t byte = *in++;
        if (byte <= ' ' || byte >= 0x7F || byte == '"' || byte == '\\')
            out += sprintf(out, "%%%02X", byte);
        else
            *out++ = (char)byte;
    }
    *out = '\0';
}
