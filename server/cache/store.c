#include "server/cache/store.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BYTES_A_BUCKET = 8 << 10,
    BOOKKEEPING = 160, /* an entry's bucket, its srv_body and malloc's headers */
};

/* Its reply's body owns it, so it outlives its eviction for as long as it is being sent. */
typedef struct entry {
    srv_store *store;
    srv_digest key;
    srv_reply reply;
    double stored, expires;
    size_t cost;
    struct entry *next_in_bucket, *older, *newer;
    uint8_t bytes[];
} entry;

struct srv_store {
    size_t size, bucket_count;
    atomic_size_t bytes; /* rises only under the lock */
    pthread_mutex_t lock;
    srv_store_stats stats;
    entry *oldest, *newest;
    entry *buckets[];
};

srv_store *srv_store_create(size_t size)
{
    const size_t bucket_count = size / BYTES_A_BUCKET + 1;
    srv_store *store = calloc(1, sizeof *store + bucket_count * sizeof(entry *));
    if (store)
        *store = (srv_store){ size, bucket_count, .lock = PTHREAD_MUTEX_INITIALIZER };
    return store;
}

/* The helpers from here to `make_room` need the lock. */
static entry **place_of(srv_store *store, const srv_digest *key)
{
    entry **place = &store->buckets[srv_key_hash(key) % store->bucket_count];
    while (*place && memcmp(&(*place)->key, key, sizeof *key) != 0)
        place = &(*place)->next_in_bucket;
    return place;
}

static void leave_order(srv_store *store, const entry *item)
{
    *(item->older ? &item->older->newer : &store->oldest) = item->newer;
    *(item->newer ? &item->newer->older : &store->newest) = item->older;
}

static void become_newest(srv_store *store, entry *item)
{
    item->older = store->newest;
    item->newer = NULL;
    *(item->older ? &item->older->newer : &store->oldest) = item;
    store->newest = item;
}

static void drop(srv_store *store, entry *item)
{
    *place_of(store, &item->key) = item->next_in_bucket;
    leave_order(store, item);
    store->stats.entries--;
    srv_reply reply = item->reply;
    srv_reply_clear(&reply);
}

static bool make_room(srv_store *store, size_t cost)
{
    while (store->oldest && store->bytes + cost > store->size) {
        drop(store, store->oldest);
        store->stats.evictions++;
    }
    if (store->bytes + cost > store->size)
        return false;
    const size_t bytes = atomic_fetch_add(&store->bytes, cost) + cost;
    store->stats.bytes_peak = IMG_MAX(store->stats.bytes_peak, bytes);
    return true;
}

void srv_store_destroy(srv_store **store)
{
    if (!*store)
        return;
    while ((*store)->oldest)
        drop(*store, (*store)->oldest);
    pthread_mutex_destroy(&(*store)->lock);
    free(*store);
    *store = NULL;
}

srv_store_stats srv_store_get_stats(srv_store *store)
{
    pthread_mutex_lock(&store->lock);
    srv_store_stats stats = store->stats;
    stats.bytes = store->bytes;
    pthread_mutex_unlock(&store->lock);
    return stats;
}

static void free_entry(void *owner)
{
    entry *item = owner;
    item->store->bytes -= item->cost;
    free(item);
}

/* Gives the cost back if it fails. */
static entry *copy_of(srv_store *store, const srv_reply *reply, size_t cost)
{
    const srv_body *body = reply->body;
    entry *item = malloc(sizeof *item + body->size);
    if (!item) {
        store->bytes -= cost;
        return NULL;
    }
    *item = (entry){ store, .cost = cost };
    for (size_t i = 0, at = 0; i < body->count; at += body->pieces[i++].iov_len) {
        if (body->pieces[i].iov_len)
            memcpy(item->bytes + at, body->pieces[i].iov_base, body->pieces[i].iov_len);
    }
    srv_reply copy = srv_reply_bytes("", (img_span){ item->bytes, body->size }, free_entry, item);
    free(copy.headers);
    copy.headers = copy.broken ? NULL : malloc(reply->headers_size);
    if (!copy.headers) {
        srv_reply_clear(&copy);
        return NULL;
    }
    memcpy(copy.headers, reply->headers, reply->headers_size);
    copy.headers_size = reply->headers_size;
    item->reply = copy;
    return item;
}

/* The room is taken before the copy is made, and the copy is made outside the lock. */
void srv_store_put(srv_store *store, const srv_digest *key, const srv_reply *reply, double now,
                   double lifetime)
{
    if (!reply->body)
        return;
    const size_t cost = sizeof(entry) + reply->body->size + reply->headers_size + BOOKKEEPING;
    pthread_mutex_lock(&store->lock);
    const bool fits = cost <= store->size / 4 && make_room(store, cost);
    pthread_mutex_unlock(&store->lock);
    entry *item = fits ? copy_of(store, reply, cost) : NULL;
    if (!item)
        return;
    item->key = *key;
    item->stored = now;
    item->expires = now + lifetime;

    pthread_mutex_lock(&store->lock);
    entry **place = place_of(store, key);
    if (*place)
        drop(store, *place);
    item->next_in_bucket = *place;
    *place = item;
    become_newest(store, item);
    store->stats.entries++;
    pthread_mutex_unlock(&store->lock);
}

bool srv_store_get(srv_store *store, const srv_digest *key, double now, srv_reply *out, double *age)
{
    pthread_mutex_lock(&store->lock);
    entry *item = *place_of(store, key);
    const bool fresh = item && now < item->expires;
    if (fresh) {
        leave_order(store, item);
        become_newest(store, item);
        *out = srv_reply_share(&item->reply);
        *age = IMG_MAX(now - item->stored, 0);
    } else if (item) {
        drop(store, item);
    }
    pthread_mutex_unlock(&store->lock);
    return fresh;
}
