#include "engine/device/device.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/device/band.h"
#include "engine/engine.h"

#define LARGEST_BAND (2048 * CE_MIB)
#define LARGEST_GROWTH_STEP (32 * CE_MIB)

enum { GPU_LANES = 4, CPU_LANES = 2, MOST_CPU_LANES = 8, MAX_LANES = 64, GROWTH_STEPS = 4096 };

/* A kernel ends with its slowest thread, which the workers may have pushed off its core. More lanes
 * keep the other cores busy meanwhile, but would each get less of a limit. */
static unsigned cpu_lanes(const ce_engine_params *params, unsigned units)
{
    if (params->memory_limit || units < 2 * CPU_LANES)
        return CE_MIN(CE_MAX(units, 1), CPU_LANES);
    return CE_MIN(units / 2, MOST_CPU_LANES);
}

static unsigned lanes_for(const ce_engine_params *params, const ce_device_info *info)
{
    if (params->overlap == CE_OVERLAP_NONE)
        return 1;
    if (params->lanes)
        return CE_MIN(params->lanes, MAX_LANES);
    return info->type == CE_CPU ? cpu_lanes(params, info->units) : GPU_LANES;
}

/* The lanes get up to three quarters of the limit, and buffers kept on the device get the rest. */
static void divide_memory(ce_context *device, size_t limit)
{
    ce_device_info *info = &device->info;
    limit = limit ? CE_MIN(limit, info->memory) : info->memory / 4 * 3;
    const size_t share = limit / 4 * 3 / device->lane_count;
    info->band_memory = CE_MIN(share, CE_MIN(info->max_allocation, LARGEST_BAND));
    device->shelf.limit = limit - info->band_memory * device->lane_count;
    device->growth_step = CE_MIN(info->memory / GROWTH_STEPS, LARGEST_GROWTH_STEP);
}

/* OpenCL lets a driver work on a hidden copy of USE_HOST_PTR memory. Windows need one that never
 * does, even at an odd address. */
static bool works_in_place(ce_context *device)
{
    _Alignas(CE_ALIGN) uint8_t bytes[CE_ALIGN] = { 0 };
    cl_int code;
    cl_mem memory = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, 2, bytes + 1, &code);
    if (code)
        return false;
    bytes[1] = 1;
    code = clEnqueueCopyBuffer(device->service, memory, memory, 0, 1, 1, 0, NULL, NULL);
    if (!code)
        code = clFinish(device->service);
    const bool in_place = !code && bytes[2] == 1;
    ce_device_release(device, &memory);
    return in_place;
}

static ce_status create_queue(ce_context *device, bool timed, cl_command_queue *out,
                              ce_error *error)
{
    const cl_command_queue_properties properties = timed ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_int code;
    *out = clCreateCommandQueue(device->context, device->id, properties, &code);
    return ce_check(error, "clCreateCommandQueue", code);
}

static ce_status open_lanes(ce_context *device, ce_error *error)
{
    device->bands = calloc(device->lane_count, sizeof *device->bands);
    device->flights = calloc(device->lane_count, sizeof *device->flights);
    if (!device->bands || !device->flights)
        return CE_OUT_OF_MEMORY(error);
    const bool traced = device->engine->params.trace;
    ce_status status = CE_OK;
    for (unsigned lane = 0; lane < device->lane_count && !status; lane++) {
        device->bands[lane] = (ce_band){ .device = device, .lane = lane };
        status = create_queue(device, traced, &device->bands[lane].own_queue, error);
    }
    return status || traced ? status : create_queue(device, true, &device->stopwatch, error);
}

