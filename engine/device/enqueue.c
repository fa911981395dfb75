/* Turning a recorded band into OpenCL commands, as few as possible, and collecting its results. */
#include <string.h>

#include "engine/device/band.h"
#include "engine/engine.h"

#define LARGEST_STAGED (128 * CE_MIB)

static cl_mem arena_of(const ce_band *band)
{
    return band->in_place ? band->device->heap : band->arena;
}

static void drop_arena(ce_band *band)
{
    ce_device_free(band->device, &band->arena, band->arena_size);
    band->arena_size = 0;
}

static ce_status provide_arena(ce_band *band, ce_error *error)
{
    if (band->in_place) {
        drop_arena(band);
        band->counted = band->used;
        ce_device_count_memory(band->device, band->counted);
        return CE_OK;
    }
    if (band->arena && band->used <= band->arena_size)
        return CE_OK;
    const size_t roomy = CE_MAX(band->used + band->used / 2, 2 * band->arena_size);
    const size_t size =
        CE_MIN(CE_MAX(roomy, band->device->growth_step), band->device->info.band_memory);
    drop_arena(band);
    band->arena_size = size;
    band->outcome.cold = true;
    return ce_device_allocate(band->device, &band->arena, size, error);
}

/* In place, a view is a buffer of its own over the same memory, which needs no alignment. */
static ce_status create_view(const ce_band *band, ce_slot *slot, ce_error *error)
{
    const ce_context *device = band->device;
    const cl_buffer_region part = { slot->offset, slot->size + CE_SLACK };
    cl_int code;
    if (band->in_place) {
        slot->view = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, part.size,
                                    device->engine->heap.ranges.base + part.origin, &code);
        return ce_check(error, "clCreateBuffer", code);
    }
    slot->view = clCreateSubBuffer(band->arena, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                   &part, &code);
    return ce_check(error, "clCreateSubBuffer", code);
}

static ce_status create_views(ce_band *band, ce_error *error)
{
    ce_status status = CE_OK;
    for (size_t i = 0; i < band->args.count && !status; i++) {
        const ce_arg *arg = &band->args.at[i].arg;
        ce_slot *slot = arg->kind == CE_ARG_MEMORY ? &band->slots.at[arg->slot] : NULL;
        if (slot && slot->placed && !slot->view)
            status = create_view(band, slot, error);
    }
    return status;
}

static bool moves(const ce_slot *slot, ce_access direction)
{
    return slot->access & direction && (slot->host || (slot->kept && slot->placed));
}

/* Events cost driver time, so only the last command has one unless the band is timed. */
static cl_event *next_event(ce_band *band, const char *name, bool copies)
{
    if (--band->commands_left && !band->timed)
        return NULL;
    ce_command *command = &band->commands.at[band->commands.count++];
    *command = (ce_command){ name, .copies = copies };
    return &command->event;
}

/* Without overlap, a failure is reported by the command that caused it. */
static ce_status pace(const ce_band *band, const char *name, ce_error *error)
{
    if (band->device->engine->params.overlap != CE_OVERLAP_NONE)
        return CE_OK;
    return ce_check(error, name, clFinish(band->queue));
}

/* A GPU driver that is given pageable memory to download to waits for the kernels, spinning.
 * A state is not staged, since the next band may read it before this one is retired. */
static bool stage(ce_band *band, ce_slot *slot)
{
    ce_context *device = band->device;
    if (slot->host && !device->info.shares_memory && slot->buffer->block.pinned_for != device &&
        !slot->buffer->is_state && slot->size <= LARGEST_STAGED)
        slot->staging = ce_block_pinned(device, slot->size);
    return slot->staging.data;
}

static void unstage(const ce_slot *slot)
{
    const ce_region *region = &slot->region;
    for (size_t row = 0; row < region->rows; row++)
        memcpy(slot->host + region->offset + row * region->pitch,
               slot->staging.data + row * slot->pitch, region->bytes);
}

