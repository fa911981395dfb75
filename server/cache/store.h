/* Copies of replies, within a size; the least recently used go first. Thread-safe. */
#ifndef SRV_CACHE_STORE_H
#define SRV_CACHE_STORE_H

#include "server/http/reply.h"
#include "server/signature.h"

typedef struct srv_store srv_store;

typedef struct {
    size_t bytes, bytes_peak; /* with replies that were evicted but are still being sent */
    uint64_t entries, evictions;
} srv_store_stats;

srv_store *srv_store_create(size_t size); /* NULL when out of memory */
void srv_store_destroy(srv_store **);     /* once the replies that it gave are cleared */
srv_store_stats srv_store_get_stats(srv_store *);

/* Times are in seconds. A reply that would take over a quarter of the store is not kept. */
void srv_store_put(srv_store *, const srv_digest *key, const srv_reply *, double now,
                   double lifetime);
bool srv_store_get(srv_store *, const srv_digest *key, double now, srv_reply *out, double *age);

static inline size_t srv_key_hash(const srv_digest *key)
{
    size_t hash;
    memcpy(&hash, key->bytes, sizeof hash);
    return hash;
}

#endif