ce_status ce_device_open(ce_context *device, ce_engine *engine, const ce_candidate *candidate,
                         unsigned index, ce_error *error)
{
    *device = (ce_context){
        .engine = engine,
        .info = candidate->info,
        .alignment = candidate->alignment,
        .id = candidate->info.id,
        .lane_count = lanes_for(&engine->params, &candidate->info),
    };
    device->info.index = index;
    pthread_mutex_init(&device->service_lock, NULL);
    ce_shelf_init(&device->shelf);
    divide_memory(device, engine->params.memory_limit);
    sem_init(&device->bell, 0, 0);
    ce_pinned_init(&device->pinned, engine->params.host_memory);

    const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
                                                 (cl_context_properties)candidate->platform, 0 };
    cl_int code;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    ce_status status = ce_check(error, "clCreateContext", code);
    if (!status)
        status = create_queue(device, false, &device->service, error);
    if (status)
        return status;
    device->info.shares_memory =
        device->info.shares_memory && !engine->params.always_copy && works_in_place(device);
    return open_lanes(device, error);
}

void ce_device_share_heap(ce_context *device)
{
    const ce_heap *heap = &device->engine->heap;
    if (device->info.shares_memory && heap->size) {
        cl_int code;
        device->heap = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, heap->size,
                                      heap->ranges.base, &code);
        ce_warn_of_call(device->engine, "clCreateBuffer", code);
    }
    device->info.shares_memory = device->heap;
}

/* A callback may run after its event is seen to be complete, and PoCL drops those of failed
 * commands, so this waits for them but not for ever. */
static void await_callbacks(ce_context *device)
{
    for (int naps = 0; device->callbacks_due && naps < 1000; naps++)
        nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
}

/* PoCL's threads let go of an event after they have said that it is complete, and crash if its
 * sub-device has gone by then. Until they have, the event's queue holds the context. */
static void await_pocl(const ce_context *device)
{
    enum { PAUSE_MICROSECONDS = 200, MOST_PAUSES = 1000 };
    cl_uint holders;
    for (int pauses = 0; pauses < MOST_PAUSES; pauses++) {
        if (clGetContextInfo(device->context, CL_CONTEXT_REFERENCE_COUNT, sizeof holders, &holders,
                             NULL) == CL_SUCCESS &&
            holders == 1)
            return;
        usleep(PAUSE_MICROSECONDS);
    }
}

void ce_device_close(ce_context *device)
{
    await_callbacks(device);
    for (unsigned lane = 0; device->bands && lane < device->lane_count; lane++) {
        if (device->bands[lane].own_queue)
            ce_band_close(&device->bands[lane]);
    }
    ce_pinned_finish(device);
    ce_device_release(device, &device->heap);
    if (device->stopwatch)
        CE_CALL_OR_WARN(device->engine, clReleaseCommandQueue, device->stopwatch);
    if (device->service)
        CE_CALL_OR_WARN(device->engine, clReleaseCommandQueue, device->service);
    if (device->context && device->info.pocl)
        await_pocl(device);
    if (device->context)
        CE_CALL_OR_WARN(device->engine, clReleaseContext, device->context);
    ce_shelf_finish(&device->shelf);
    pthread_mutex_destroy(&device->service_lock);
    sem_destroy(&device->bell);
    free(device->flights);
    free(device->bands);
}

void ce_device_count_memory(ce_context *device, size_t added)
{
    const size_t memory = atomic_fetch_add(&device->memory, added) + added;
    if (memory > device->memory_peak)
        device->memory_peak = memory;
}

/* A CPU's own memory is the host's too. */
static void charge_host(const ce_context *device, ptrdiff_t change)
{
    if (device->info.type == CE_CPU)
        ce_memory_charge(device->engine, change);
}

ce_status ce_device_allocate(ce_context *device, cl_mem *out, size_t size, ce_error *error)
{
    cl_int code;
    *out = clCreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, &code);
    if (!code) {
        device->allocations++;
        ce_device_count_memory(device, size);
        charge_host(device, (ptrdiff_t)size);
    }
    return ce_check(error, "clCreateBuffer", code);
}

void ce_device_free(ce_context *device, cl_mem *memory, size_t size)
{
    if (*memory) {
        device->memory -= size;
        charge_host(device, -(ptrdiff_t)size);
    }
    ce_device_release(device, memory);
}

void ce_device_release(ce_context *device, cl_mem *memory)
{
    if (*memory)
        CE_CALL_OR_WARN(device->engine, clReleaseMemObject, *memory);
    *memory = NULL;
}
