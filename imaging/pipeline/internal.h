/* A request is a chain of engine jobs:
 *
 *     plan ──> admit ──> decode, or only pack ──> render ──> encode, or only assemble ──> finish
 *    (worker)  (memory)        (worker)          (devices)     (a worker for each output)
 *
 * From `admit` on, the chain is one *attempt*. If a device or our own decoder declines the file,
 * the attempt gives everything back, and another starts on a more general route. */
#ifndef IMG_PIPELINE_INTERNAL_H
#define IMG_PIPELINE_INTERNAL_H

#include <semaphore.h>
#include <stdatomic.h>

#include "imaging/jpeg/device/decode.h"
#include "imaging/pipeline.h"
#include "imaging/pipeline/budget.h"
#include "imaging/plan.h"

struct img_pipeline {
    img_pipeline_params params; /* with the defaults filled in */
    ce_program *jpeg_decode, *jpeg_encode;
    ce_mask coders; /* the devices that have the JPEG programs; 0 here means none */
    /* Each is built under the lock, when it is first needed. */
    ce_program *_Atomic render, *_Atomic palette;
    pthread_mutex_t build_lock;
    struct {
        pthread_t thread;
        bool started;
        sem_t finished; /* each waiter posts it again */
        ce_program *program;
        img_error error;
    } basic; /* stands in for `render` after a quick start */
    img_icc_cache *profiles;
    img_budget *budget;
    img_budget slow_work;  /* counts workers */
    atomic_size_t pooled;  /* the part of the budget that is in the engine's buffers */
    atomic_size_t charged; /* the rest, as the engine last heard it */

    pthread_mutex_t lock;
    pthread_cond_t idle;
    img_pipeline_stats stats;
};

typedef struct img_flight img_flight;

/* The passes that one banded job runs. The first section reads the attempt's input buffer. Each
 * writes to its output buffer, right after what the one before it wrote there. */
typedef struct {
    img_chain chain;
    size_t source, target; /* offsets */
} img_section;

/* One output of a request, and the `user` of its jobs. */
typedef struct {
    img_flight *flight;
    const img_output_plan *plan;
    size_t offset, bytes; /* in the attempt's output buffer */
    img_section section;  /* that is being rendered */
    bool coded;           /* the device encodes it, so those bytes are a scan and not planes */
    size_t coded_bytes;   /* what an earlier attempt found the scan to need */
    size_t encoder_bytes; /* what its encoder may allocate */
    img_claim turn;       /* for slow work */
    img_error error;
} img_slot;

typedef struct {
    img_route route; /* IMG_ROUTE_AUTO for other formats than JPEG */
    /* Whole: one job makes every output, on one of the coders, in a batch with other requests.
     * Otherwise each section is a job, which may be split over devices or tiled to fit them. */
    bool whole;
    unsigned device; /* where it will probably run */
    size_t input_bytes, output_bytes;
    size_t host_bytes; /* those two, and all that its host jobs allocate */
    size_t decoder_bytes;
    size_t pooled; /* its part of the pipeline's */
    img_jpeg_packed packed;
    ce_buffer *input;  /* the plan's tables, then the packed file or the decoded planes */
    ce_buffer *output; /* the device decoder's verdict, then the slots */

    /* Of an animation: see animation.h. */
    size_t batch;      /* frames */
    size_t file_bytes; /* the part of `host_bytes` for its outputs */
    ce_program *palette_program;
} img_attempt;

/* A flight that is one of several for a request: see resolver.c. */
typedef struct {
    bool resumed;      /* one before it waited its turn for memory, so this goes ahead */
    bool keeps;        /* its result stays until the request ends */
    size_t held_bytes; /* what those before it kept */
} img_leg;

/* A request in flight. One job at a time owns it, except that each slot has its own at the end. */
struct img_flight {
    img_pipeline *pipeline;
    img_request request;
    ce_mask warming;    /* the device, if this request is only to warm it up */
    const img_leg *leg; /* or NULL */
    img_result *result;
    double stage_start;

    img_probe probe;
    const img_icc *icc;
    img_plan *plan;

    img_claim claim;
    bool has_queued; /* for memory */
    img_attempt attempt;
    bool device_declined, host_declined;
    size_t projected_file_bytes; /* of an animation, by an attempt that they outgrew */

    atomic_size_t rendering, unfinished; /* slots */
    img_slot slots[];
};

static inline bool img_slot_reads_input(const img_slot *slot)
{
    return slot->section.chain.passes == slot->plan->chain.passes;
}

static inline img_layout img_slot_source(const img_slot *slot)
{
    return img_slot_reads_input(slot) ? slot->flight->plan->source
                                      : img_shape_layout(slot->section.chain.passes->in);
}

/* pipeline.c */
img_status img_pipeline_run(img_pipeline *, img_span file, const img_recipe *, ce_mask warming,
                            img_result **out, img_error *);
void img_pipeline_retire(img_pipeline *, const img_flight *); /* closes its request, if no leg */
void img_pipeline_close(img_pipeline *, const img_result *);  /* NULL: it does not count */
void img_pipeline_charge_engine(img_pipeline *); /* with what is not in the engine's buffers */
img_status img_pipeline_await_kernels(img_pipeline *, const img_plan *, img_error *);
img_status img_pipeline_get_palette_program(img_pipeline *, ce_program **out, img_error *);

/* shed.c: for a worker whose job has just freed up to that much. */
void img_pipeline_shed(const img_pipeline *, size_t freed);

/* flight.c */
img_status img_flight_start(img_pipeline *, const img_request *, ce_mask warming, const img_leg *,
                            img_error *);
void img_flight_finish(img_flight *); /* frees it, and calls the request's `done` */

/* Charges the time since the last such call to a stage. */
void img_flight_end_stage(img_flight *, img_stage);

/* A job that cannot even be submitted ends as if it had failed. */
void img_flight_continue(const img_flight *, const ce_job_params *);

/* Fills the error from the cause, unless a host job left its own, fuller one. */
bool img_job_failed(img_error *, const ce_error *cause);

/* slot.c */
void img_slot_render(img_slot *); /* and then encodes */
void img_slot_encode(img_slot *);
uint8_t *img_slot_data(const img_slot *);

/* Slow encodes and huge pictures take turns on some of the workers, so that others keep moving. */
void img_slot_take_turn(img_slot *, bool slow, void (*granted)(void *user), void *user);
void img_slot_end_turn(const img_slot *);

/* resolver.c: decodes overlays and measures pictures, for the recipes that need it. */
bool img_recipe_needs_resolver(const img_recipe *);
img_status img_resolver_start(img_pipeline *, const img_request *, img_error *);

/* attempt.c: chooses the route, shape and device of the flight's next attempt, and sizes it. */
img_status img_attempt_choose(img_flight *, img_error *);

size_t img_attempt_probe_bytes(const img_flight *); /* that its metadata and profile hold */
size_t img_attempt_scratch_bytes(const img_flight *, const img_chain *); /* on the host */

bool img_slot_next_section(img_slot *); /* false after the last */

/* jobs.c */
bool img_attempt_decodes_slowly(const img_flight *);
bool img_attempt_encodes_slowly(const img_slot *);
bool img_device_encodes(const img_output_plan *); /* in a whole attempt */

/* The caller adds the callbacks. */
ce_job_params img_attempt_decode_job(const img_flight *, img_route);
ce_job_params img_attempt_whole_job(const img_flight *, img_route);
ce_job_params img_attempt_section_job(const img_slot *);

/* record.c: the `record` of every render job. Each item's `user` is its first slot. */
void img_attempt_record(ce_band *, const ce_item *items, size_t count);

#endif
