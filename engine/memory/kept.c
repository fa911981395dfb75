#include "engine/memory/kept.h"

#include <stdlib.h>

#include "engine/device/transfer.h"
#include "engine/engine.h"
#include "engine/memory/buffer.h"

typedef struct {
    ce_context *device;
    ce_region region;
    bool only_copy;
} holding;

typedef struct ce_kept_copy {
    TAILQ_ENTRY(ce_kept_copy) link; /* on its device's shelf, if it has memory */
    ce_buffer *buffer;
    cl_mem memory;
    unsigned borrowers;
} ce_kept_copy;

struct ce_kept {
    pthread_mutex_t lock;
    CE_ARRAY(holding) holdings;
    _Atomic ce_mask homes;
    ce_kept_copy copies[]; /* by device */
};

void ce_shelf_init(ce_shelf *shelf)
{
    pthread_mutex_init(&shelf->lock, NULL);
    TAILQ_INIT(&shelf->copies);
}

void ce_shelf_finish(ce_shelf *shelf)
{
    pthread_mutex_destroy(&shelf->lock);
}

bool ce_kept_create(ce_buffer *buffer)
{
    buffer->kept = calloc(1, sizeof(ce_kept) + buffer->engine->device_count * sizeof(ce_kept_copy));
    if (buffer->kept)
        pthread_mutex_init(&buffer->kept->lock, NULL);
    return buffer->kept;
}

/* Returns its memory, for the caller to free. */
static cl_mem unshelve(ce_shelf *shelf, ce_kept_copy *copy)
{
    cl_mem memory = copy->memory;
    if (memory) {
        TAILQ_REMOVE(&shelf->copies, copy, link);
        shelf->count--;
        shelf->bytes -= copy->buffer->size + CE_SLACK;
        copy->memory = NULL;
    }
    return memory;
}

void ce_kept_destroy(ce_buffer *buffer)
{
    ce_kept *kept = buffer->kept;
    for (unsigned i = 0; i < buffer->engine->device_count; i++) {
        ce_context *device = &buffer->engine->devices[i];
        pthread_mutex_lock(&device->shelf.lock);
        cl_mem memory = unshelve(&device->shelf, &kept->copies[i]);
        /* Counted as free along with its place on the shelf, or the peak could pass the limit. */
        device->memory -= memory ? buffer->size + CE_SLACK : 0;
        pthread_mutex_unlock(&device->shelf.lock);
        ce_device_release(device, &memory);
    }
    pthread_mutex_destroy(&kept->lock);
    free(kept->holdings.at);
    free(kept);
}

static void unlock(ce_kept *kept)
{
    ce_mask homes = 0;
    for (size_t i = 0; i < kept->holdings.count; i++) {
        if (kept->holdings.at[i].only_copy)
            homes |= CE_ON(kept->holdings.at[i].device->info.index);
    }
    kept->homes = homes;
    pthread_mutex_unlock(&kept->lock);
}

ce_mask ce_kept_homes(const ce_buffer *buffer)
{
    return buffer->kept ? buffer->kept->homes : 0;
}

static bool covers(ce_region outer, ce_region inner)
{
    if (outer.rows > 1)
        return ce_same_region(outer, inner);
    return outer.offset <= inner.offset && ce_region_end(inner) <= ce_region_end(outer);
}

static bool holds(const ce_kept *kept, const ce_context *device, ce_region region)
{
    for (size_t i = 0; i < kept->holdings.count; i++) {
        if (kept->holdings.at[i].device == device && covers(kept->holdings.at[i].region, region))
            return true;
    }
    return false;
}