static ce_status enqueue_transfer(ce_band *band, ce_slot *slot, ce_access direction,
                                  ce_error *error)
{
    ce_transfer transfer = {
        .direction = direction,
        .memory = arena_of(band),
        .offset = slot->offset,
        .pitch = slot->pitch,
        .region = slot->region,
        .host = slot->host,
        .kept = slot->kept,
    };
    /* What lies between a window's rows may be read, but it is not ours to write. */
    if (direction == CE_IN && slot->pitch == slot->region.pitch) {
        transfer.region = ce_run_of(slot->region.offset, ce_region_span(slot->region));
    } else if (direction == CE_OUT && stage(band, slot)) {
        transfer.region = ce_run_of(0, slot->size);
        transfer.host = slot->staging.data;
    }
    const char *name = slot->kept ? "copy" : direction == CE_IN ? "upload" : "download";
    const ce_status status = ce_transfer_enqueue(band->device, band->queue, &transfer,
                                                 next_event(band, name, true), error);
    if (status)
        return status;
    band->outcome.spoils_input |=
        direction == CE_OUT && slot->access == CE_INOUT && !slot->staging.data;
    return pace(band, name, error);
}

static ce_status enqueue_transfers(ce_band *band, ce_access direction, ce_error *error)
{
    ce_status status = CE_OK;
    for (size_t i = 0; i < band->slots.count && !status; i++) {
        if (moves(&band->slots.at[i], direction))
            status = enqueue_transfer(band, &band->slots.at[i], direction, error);
    }
    return status;
}

static cl_mem memory_of(const ce_band *band, const ce_arg *arg)
{
    if (arg->kind == CE_ARG_ARENA)
        return arena_of(band);
    const ce_slot *slot = &band->slots.at[arg->slot];
    return arg->kind == CE_ARG_MEMORY && slot->placed ? slot->view : slot->kept;
}

static ce_status set_arg(const ce_band *band, cl_kernel kernel, cl_uint index,
                         const ce_recorded_arg *recorded, ce_error *error)
{
    const ce_arg *arg = &recorded->arg;
    if (arg->kind == CE_ARG_VALUE || arg->kind == CE_ARG_LOCAL)
        return CE_CALL(error, clSetKernelArg, kernel, index, arg->size,
                       arg->kind == CE_ARG_VALUE ? band->values.at + recorded->value_at : NULL);
    cl_mem memory = memory_of(band, arg);
    return CE_CALL(error, clSetKernelArg, kernel, index, sizeof(cl_mem), &memory);
}

static ce_status enqueue_native(ce_band *band, const ce_recorded_launch *launch, ce_error *error)
{
    void *memories[CE_MAX_NATIVE_ARGS] = { 0 };
    for (size_t i = 0; i < launch->arg_count; i++)
        memories[i] = memory_of(band, &band->args.at[launch->first_arg + i].arg);
    band->outcome.spoils_input = true;
    const ce_status status =
        ce_check(error, launch->name, launch->native(launch->user, band->queue, memories));
    return status ? status
                  : CE_CALL(error, clEnqueueMarkerWithWaitList, band->queue, 0, NULL,
                            next_event(band, launch->name, false));
}

static size_t width_of(const ce_range *range)
{
    return CE_MAX(CE_MAX(range->global[0], range->global[1]), range->global[2]);
}

static bool has_offset(const ce_range *range)
{
    return range->offset[0] || range->offset[1] || range->offset[2];
}

/* PoCL loads a kernel's code anew for a wider grid, or when an offset comes or goes. Version 5 then
 * aborts if a launch that uses the old copy is still running, so such a launch must run alone. */
static bool pocl_would_reload(ce_kernel *kernel, const ce_range *range)
{
    const ce_range *widest = &kernel->widest;
    if (width_of(range) <= width_of(widest) && has_offset(range) == has_offset(widest) &&
        memcmp(range->local, widest->local, sizeof range->local) == 0)
        return false;
    kernel->widest = *range;
    return true;
}

static bool launches(const ce_band *band, const ce_kernel *kernel)
{
    for (size_t i = 0; i < band->launches.count; i++) {
        if (band->launches.at[i].kernel == kernel)
            return true;
    }
    return false;
}

static ce_status await_launches(const ce_context *device, const ce_kernel *kernel, ce_error *error)
{
    ce_status status = CE_OK;
    for (unsigned lane = 0; lane < device->lane_count && !status; lane++) {
        if (launches(&device->bands[lane], kernel))
            status = CE_CALL(error, clFinish, device->bands[lane].queue);
    }
    return status;
}

