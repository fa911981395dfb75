/* What HTTP's headers say of caching: dates, validators and lifetimes. Pure functions. */
#ifndef SRV_CACHE_FRESHNESS_H
#define SRV_CACHE_FRESHNESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[40];
} srv_date;

/* "Sun, 06 Nov 1994 08:49:37 GMT", for seconds since 1970. */
srv_date srv_date_of(int64_t seconds);
bool srv_date_read(const char *text, int64_t *seconds);

/* A request's If-None-Match and If-Modified-Since, or a reply's ETag and Last-Modified. Either may
 * be NULL. */
typedef struct {
    const char *etag, *date;
} srv_validators;

bool srv_is_unmodified(srv_validators held, srv_validators current);

/* How long a shared cache may keep a reply. */
typedef struct {
    bool stated;
    bool forbidden; /* by no-store or private */
    int64_t seconds;
} srv_lifetime;

/* Each header may be NULL or empty. */
srv_lifetime srv_lifetime_of(const char *cache_control, const char *expires, const char *age,
                             int64_t now);

#endif
