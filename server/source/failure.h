/* How a fetch ends. */
#ifndef SRV_SOURCE_FAILURE_H
#define SRV_SOURCE_FAILURE_H

#include <stdint.h>

typedef enum {
    SRV_SOURCE_OK,
    SRV_SOURCE_BAD_URL,         /* not a URL, or its scheme is unknown or off */
    SRV_SOURCE_NOT_ALLOWED,     /* by the allow-list, or a path with ".." */
    SRV_SOURCE_ADDRESS_REFUSED, /* for its class */
    SRV_SOURCE_UNREACHABLE,
    SRV_SOURCE_TOO_MANY_REDIRECTS,
    SRV_SOURCE_BAD_STATUS, /* the origin's, 404 included, which is in `status` */
    SRV_SOURCE_TIMED_OUT,
    SRV_SOURCE_TOO_LARGE,
    SRV_SOURCE_CUT_SHORT,
    SRV_SOURCE_NOT_FOUND, /* no such regular file beneath the root */
    SRV_SOURCE_BUSY,      /* no memory, or no room in the queue */
} srv_source_failure;

enum { SRV_SOURCE_RESULTS = SRV_SOURCE_BUSY + 1 };

const char *srv_source_code(srv_source_failure); /* a stable name, for programs */

typedef struct {
    _Atomic uint64_t results[SRV_SOURCE_RESULTS], bytes;
} srv_source_tally;

#endif
