/* One request, as its route sees it. server/exchange.c takes it from its headers to its reply. */
#ifndef SRV_REQUEST_H
#define SRV_REQUEST_H

#include <stdatomic.h>

#include "engine/matrix.h"
#include "server/cache/cache.h"
#include "server/http/linger.h"
#include "server/http/problem.h"
#include "server/http/spool.h"
#include "server/http/watch.h"
#include "server/report/access_log.h"
#include "server/report/tally.h"
#include "server/server.h"
#include "server/source/failure.h"
#include "server/source/keyring.h"

typedef struct srv_fetcher srv_fetcher;
typedef struct srv_transfer srv_transfer;

/* What all requests share. */
typedef struct {
    srv_params params; /* with the defaults filled in */
    srv_intake *intake;
    srv_watch *watch;
    srv_linger *linger;
    srv_tally *tally;
    srv_fetcher *fetcher;
    srv_source_tally fetched;
    srv_keyring *keyring; /* or NULL */
    srv_cache *cache;
    srv_access_log *access_log; /* or NULL */
    ce_matmul *matmul;
    atomic_bool ready;
    _Atomic uint64_t next_id;
    atomic_size_t long_recipe_bytes;
} srv_service;

typedef struct srv_request srv_request;

/* Its functions run on an HTTP thread, so they must be quick. */
typedef struct {
    const char *method, *path, *summary; /* the path names it in the metrics */
    /* Only for a route that does work, which a full queue or draining turns away. It sees the
     * headers before any body, and may refuse by replying. */
    void (*prepare)(srv_request *);
    /* Sets the reply, or calls srv_request_suspend. A POST's `body` is there by then. */
    void (*handle)(srv_request *);
    bool needs_no_token;
    bool signable; /* where there are signing keys, it guards itself */
} srv_route;

/* A set of routes, and its way of refusing. A dialect has one as its first member. */
struct srv_api {
    /* `path` is percent-decoded. If there is no route, it sets the reply and returns NULL. */
    const srv_route *(*find)(srv_request *, const char *path);
    /* Runs on any thread. */
    srv_reply (*explain)(const srv_api *, const srv_problem *);
    /* Optional. Adds what all its replies have, on the HTTP thread. Of the request it may read only
     * the headers and the first group of fields. */
    void (*decorate)(const srv_request *, srv_reply *);
    /* Optional. Sees each reply that follows a whole request, on the HTTP thread. It may replace
     * the reply, or take it and suspend the request, and then sees the next. */
    void (*amend)(srv_request *);
    bool guards_itself; /* by a key or signatures, so the token does not apply */
};

struct srv_request {
    /* These never change once there is a route. */
    srv_service *service;
    const srv_api *api;
    const srv_route *route;
    const char *target; /* the path and query, exactly as they were sent */
    char method[16], id[SRV_MAX_ID + 1];

    /* Only for the HTTP thread: it may be gone before a suspended request is resumed. */
    struct MHD_Connection *connection;

    /* For the handlers, and freed with the request. */
    srv_reply reply;
    srv_spool upload;
    img_span body;
    img_options *options;
    img_recipe recipe;
    img_span file;
    bool zip, negotiated; /* negotiated: the reply depends on Accept */
    void *state;          /* the route's own */
    void (*free_state)(void *);

    /* Set, from the HTTP thread, when the client has left or is out of time. */
    atomic_bool abandoned;
    img_cancellation cancellation;

    /* The exchange's and this file's own. */
    atomic_uint references;
    srv_suspension suspension;
    srv_transfer *sources;
    srv_cache_claim claim;
    size_t long_recipe_bytes;
    bool speaks_http_1_1, suspended;
};

/* Only for the HTTP thread, before the request is suspended. NULL if it has none. */
const char *srv_request_header(const srv_request *, const char *name);

/* Each replaces the reply with the API's refusal. The server's own faults are logged. */
void srv_request_refuse(srv_request *, srv_problem);
void srv_request_fail(srv_request *, const img_error *);
void srv_request_fail_no_memory(srv_request *);

/* Call once `recipe` is made. A few bytes of a query can ask for a long one, which takes memory
 * while it waits, so those have a limit together. Over it, this is IMG_BUSY. */
img_status srv_request_admit_recipe(srv_request *, img_error *);

/* If this returns true, some thread must set the reply and resume, once; the request is not its
 * to touch after that. Otherwise the reply has been set. A request that is resumed with no reply
 * is handled again. If the client leaves or runs out of time meanwhile, the work is cancelled and
 * its reply is dropped. */
bool srv_request_suspend(srv_request *);
void srv_request_resume(srv_request *);

/* For the exchange. The request starts a block from malloc, which the last release frees. */
void srv_request_abandon(srv_request *);
void srv_request_release(srv_request *);

#endif
