/* What a device can do, found by trying: its speed and its limits. */
#include <math.h>
#include <stdlib.h>

#include "engine/engine.h"

#define LONG_ENOUGH 0.01 /* a step that takes this long is mostly arithmetic */

enum {
    GROUP = 64,
    FEWEST_BODIES = 1 << 8,
    MOST_BODIES = 1 << 18,
    BODY = 4 * sizeof(float),
    REPEATS = 3
};
enum { QUEUE_CAP = 1024, BUFFER_CAP = 4096, PROBED_BYTES = 256 };

extern const char ce_rank_source[];

typedef struct {
    ce_program *program;
    ce_buffer *bodies;
    uint32_t count;
} step;

static void record_step(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    const step *self = items->user;
    const size_t bytes = (size_t)self->count * BODY;
    const ce_arg bodies = ce_window(band, self->bodies, (ce_region){ .bytes = bytes }, CE_IN);
    const ce_arg pulls = ce_scratch(band, bytes);
    const size_t group = CE_MIN(GROUP, ce_band_device(band)->max_group);
    ce_launch(band, self->program, "pull", (ce_range){ { self->count }, .local = { group } },
              CE_ARGS(bodies, pulls, CE_VALUE(self->count)));
}

/* The best of a few, since the first may include a compilation. */
static ce_status time_step(ce_engine *engine, unsigned index, step *self, double *seconds,
                           ce_error *error)
{
    const ce_job_params job = { .kind = "benchmark",
                                .cost = (double)self->count * self->count,
                                .record = record_step,
                                .user = self,
                                .devices = CE_ON(index) };
    ce_status status = CE_OK;
    *seconds = INFINITY;
    for (int i = 0; i < REPEATS && !status; i++) {
        const double start = ce_now();
        status = ce_run(engine, &job, error);
        *seconds = fmin(*seconds, ce_now() - start);
    }
    return status;
}

static ce_status time_steps(ce_engine *engine, unsigned index, step *self, double *rate,
                            ce_error *error)
{
    float *coordinates = ce_buffer_data(self->bodies, CE_OUT);
    for (uint32_t i = 0; i < MOST_BODIES * 4; i++)
        coordinates[i] = (float)(i * 2654435761U >> 16) / 65536;

    const size_t fitting = CE_MIN(ce_device(engine, index)->band_memory / BODY / 4, MOST_BODIES);
    for (self->count = FEWEST_BODIES;; self->count *= 2) {
        double seconds;
        const ce_status status = time_step(engine, index, self, &seconds, error);
        if (status)
            return status;
        if (seconds >= LONG_ENOUGH || self->count > fitting / 2) {
            *rate = (double)self->count * self->count / seconds;
            return CE_OK;
        }
    }
}

ce_status ce_device_benchmark(ce_engine *engine, unsigned index, double *rate, ce_error *error)
{
    *rate = 0;
    if (index >= engine->device_count)
        return CE_FAIL(error, CE_NO_DEVICE, "the engine has no device %u", index);
    const ce_program_params program = { "rank", ce_rank_source, .devices = CE_ON(index) };
    const ce_buffer_params bodies = { .size = (size_t)MOST_BODIES * BODY };
    step self = { 0 };
    ce_status status = ce_program_create(&self.program, engine, &program, error);
    if (!status)
        status = ce_buffer_create(&self.bodies, engine, &bodies, error);
    if (!status)
        status = time_steps(engine, index, &self, rate, error);
    ce_buffer_destroy(&self.bodies);
    ce_program_destroy(&self.program);
    return status;
}

static void *make_queue(ce_context *device)
{
    cl_int code;
    return clCreateCommandQueue(device->context, device->id, 0, &code);
}

static void release_queue(ce_context *device, void *queue)
{
    CE_CALL_OR_WARN(device->engine, clReleaseCommandQueue, queue);
}

/* It is written to, since drivers allocate at first use. */
static void *make_buffer(ce_context *device)
{
    cl_int code;
    const uint8_t zero = 0;
    cl_mem memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE, PROBED_BYTES, NULL, &code);
    if (code)
        return NULL;
    pthread_mutex_lock(&device->service_lock);
    code = clEnqueueWriteBuffer(device->service, memory, CL_TRUE, 0, 1, &zero, 0, NULL, NULL);
    if (!code)
        code = clFinish(device->service);
    pthread_mutex_unlock(&device->service_lock);
    if (code)
        ce_device_release(device, &memory);
    return memory;
}

static void release_buffer(ce_context *device, void *memory)
{
    ce_device_release(device, &(cl_mem){ memory });
}

static unsigned count_objects(ce_context *device, unsigned cap, void *(*make)(ce_context *),
                              void (*release)(ce_context *, void *))
{
    void **objects = (void **)calloc(cap, sizeof(void *));
    unsigned count = 0;
    while (objects && count < cap && (objects[count] = make(device)))
        count++;
    for (unsigned i = 0; i < count; i++)
        release(device, objects[i]);
    free((void *)objects);
    return count;
}

static unsigned bounded(unsigned cap, unsigned most)
{
    return cap && cap < most ? cap : most;
}

ce_limits ce_device_probe(ce_engine *engine, unsigned index, ce_limits caps)
{
    if (index >= engine->device_count)
        return (ce_limits){ 0 };
    ce_context *device = &engine->devices[index];
    ce_limits found;
    found.queues =
        count_objects(device, bounded(caps.queues, QUEUE_CAP), make_queue, release_queue);
    found.buffers =
        count_objects(device, bounded(caps.buffers, BUFFER_CAP), make_buffer, release_buffer);
    pthread_mutex_lock(&device->shelf.lock);
    device->shelf.warning_count = device->shelf.count + found.buffers - found.buffers / 10;
    pthread_mutex_unlock(&device->shelf.lock);
    return found;
}
