/* An HTTP server on loopback for sources to be fetched from, as good or as bad as a test needs. */
#ifndef TEST_ORIGIN_H
#define TEST_ORIGIN_H

#include "tests/support/support.h"

typedef struct origin origin;

/* Zero is the ordinary. The strings are copied, and the body is borrowed. */
typedef struct {
    const char *path;    /* exactly as it is sent, query and all. Any other is a 404 */
    unsigned status;     /* 0: 200, or 302 with a location */
    const char *headers; /* each ends in CR LF */
    const char *location;
    const char *etag; /* is sent, and gets a 304 when If-None-Match has it */
    img_span body;
    enum {
        ORIGIN_SIZED,
        ORIGIN_CHUNKED,
        ORIGIN_UNSIZED,  /* the body ends with the connection */
        ORIGIN_NOT_HTTP, /* the body alone, and then the connection closes */
    } framing;
    bool cut_short; /* the connection closes after half of the body */
    enum { ORIGIN_PROMPT, ORIGIN_HOLDS_HEAD, ORIGIN_HOLDS_HALF } pace; /* until origin_release */
} origin_page;

origin *origin_start(void);
/* With a certificate for 127.0.0.1 from a new CA, whose own is written to `ca_file`. */
origin *origin_start_tls(const char *ca_file);
void origin_stop(origin **);

void origin_serve(origin *, origin_page); /* in place of any page with that path */
void origin_release(origin *);            /* the pages that are being held now */

typedef struct {
    char text[2048];
} origin_text;

origin_text origin_url(const origin *, const char *path); /* "http://127.0.0.1:PORT" and `path` */
origin_text origin_last_request(origin *);                /* its line and headers */

typedef struct {
    unsigned connections, requests; /* so far */
    unsigned held;                  /* now; one whose client has left is no longer held */
} origin_stats;

origin_stats origin_get_stats(origin *);
void origin_await_held(origin *, unsigned count);

#endif
