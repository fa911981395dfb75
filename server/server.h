/* The HTTP server. It has its own threads, and hands images to the pipeline. */
#ifndef SRV_SERVER_H
#define SRV_SERVER_H

#include "imaging/options.h"
#include "imaging/pipeline.h"
#include "server/overlays.h"

typedef struct srv_server srv_server;

enum { SRV_DEFAULT_MAX_BODY = 128 << 20, SRV_DEFAULT_MAX_OUTPUTS = 64 };

/* Zero is the default for all but `engine` and `pipeline`, which are borrowed until srv_stop. */
typedef struct {
    const char *listen; /* "HOST:PORT", "[IPV6]:PORT", ":PORT" for every address, or "PORT" */
    ce_engine *engine;
    img_pipeline *pipeline;
    size_t max_body, max_outputs;
    const img_presets *presets; /* borrowed too, as are the overlays */
    srv_overlays overlays;
    ce_log_fn *log;
    void *log_user;
    size_t upload_memory;  /* for all bodies; more wait. By default 1 GiB, or twice max_body */
    unsigned idle_seconds; /* after which a silent connection is closed */
} srv_params;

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
