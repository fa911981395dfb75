/* The pipeline takes a file and a recipe, and calls back with the outputs. Decoding, kernels and
 * encoding of different images run at the same time. Every function is thread-safe. */
#ifndef IMG_PIPELINE_H
#define IMG_PIPELINE_H

#include "imaging/error.h"
#include "imaging/pipeline/budget.h"
#include "imaging/recipe.h"

typedef struct img_pipeline img_pipeline;

/* Where a JPEG's entropy coding is done. */
typedef enum { IMG_ROUTE_AUTO, IMG_ROUTE_DEVICE, IMG_ROUTE_HOST, IMG_ROUTE_LIBRARY } img_route;
enum { IMG_ROUTE_COUNT = IMG_ROUTE_LIBRARY + 1 };
const char *img_route_name(img_route);

enum { IMG_DEFAULT_MAX_PIXELS = 1 << 28, IMG_DEFAULT_MAX_FRAMES = 5000, IMG_DEFAULT_QUEUE = 1024 };

/* Zero is the default for all but `engine`. */
typedef struct {
    ce_engine *engine; /* borrowed */
    img_route jpeg_route;
    uint64_t max_pixels;  /* of the input and of each output */
    unsigned max_frames;  /* that are decoded; together they may have 4 times max_pixels */
    size_t memory;        /* for images in flight; a request waits for its share. 0: no limit */
    unsigned queue;       /* open requests */
    bool throughput_only; /* nobody waits on a quick request, so slow encodes may take every worker
                           */
    const char *font;     /* the path of the one for text; borrowed */

    /* The caller destroys each result in a bounded time, whatever other requests do, so they may
     * wait for its memory. If not, a request that only results keep out goes over the limit. */
    bool results_drain;

    /* For a pipeline whose start counts, and which is not warmed up. Requests are decoded
     * while the basic kernels load, and the others are built if they are needed. So it is requests
     * that fail if a build does. */
    bool quick_start;
    ce_log_fn *log;
    void *log_user;
} img_pipeline_params;

/* Builds the kernels. */
img_status img_pipeline_create(img_pipeline **out, const img_pipeline_params *, img_error *);
void img_pipeline_destroy(img_pipeline **); /* waits for open requests */

/* Runs every kernel on every device that is on, so that no request waits for a compiler. A device
 * that fails is switched off, unless it is the last. */
img_status img_pipeline_warm_up(img_pipeline *, img_error *);

/* How many requests to keep open, to be done soonest with `total` of them. */
unsigned img_pipeline_depth(const img_pipeline *, size_t total);

/* Its `memory`, for other work that must fit in the same amount. */
img_budget *img_pipeline_budget(img_pipeline *);

/* On the device route, "decode" and "encode" are only the host's packing and assembling, and the
 * rest is in "kernels". Waiting for memory or a worker is "queue"; for a device, "kernels". */
typedef enum { IMG_STAGE_QUEUE, IMG_STAGE_DECODE, IMG_STAGE_KERNELS, IMG_STAGE_ENCODE } img_stage;
enum { IMG_STAGE_COUNT = IMG_STAGE_ENCODE + 1 };
const char *img_stage_name(img_stage);

typedef struct {
    img_format format;
    img_size size;
    img_bytes file;    /* to keep it, take the pointer and leave NULL */
    img_layout layout; /* of that, if the format is IMG_PLANES */
} img_output;

typedef struct {
    img_error error; /* unless its status is IMG_OK, there are no outputs */
    double seconds[IMG_STAGE_COUNT];
    ce_mask devices; /* where its kernels ran */
    img_share share; /* of the memory, for its files. It may be taken with them */
    size_t count;
    img_output outputs[]; /* in the recipe's order */
} img_result;

/* A result may outlive its pipeline. A file that was taken from it counts until this call. */
void img_result_destroy(img_result **);

/* The caller's own, starting from zero. It may serve several requests, and stays cancelled. */
typedef ce_cancellation img_cancellation;

typedef struct {
    img_span file;            /* borrowed until `done` */
    const img_recipe *recipe; /* likewise */
    /* Runs once, on an engine thread, and owns the result. It may submit another request. */
    void (*done)(void *user, img_result *);
    void *user;
    const img_cancellation *cancellation; /* optional; borrowed until `done` */
} img_request;

/* Never blocks. If it fails, with IMG_BUSY for a full queue, `done` is not called. */
img_status img_submit(img_pipeline *, const img_request *, img_error *);

/* Before, during or after a request. Unless it was about to finish anyway, the request stops soon,
 * with IMG_CANCELLED. `done` still runs, and never inside this call. */
void img_cancel(img_pipeline *, img_cancellation *);

/* Submits and waits. The result is set only on success. */
img_status img_process(img_pipeline *, img_span file, const img_recipe *, img_result **out,
                       img_error *);

/* Totals since the pipeline was created, warm-up aside. */
typedef struct {
    uint64_t succeeded, failed, cancelled;
    uint64_t jpeg_decodes[IMG_ROUTE_COUNT]; /* by the route that gave the pixels */
    uint64_t jpeg_fallbacks;                /* files that a device handed back to the host */
    double seconds[IMG_STAGE_COUNT];
    unsigned open;
    size_t memory, memory_peak; /* reserved, and held by results */
} img_pipeline_stats;

img_pipeline_stats img_pipeline_get_stats(img_pipeline *);

#endif
