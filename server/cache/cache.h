/* Shares replies among identical GET requests: with those in flight, and from a store with those
 * that come later. Thread-safe. */
#ifndef SRV_CACHE_H
#define SRV_CACHE_H

#include "server/cache/store.h"

typedef struct srv_cache srv_cache;
typedef struct srv_request srv_request;

/* All that a route need do, at the end of its `prepare`, so after every check of the request.
 * Requests are identical if their targets are, and the headers in `varies`: names with commas
 * between, or "". Name every header that the handler reads or forwards. Does nothing for a POST.
 *
 * Then `handle` may never be called. Any reply goes to the identical requests in flight. A 200 is
 * stored as its Cache-Control or Expires allows, and becomes a 304 for a client whose condition
 * meets its ETag or Last-Modified. server/cache/headers.h adds those. */
void srv_cache_opt_in(srv_request *, const char *varies);

/* The rest is for the server itself. */

enum { SRV_DEFAULT_CACHE_TTL = 3600 };

typedef struct {
    size_t size; /* of the store, which is off at 0 */
    double ttl;  /* the most seconds that it keeps a reply; 0: the default */
    bool no_coalescing;
} srv_cache_params;

typedef struct {
    uint64_t hits, misses, coalesced;
    unsigned following; /* requests that wait for an identical one */
    srv_store_stats store;
} srv_cache_stats;

/* A request's part in it. */
typedef struct {
    bool conditional, shared, leads;
    srv_digest key;
    srv_request *next;      /* among the leaders of its bucket, or its leader's followers */
    srv_request *followers; /* of a leader */
} srv_cache_claim;

srv_cache *srv_cache_create(const srv_cache_params *); /* NULL when out of memory */
void srv_cache_destroy(srv_cache **);                  /* once no request or reply is left */
srv_cache_stats srv_cache_get_stats(srv_cache *);

/* Before `handle`. True if the request now has a reply, or is suspended. */
bool srv_cache_consult(srv_request *);

/* When it has its reply, or ends without one. Its followers get that, or are handled again. */
void srv_cache_publish(srv_request *);

void srv_cache_revalidate(srv_request *); /* on the HTTP thread, just before its reply is sent */

#endif
