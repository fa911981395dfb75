/* The HTTP server. It has its own threads, and hands images to the pipeline. */
#ifndef SRV_SERVER_H
#define SRV_SERVER_H

#include "imaging/options.h"
#include "imaging/pipeline.h"
#include "server/cache/cache.h"
#include "server/overlays.h"
#include "server/report/access_log.h"
#include "server/source/policy.h"

typedef struct srv_server srv_server;
typedef struct srv_api srv_api;

enum { SRV_DEFAULT_MAX_BODY = 128 << 20, SRV_DEFAULT_MAX_OUTPUTS = 64, SRV_DEFAULT_TIMEOUT = 60 };

/* Zero is the default for all but `engine` and `pipeline`. Pointers are borrowed until srv_stop. */
typedef struct {
    const char *listen; /* "HOST:PORT", "[IPV6]:PORT", ":PORT" for every address, or "PORT" */
    ce_engine *engine;
    img_pipeline *pipeline;
    const srv_api *dialect;
    const img_presets *presets;
    srv_overlays overlays;

    size_t memory;        /* the whole budget, for the metrics and to limit long recipes */
    size_t upload_memory; /* its part for all bodies; more wait */
    size_t max_body, max_outputs;
    unsigned queue;      /* requests that wait for memory or work */
    double timeout;      /* seconds for a whole request */
    double idle_seconds; /* between requests, after which a connection is closed */

    srv_sources sources;
    srv_cache_params cache;

    const char *token;
    const char *cors_origin; /* "*", or origins with commas between */
    bool no_web;

    ce_log_fn *log;
    void *log_user;
    int access_log; /* a file descriptor; 0: none */
    srv_log_format log_format;
} srv_params;

/* The part of a memory budget to give to `upload_memory`: a quarter, up to 1 GiB, or what the
 * largest body takes, up to a half. */
size_t srv_upload_memory(size_t memory, size_t max_body);

/* Listens at once. A `listen` that cannot be read is IMG_BAD_OPTION. The server's threads inherit
 * the caller's signal mask. Raises the process's soft limit on open files, if it is low. */
img_status srv_start(srv_server **out, const srv_params *, img_error *);

/* The bound HOST:PORT, with the port that the system chose if `listen` asked for 0. */
const char *srv_address(const srv_server *);

/* Call after the warm-up: /readyz answers 503 until then. */
void srv_set_ready(srv_server *);

/* Stops listening, finishes the requests already received, and frees the server. */
void srv_stop(srv_server **);

#endif