/* Joins runs that touch, so that a job's bands end up as one holding. */
static ce_status add(ce_kept *kept, holding added, ce_error *error)
{
    if (!CE_RESERVE(kept->holdings, kept->holdings.count + 1))
        return CE_OUT_OF_MEMORY(error);
    for (size_t i = kept->holdings.count; i--;) {
        const holding old = kept->holdings.at[i];
        if (old.device != added.device)
            continue;
        const size_t begin = CE_MIN(old.region.offset, added.region.offset);
        const size_t end = CE_MAX(ce_region_end(old.region), ce_region_end(added.region));
        if (old.only_copy == added.only_copy && old.region.rows == 1 && added.region.rows == 1 &&
            end - begin <= old.region.bytes + added.region.bytes)
            added.region = ce_run_of(begin, end - begin);
        if (added.only_copy >= old.only_copy && covers(added.region, old.region))
            kept->holdings.at[i] = kept->holdings.at[--kept->holdings.count];
    }
    kept->holdings.at[kept->holdings.count++] = added;
    return CE_OK;
}

static ce_status move(ce_buffer *buffer, ce_context *device, ce_region region, ce_access direction,
                      ce_error *error)
{
    const ce_transfer transfer = {
        .direction = direction,
        .region = region,
        .host = buffer->block.data,
        .memory = buffer->kept->copies[device->info.index].memory,
        .offset = region.offset,
        .pitch = region.pitch,
        .blocking = true,
    };
    pthread_mutex_lock(&device->service_lock);
    ce_status status = ce_transfer_enqueue(device, device->service, &transfer, NULL, error);
    /* A blocking write may only have taken a copy of the bytes, and the lanes would not wait. */
    if (!status && direction == CE_IN)
        status = CE_CALL(error, clFinish, device->service);
    pthread_mutex_unlock(&device->service_lock);
    return status;
}

static ce_status bring_home(ce_buffer *buffer, holding *held, ce_error *error)
{
    ce_error cause;
    if (held->only_copy && move(buffer, held->device, held->region, CE_OUT, &cause)) {
        ce_describe(error, CE_LOST, "resident buffer %s was lost on %.40s: %s", buffer->name,
                    held->device->info.name, cause.text);
        return CE_LOST;
    }
    held->only_copy = false;
    return CE_OK;
}

/* Gives the host what it lacks of a region, except for what `spared` holds. */
static ce_status fetch(ce_buffer *buffer, ce_region region, const ce_context *spared,
                       ce_error *error)
{
    for (size_t i = 0; i < buffer->kept->holdings.count; i++) {
        holding *held = &buffer->kept->holdings.at[i];
        if (held->device == spared || !ce_regions_overlap(held->region, region))
            continue;
        const ce_status status = bring_home(buffer, held, error);
        if (status)
            return status;
    }
    return CE_OK;
}

static ce_status outdate(ce_buffer *buffer, ce_region region, const ce_context *spared,
                         ce_error *error)
{
    ce_kept *kept = buffer->kept;
    const ce_status status = fetch(buffer, region, spared, error);
    for (size_t i = kept->holdings.count; !status && i--;) {
        const holding *held = &kept->holdings.at[i];
        if (held->device != spared && ce_regions_overlap(held->region, region))
            kept->holdings.at[i] = kept->holdings.at[--kept->holdings.count];
    }
    return status;
}

static ce_status upload(ce_buffer *buffer, ce_context *device, ce_region region, ce_error *error)
{
    ce_status status = fetch(buffer, region, NULL, error);
    if (!status)
        status = move(buffer, device, region, CE_IN, error);
    return status ? status : add(buffer->kept, (holding){ device, region, false }, error);
}

ce_status ce_kept_use_on_device(ce_buffer *buffer, ce_context *device, ce_region region,
                                ce_access access, ce_error *error)
{
    ce_status status = CE_OK;
    pthread_mutex_lock(&buffer->kept->lock);
    const bool whole = buffer->read_only || buffer->is_state;
    if ((access & CE_IN || whole) && !holds(buffer->kept, device, region))
        status = upload(buffer, device, whole ? ce_run_of(0, buffer->size) : region, error);
    if (!status && access & CE_OUT)
        status = outdate(buffer, region, device, error);
    unlock(buffer->kept);
    return status;
}

