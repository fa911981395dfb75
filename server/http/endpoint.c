#include "server/http/endpoint.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool split(const char *text, srv_endpoint *out)
{
    const char *colon = strrchr(text, ':');
    *out = (srv_endpoint){ "127.0.0.1", colon ? colon + 1 : text };
    const size_t digits = strspn(out->port, "0123456789");
    if (!digits || out->port[digits] || strtoul(out->port, NULL, 10) > UINT16_MAX)
        return false;
    if (!colon)
        return true;

    const bool bracketed = colon - text > 2 && text[0] == '[' && colon[-1] == ']';
    const char *host = text + bracketed;
    const size_t size = colon - bracketed - host;
    if (size >= sizeof out->host || (!bracketed && memchr(host, ':', size)))
        return false;
    *(char *)mempcpy(out->host, host, size) = '\0';
    return true;
}

img_status srv_endpoint_read(const char *text, srv_endpoint *out, img_error *error)
{
    if (split(text, out))
        return IMG_OK;
    return img_fail(error, IMG_BAD_OPTION,
                    "listen cannot be \"%.100s\"; it takes HOST:PORT, [IPV6]:PORT, :PORT or "
                    "PORT, with a port up to 65535",
                    text);
}
