/* Sources' URLs, and the allow-list. Pure functions. */
#ifndef SRV_SOURCE_URL_H
#define SRV_SOURCE_URL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef enum { SRV_LOCAL, SRV_HTTP, SRV_HTTPS, SRV_S3 } srv_scheme;

enum { SRV_MAX_URL = 8192, SRV_MAX_HOST = 272 };

/* Points into the text that it was read from. */
typedef struct {
    srv_scheme scheme;
    const char *user; /* "NAME[:PASSWORD]" */
    size_t user_size;
    char host[SRV_MAX_HOST]; /* with any port but the default; a bucket; "" for a local file */
    const char *path;        /* what follows the host and its "/", with the query */
    size_t path_size;
} srv_url;

/* Strict about the host, so that libcurl cannot find another one in what srv_url_write writes. */
bool srv_url_read(srv_url *, const char *text);

/* An HTTP URL, with what may not be sent as it is percent-encoded. `user` is an srv_url. */
void srv_url_write(FILE *, void *user);

/* Percent-encodes all but letters, digits, "-._~" and what is in `kept`. */
void srv_write_escaped(FILE *, const char *bytes, size_t size, const char *kept);

/* Whether its path has a ".." in any spelling that whoever serves it may honour. */
bool srv_url_climbs(const srv_url *);

/* `allowed` is as in srv_source_policy. */
bool srv_url_is_allowed(const srv_url *, const char *allowed);

/* Whether what was meant for `from` alone may go to `to`: the same origin, or its HTTPS side. */
bool srv_url_may_confide(const srv_url *from, const srv_url *to);

#endif