ce_status ce_kept_use_on_host(ce_buffer *buffer, ce_region region, ce_access access,
                              ce_error *error)
{
    pthread_mutex_lock(&buffer->kept->lock);
    const ce_status status =
        access & CE_OUT ? outdate(buffer, region, NULL, error) : fetch(buffer, region, NULL, error);
    unlock(buffer->kept);
    return status;
}

ce_status ce_kept_written(ce_buffer *buffer, ce_context *device, ce_region region, ce_error *error)
{
    pthread_mutex_lock(&buffer->kept->lock);
    const ce_status status = add(buffer->kept, (holding){ device, region, true }, error);
    unlock(buffer->kept);
    return status;
}

/* Leaves the device with no holdings, unless something cannot be fetched. */
static ce_status vacate(ce_buffer *buffer, const ce_context *device)
{
    ce_kept *kept = buffer->kept;
    ce_status status = CE_OK;
    pthread_mutex_lock(&kept->lock);
    for (size_t i = 0; i < kept->holdings.count && !status; i++) {
        if (kept->holdings.at[i].device == device)
            status = bring_home(buffer, &kept->holdings.at[i], NULL);
    }
    for (size_t i = kept->holdings.count; !status && i--;) {
        if (kept->holdings.at[i].device == device)
            kept->holdings.at[i] = kept->holdings.at[--kept->holdings.count];
    }
    unlock(kept);
    return status;
}

static bool evict_oldest(ce_context *device, const char *limit)
{
    ce_kept_copy *copy = TAILQ_FIRST(&device->shelf.copies);
    while (copy && copy->borrowers)
        copy = TAILQ_NEXT(copy, link);
    if (!copy || vacate(copy->buffer, device))
        return false;
    ce_buffer *buffer = copy->buffer;
    cl_mem memory = unshelve(&device->shelf, copy);
    ce_device_free(device, &memory, buffer->size + CE_SLACK);
    ce_log(device->engine, device->evictions++ ? CE_LOG_DEBUG : CE_LOG_WARNING,
           "evicting buffer %s (%s) from %s, which is at %s", buffer->name,
           ce_size_text(buffer->size).text, device->info.name, limit);
    if (buffer->is_state)
        ce_private_spill(buffer, device);
    return true;
}

static void shelve(ce_context *device, ce_kept_copy *copy, ce_buffer *buffer)
{
    ce_shelf *shelf = &device->shelf;
    const size_t size = buffer->size + CE_SLACK, most = device->engine->params.max_buffers;
    bool fits = size <= shelf->limit && size <= device->info.max_allocation;
    while (fits && shelf->bytes + size > shelf->limit)
        fits = evict_oldest(device, "its memory limit");
    while (fits && most && shelf->count >= most)
        fits = evict_oldest(device, "max_buffers");
    if (!fits || ce_device_allocate(device, &copy->memory, size, NULL))
        return;
    copy->buffer = buffer;
    shelf->bytes += size;
    shelf->count++;
    if (shelf->warning_count && shelf->count >= shelf->warning_count) {
        shelf->warning_count = 0;
        ce_log(device->engine, CE_LOG_WARNING,
               "%s keeps %zu buffers, which is near its probed limit", device->info.name,
               shelf->count);
    }
}

cl_mem ce_kept_borrow(ce_buffer *buffer, ce_context *device)
{
    ce_shelf *shelf = &device->shelf;
    ce_kept_copy *copy = &buffer->kept->copies[device->info.index];
    pthread_mutex_lock(&shelf->lock);
    if (copy->memory)
        TAILQ_REMOVE(&shelf->copies, copy, link);
    else
        shelve(device, copy, buffer);
    if (copy->memory) {
        TAILQ_INSERT_TAIL(&shelf->copies, copy, link);
        copy->borrowers++;
    }
    pthread_mutex_unlock(&shelf->lock);
    return copy->memory;
}

void ce_kept_give_back(ce_buffer *buffer, const ce_context *device)
{
    buffer->kept->copies[device->info.index].borrowers--;
}
