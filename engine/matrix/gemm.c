/* Checks a product, and submits it as a chain of jobs: a gate if need be, and its slices. */
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/error.h"
#include "engine/matrix/record.h"
#include "engine/system.h"

enum {
    ELEMENT_COST = 16, /* moving an element, in multiply-adds */
    GROUPS_A_UNIT = 2, /* of multiply_tiles, by their registers */
};

typedef struct chain chain;

typedef struct {
    chain *owner;
    size_t index;
} slice;

struct chain {
    ce_product product;
    ce_matmul *matmul;
    atomic_size_t references; /* the submitter's, and one for each job */
    pthread_mutex_t lock;     /* held while the jobs are submitted */
    bool abandoned;
    slice gate, slices[];
};

static ce_status check_matrix(const ce_gemm_params *params, const ce_matrix *matrix, char name,
                              size_t rows, size_t columns, size_t *end, ce_error *error)
{
    const size_t element = ce_real_size(params->type);
    const size_t count = matrix->broadcast ? 1 : CE_MAX(params->batch, 1);
    if (!matrix->buffer)
        return CE_FAIL(error, CE_INVALID, "matrix %c has no buffer", name);
    if (matrix->offset % element)
        return CE_FAIL(error, CE_INVALID, "matrix %c's offset of %zu is not a multiple of %zu",
                       name, matrix->offset, element);
    if (__builtin_mul_overflow(rows, columns, end) || __builtin_mul_overflow(*end, count, end) ||
        __builtin_mul_overflow(*end, element, end) ||
        __builtin_add_overflow(*end, matrix->offset, end) || *end > SIZE_MAX / 4)
        return CE_FAIL(error, CE_INVALID, "matrix %c has an impossible size: %zu of %zu x %zu",
                       name, count, rows, columns);
    return CE_OK;
}

static bool overlap(const ce_matrix *a, size_t a_end, const ce_matrix *b, size_t b_end)
{
    return a->buffer == b->buffer && CE_MAX(a->offset, b->offset) < CE_MIN(a_end, b_end);
}

static ce_status check(const ce_gemm_params *params, ce_error *error)
{
    size_t a_end, b_end, c_end;
    if (params->type != CE_FLOAT && params->type != CE_DOUBLE)
        return CE_FAIL(error, CE_INVALID, "a product's type is CE_FLOAT or CE_DOUBLE");
    if (params->c.broadcast)
        return CE_FAIL(error, CE_INVALID, "matrix c cannot be broadcast");
    if (params->after_count && !params->after)
        return CE_FAIL(error, CE_INVALID, "a product has an `after_count` but no `after`");
    if (check_matrix(params, &params->a, 'a', params->m, params->k, &a_end, error) ||
        check_matrix(params, &params->b, 'b', params->k, params->n, &b_end, error) ||
        check_matrix(params, &params->c, 'c', params->m, params->n, &c_end, error))
        return CE_INVALID;
    if (overlap(&params->a, a_end, &params->c, c_end) ||
        overlap(&params->b, b_end, &params->c, c_end))
        return CE_FAIL(error, CE_INVALID, "matrix c overlaps an operand");
    return CE_OK;
}

/* Narrows the devices to those that can take part, and finds their limits. */
static ce_status choose_devices(const ce_matmul *matmul, ce_gemm_params *params,
                                ce_gemm_limits *limits, ce_error *error)
{
    const ce_matrix_programs *programs = &matmul->programs[params->type];
    const ce_mask able = programs->gpu_devices | programs->cpu_devices;
    params->devices = params->devices ? params->devices & able : able;
    if (!params->devices && params->type == CE_DOUBLE)
        return CE_FAIL(error, CE_NO_DEVICE,
                       "none of the chosen devices has double precision; use float, or add one");
    if (!params->devices)
        return CE_FAIL(error, CE_NO_DEVICE, "the product names none of the engine's devices");
    *limits = (ce_gemm_limits){ .memory = SIZE_MAX };
    for (unsigned i = 0; i < ce_device_count(matmul->engine); i++) {
        const ce_device_info *device = ce_device(matmul->engine, i);
        if (params->devices & CE_ON(i))
            limits->memory = CE_MIN(limits->memory, device->band_memory);
        if (params->devices == CE_ON(i) && programs->gpu_devices & CE_ON(i))
            limits->wave = GROUPS_A_UNIT * device->units;
    }
    return CE_OK;
}

static void release(chain *jobs)
{
    if (--jobs->references)
        return;
    pthread_mutex_destroy(&jobs->lock);
    free(jobs);
}

static void record(ce_band *band, const ce_item *items, size_t count)
{
    const slice *part = items->user;
    (void)count;
    ce_product_record(band, &part->owner->product, part->index, items->begin, items->end);
}

static void finish_link(void *user, const ce_error *error)
{
    (void)error;
    release(((slice *)user)->owner);
}

static void finish_last(void *user, const ce_error *error)
{
    chain *jobs = ((slice *)user)->owner;
    const ce_gemm_params params = jobs->product.params;
    release(jobs);
    if (params.done)
        params.done(params.user, error);
}