static ce_status enqueue_kernel(ce_band *band, const ce_recorded_launch *launch, ce_error *error)
{
    const ce_kernel *kernel = launch->kernel;
    for (cl_uint i = 0; i < kernel->arg_count; i++) {
        const ce_status status =
            set_arg(band, kernel->handle, i, &band->args.at[launch->first_arg + i], error);
        if (status)
            return status;
    }
    band->outcome.cold |= ce_launch_is_first(launch);
    const ce_context *device = band->device;
    const bool alone = device->info.pocl && device->lane_count > 1 &&
                       pocl_would_reload(launch->kernel, &launch->range);
    ce_status status = alone ? await_launches(device, kernel, error) : CE_OK;
    if (!status)
        status = CE_CALL(error, clEnqueueNDRangeKernel, band->queue, kernel->handle,
                         launch->dimensions, launch->range.offset, launch->range.global,
                         launch->range.local[0] ? launch->range.local : NULL, 0, NULL,
                         next_event(band, kernel->name, false));
    return alone && !status ? await_launches(device, kernel, error) : status;
}

/* Whether kernels change it where they read it, so that a second run would see other input. */
static bool updates_in_place(const ce_slot *slot)
{
    return slot->buffer &&
           (slot->buffer->is_state || (slot->access == CE_INOUT && !moves(slot, CE_OUT)));
}

static ce_status enqueue_commands(ce_band *band, ce_error *error)
{
    bool updates = false;
    band->commands_left = band->launches.count;
    for (size_t i = 0; i < band->slots.count; i++) {
        const ce_slot *slot = &band->slots.at[i];
        band->commands_left += (size_t)moves(slot, CE_IN) + moves(slot, CE_OUT);
        updates |= updates_in_place(slot);
    }
    if (!CE_RESERVE(band->commands, band->commands_left))
        return CE_OUT_OF_MEMORY(error);

    band->enqueued_at = ce_now();
    ce_status status = enqueue_transfers(band, CE_IN, error);
    for (size_t i = 0; i < band->launches.count && !status; i++) {
        const ce_recorded_launch *launch = &band->launches.at[i];
        status = (launch->native ? enqueue_native : enqueue_kernel)(band, launch, error);
        band->outcome.spoils_input |= updates && !status;
        if (!status)
            status = pace(band, launch->name, error);
    }
    if (!status)
        status = enqueue_transfers(band, CE_OUT, error);
    return status ? status : CE_CALL(error, clFlush, band->queue);
}

void ce_band_enqueue(ce_band *band)
{
    ce_error *error = &band->outcome.error;
    if (ce_band_failed(band) || provide_arena(band, error) || create_views(band, error))
        return;
    if (enqueue_commands(band, error) == CE_OK)
        return;
    /* The commands before the failure still use the band's memory. */
    CE_CALL_OR_WARN(band->device->engine, clFinish, band->queue);
}

cl_event ce_band_last_event(const ce_band *band)
{
    if (ce_band_failed(band) || !band->commands.count)
        return NULL;
    return band->commands.at[band->commands.count - 1].event;
}

bool ce_band_is_over(ce_band *band)
{
    ce_error *error = &band->outcome.error;
    cl_event event = ce_band_last_event(band);
    if (!event)
        return true;
    cl_int state;
    ce_status status = CE_CALL(error, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                               sizeof state, &state, NULL);
    if (!status && state > CL_COMPLETE)
        return false;
    if (!status)
        status = ce_check(error, "a command on the device", state);
    /* Only a wait makes the results visible; the query above need not. */
    if (status || CE_CALL(error, clWaitForEvents, 1, &event))
        CE_CALL_OR_WARN(band->device->engine, clFinish, band->queue);
    return true;
}

void ce_band_retire(ce_band *band)
{
    ce_context *device = band->device;
    ce_band_read_times(band);
    for (size_t i = 0; i < band->slots.count && !ce_band_failed(band); i++) {
        const ce_slot *slot = &band->slots.at[i];
        if (slot->staging.data)
            unstage(slot);
        if (slot->kept && slot->access & CE_OUT)
            ce_kept_written(slot->buffer, device, slot->region, &band->outcome.error);
    }
    for (size_t i = 0; i < band->commands.count; i++) {
        if (band->commands.at[i].event)
            CE_CALL_OR_WARN(device->engine, clReleaseEvent, band->commands.at[i].event);
    }
    band->commands.count = 0;
    ce_band_clear(band);
    /* Drivers allocate at first use, so it may be the arena that there is no memory for. */
    if (band->outcome.error.cl_code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        drop_arena(band);
}
