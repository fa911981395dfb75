#include "server/cache/cache.h"

#include <openssl/evp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "imaging/options/values.h"
#include "server/cache/headers.h"
#include "server/request.h"

enum { BUCKETS = 1024 };

struct srv_cache {
    srv_cache_params params;
    EVP_MD *sha256;
    srv_store *store; /* or NULL */
    pthread_mutex_t lock;
    srv_cache_stats stats;
    srv_request *leaders[BUCKETS];
};

srv_cache *srv_cache_create(const srv_cache_params *params)
{
    srv_cache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (srv_cache){ *params, EVP_MD_fetch(NULL, "SHA256", NULL),
                          .lock = PTHREAD_MUTEX_INITIALIZER };
    if (cache->params.ttl <= 0)
        cache->params.ttl = SRV_DEFAULT_CACHE_TTL;
    if (!cache->sha256 || (params->size && !(cache->store = srv_store_create(params->size))))
        srv_cache_destroy(&cache);
    return cache;
}

void srv_cache_destroy(srv_cache **cache)
{
    if (!*cache)
        return;
    srv_store_destroy(&(*cache)->store);
    EVP_MD_free((*cache)->sha256);
    pthread_mutex_destroy(&(*cache)->lock);
    free(*cache);
    *cache = NULL;
}

srv_cache_stats srv_cache_get_stats(srv_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    srv_cache_stats stats = cache->stats;
    pthread_mutex_unlock(&cache->lock);
    if (cache->store)
        stats.store = srv_store_get_stats(cache->store);
    return stats;
}

/* With its NUL, so that no text can pass for two. No header is a line break, so that means none. */
static bool add_to_key(EVP_MD_CTX *context, const char *text)
{
    text = text ? text : "\n";
    return EVP_DigestUpdate(context, text, strlen(text) + 1);
}

static bool make_key(srv_request *request, const char *varies)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestInit(context, request->service->cache->sha256) &&
              add_to_key(context, request->target);
    for (img_text rest = img_text_of(varies); ok && rest.size;) {
        const img_text item = img_list_take(&rest);
        char name[128];
        ok = snprintf(name, sizeof name, "%.*s", (int)item.size, item.data) < (int)sizeof name &&
             add_to_key(context, name) && add_to_key(context, srv_request_header(request, name));
    }
    ok = ok && EVP_DigestFinal(context, request->claim.key.bytes, NULL);
    EVP_MD_CTX_free(context);
    return ok;
}

void srv_cache_opt_in(srv_request *request, const char *varies)
{
    const srv_cache *cache = request->service->cache;
    const bool shares = cache->store || !cache->params.no_coalescing;
    const bool reads = strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
    request->claim.conditional = reads;
    request->claim.shared = reads && shares && make_key(request, varies);
}

/* The link to the leader with that key, or to NULL. Needs the lock. */
static srv_request **place_of_leader(srv_cache *cache, const srv_digest *key)
{
    srv_request **place = &cache->leaders[srv_key_hash(key) % BUCKETS];
    while (*place && memcmp(&(*place)->claim.key, key, sizeof *key) != 0)
        place = &(*place)->claim.next;
    return place;
}

/* Needs the lock, so that the leader cannot finish between the look and the joining. */
static bool follow_or_lead(srv_cache *cache, srv_request *request)
{
    srv_cache_claim *claim = &request->claim;
    srv_request **place = place_of_leader(cache, &claim->key), *leader = *place;
    if (!leader) {
        claim->leads = true;
        claim->next = NULL;
        cache->stats.misses++;
        if (!cache->params.no_coalescing)
            *place = request;
    } else if (srv_request_suspend(request)) {
        claim->next = leader->claim.followers;
        leader->claim.followers = request;
        cache->stats.following++;
    }
    return leader;
}

bool srv_cache_consult(srv_request *request)
{
    srv_cache *cache = request->service->cache;
    if (!request->claim.shared || request->claim.leads)
        return false;
    double age;
    pthread_mutex_lock(&cache->lock);
    const bool hit = cache->store && srv_store_get(cache->store, &request->claim.key, ce_now(),
                                                   &request->reply, &age);
    cache->stats.hits += hit;
    const bool taken = hit || follow_or_lead(cache, request);
    pthread_mutex_unlock(&cache->lock);
    if (hit) {
        srv_reply_remove_header(&request->reply, "Server-Timing");
        srv_reply_add_number(&request->reply, MHD_HTTP_HEADER_AGE, (uint64_t)age);
        srv_reply_add_header(&request->reply, "Cache-Status", "imgcl; hit");
    }
    return taken;
}

static void keep(srv_cache *cache, const srv_digest *key, const srv_reply *reply)
{
    const srv_lifetime lifetime =
        srv_lifetime_of(srv_reply_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL),
                        srv_reply_header(reply, MHD_HTTP_HEADER_EXPIRES), NULL, time(NULL));
    const double ttl = cache->params.ttl;
    const double seconds = lifetime.stated ? IMG_MIN((double)lifetime.seconds, ttl) : ttl;
    if (seconds > 0)
        srv_store_put(cache->store, key, reply, ce_now(), seconds);
}

/* Stored first, so that no request finds neither the leader nor its reply. */
void srv_cache_publish(srv_request *request)
{
    srv_cache_claim *claim = &request->claim;
    srv_cache *cache = request->service->cache;
    const srv_reply *reply = &request->reply;
    if (!claim->leads)
        return;
    claim->leads = false;
    /* An abandoned request's failure may be only its own. */
    const bool good = reply->status == MHD_HTTP_OK;
    const bool shared = reply->status && !reply->broken && (good || !request->abandoned);
    if (shared && good && cache->store)
        keep(cache, &claim->key, reply);
    if (cache->params.no_coalescing)
        return;

    pthread_mutex_lock(&cache->lock);
    *place_of_leader(cache, &claim->key) = claim->next;
    for (const srv_request *each = claim->followers; each; each = each->claim.next) {
        cache->stats.following--;
        cache->stats.coalesced += shared;
    }
    pthread_mutex_unlock(&cache->lock);
    while (claim->followers) {
        srv_request *follower = claim->followers;
        claim->followers = follower->claim.next;
        if (shared) {
            follower->reply = srv_reply_share(reply);
            srv_reply_add_header(&follower->reply, "Cache-Status", "imgcl; fwd=miss; collapsed");
        }
        srv_request_resume(follower);
    }
}

void srv_cache_revalidate(srv_request *request)
{
    if (request->claim.conditional)
        srv_reply_revalidate(
            &request->reply,
            (srv_validators){ srv_request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH),
                              srv_request_header(request, MHD_HTTP_HEADER_IF_MODIFIED_SINCE) });
}