/* No slice may touch the buffers unless all were submitted, since the caller then has them back. */
static ce_status pass_gate(void *user)
{
    chain *jobs = ((slice *)user)->owner;
    pthread_mutex_lock(&jobs->lock);
    const bool abandoned = jobs->abandoned;
    pthread_mutex_unlock(&jobs->lock);
    return abandoned ? CE_CANCELLED : CE_OK;
}

static ce_job_params job_for(chain *jobs, size_t index)
{
    static const char *const kinds[][2] = {
        [CE_FLOAT] = { "float product", "small float products" },
        [CE_DOUBLE] = { "double product", "small double products" },
    };
    const ce_gemm_params *params = &jobs->product.params;
    const ce_gemm_plan *plan = &jobs->product.plan;
    const double m = (double)plan->whole.m, n = (double)plan->whole.n;
    const double k = (double)CE_MIN(plan->tile.k, plan->whole.k - index * plan->tile.k);
    jobs->slices[index] = (slice){ jobs, index };
    return (ce_job_params){
        .kind = kinds[params->type][ce_extent_is_small(plan->whole)],
        .rows = plan->rows,
        .grain = plan->grain,
        .cost = (double)plan->batch * (m * n * k + ELEMENT_COST * (m * k + k * n + m * n)),
        .bytes = plan->bytes,
        .record = record,
        .done = index + 1 == plan->slices ? finish_last : finish_link,
        .user = &jobs->slices[index],
        .devices = params->devices,
        .follows = params->follows,
        .cancellation = params->cancellation,
    };
}

static ce_status submit_link(ce_job **out, chain *jobs, ce_job_params job, ce_job *const *after,
                             size_t after_count, ce_error *error)
{
    job.after = after;
    job.after_count = after_count;
    jobs->references++;
    const ce_status status = ce_submit(out, jobs->matmul->engine, &job, error);
    if (status)
        jobs->references--;
    return status;
}

static ce_status submit_chain(ce_job **out, chain *jobs, ce_job *const *after, size_t after_count,
                              ce_error *error)
{
    const size_t slices = jobs->product.plan.slices;
    if (slices == 1)
        return submit_link(out, jobs, job_for(jobs, 0), after, after_count, error);

    const ce_job_params gate = {
        .kind = "product gate", .host = pass_gate, .done = finish_link, .user = &jobs->gate
    };
    ce_job *last;
    pthread_mutex_lock(&jobs->lock);
    ce_status status = submit_link(&last, jobs, gate, after, after_count, error);
    for (size_t i = 0; i < slices && !status; i++) {
        ce_job *before = last;
        status =
            submit_link(i + 1 < slices ? &last : out, jobs, job_for(jobs, i), &before, 1, error);
        ce_job_release(&before);
    }
    jobs->abandoned = status;
    pthread_mutex_unlock(&jobs->lock);
    return status;
}

static ce_status submit_after_build(ce_job **out, chain *jobs, ce_error *error)
{
    const ce_gemm_params *params = &jobs->product.params;
    const size_t count = params->after_count;
    ce_job **after = calloc(count + 1, sizeof(ce_job *));
    if (!after)
        return CE_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        after[i] = params->after[i];

    ce_matmul *matmul = jobs->matmul;
    pthread_mutex_lock(&matmul->lock);
    ce_status status =
        ce_matrix_programs_want(&matmul->programs[params->type], &after[count], error);
    if (!status)
        status = submit_chain(out, jobs, after, count + (after[count] != NULL), error);
    pthread_mutex_unlock(&matmul->lock);
    free(after);
    return status;
}

ce_status ce_gemm_submit(ce_job **out, ce_matmul *matmul, const ce_gemm_params *given,
                         ce_error *error)
{
    if (out)
        *out = NULL;
    ce_gemm_params params = *given;
    ce_gemm_limits limits;
    ce_status status = check(&params, error);
    if (status || (status = choose_devices(matmul, &params, &limits, error)))
        return status;
    if (!params.m || !params.n) {
        const ce_job_params barrier = { .kind = "empty product",
                                        .done = params.done,
                                        .user = params.user,
                                        .after = params.after,
                                        .after_count = params.after_count };
        return ce_submit(out, matmul->engine, &barrier, error);
    }

    const ce_gemm_plan plan = ce_gemm_plan_make(&params, limits);
    chain *jobs = malloc(sizeof *jobs + plan.slices * sizeof *jobs->slices);
    if (!jobs)
        return CE_OUT_OF_MEMORY(error);
    *jobs = (chain){ .product = { params, plan, &matmul->programs[params.type] },
                     .matmul = matmul,
                     .references = 1,
                     .gate.owner = jobs };
    pthread_mutex_init(&jobs->lock, NULL);
    status = submit_after_build(out, jobs, error);
    release(jobs);
    return status;
}

ce_status ce_gemm(ce_matmul *matmul, const ce_gemm_params *params, ce_error *error)
{
    ce_job *job;
    ce_status status = ce_gemm_submit(&job, matmul, params, error);
    if (!status)
        status = ce_wait(job, -1, error);
    ce_job_release(&job);
    return status;
}
