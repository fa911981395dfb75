#include "engine/memory/buffer.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/device/transfer.h"
#include "engine/engine.h"

static size_t padded(size_t bytes)
{
    return ce_round_up(bytes + CE_SLACK, CE_ALIGN);
}

ce_block ce_block_from_heap(ce_engine *engine, size_t bytes)
{
    const size_t size = padded(bytes);
    const ce_block block = { ce_heap_take(&engine->heap, size), size, CE_FROM_HEAP, NULL };
    ce_pools_make_room(engine, 0);
    return block;
}

ce_block ce_block_pinned(ce_context *device, size_t bytes)
{
    const size_t size = padded(bytes);
    return (ce_block){ ce_pinned_take(device, size), size, CE_FROM_SLAB, device };
}

ce_block ce_block_near(ce_engine *engine, ce_mask near, size_t bytes)
{
    ce_block block = { 0 };
    for (unsigned i = 0; i < engine->device_count && !block.data; i++) {
        if (near & CE_ON(i) && !engine->devices[i].info.shares_memory)
            block = ce_block_pinned(&engine->devices[i], bytes);
    }
    if (!block.data)
        block = ce_block_from_heap(engine, bytes);
    if (block.data)
        return block;
    block = (ce_block){ aligned_alloc(CE_ALIGN, block.size), block.size, CE_FROM_MALLOC, NULL };
    if (block.data)
        ce_memory_charge(engine, (ptrdiff_t)block.size);
    return block;
}

void ce_block_free(ce_engine *engine, ce_block *block)
{
    if (!block->data)
        return;
    switch (block->source) {
    case CE_BORROWED: break;
    case CE_FROM_HEAP: ce_heap_give(&engine->heap, block->data, block->size); break;
    case CE_FROM_SLAB: ce_pinned_give(block->pinned_for, block->data, block->size); break;
    case CE_FROM_MALLOC:
        free(block->data);
        ce_memory_charge(engine, -(ptrdiff_t)block->size);
        break;
    }
    block->data = NULL;
}

static bool provide_memory(ce_buffer *buffer, const ce_buffer_params *params)
{
    if (params->life == CE_PRIVATE) {
        buffer->states = (ce_buffer **)calloc(buffer->engine->device_count, sizeof(ce_buffer *));
        return buffer->states;
    }
    buffer->block = params->host ? (ce_block){ .data = params->host, .source = CE_BORROWED }
                                 : ce_block_near(buffer->engine, params->near, params->size);
    return buffer->block.data && (params->life == CE_STREAMED || ce_kept_create(buffer));
}

ce_status ce_buffer_create(ce_buffer **out, ce_engine *engine, const ce_buffer_params *params,
                           ce_error *error)
{
    *out = NULL;
    if (params->life == CE_PRIVATE && params->host)
        return CE_FAIL(error, CE_INVALID, "a private buffer cannot borrow host memory");
    ce_buffer *buffer = params->size <= CE_LARGEST_SIZE ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        goto no_memory;
    *buffer = (ce_buffer){
        .engine = engine,
        .size = params->size,
        .name = params->name ? params->name : "(unnamed)",
        .read_only = params->life == CE_CACHED,
        .spill_file = -1,
    };
    if (!provide_memory(buffer, params))
        goto no_memory;
    *out = buffer;
    return CE_OK;

no_memory:
    ce_buffer_destroy(&buffer);
    return CE_FAIL(error, CE_NO_MEMORY, "no memory for a buffer of %zu bytes", params->size);
}

static void destroy(ce_buffer *buffer)
{
    if (!buffer)
        return;
    if (buffer->kept)
        ce_kept_destroy(buffer);
    if (buffer->spill_file >= 0)
        close(buffer->spill_file);
    ce_block_free(buffer->engine, &buffer->block);
    free((void *)buffer->states);
    free(buffer);
}

void ce_buffer_destroy(ce_buffer **pointer)
{
    ce_buffer *buffer = *pointer;
    for (unsigned i = 0; buffer && buffer->states && i < buffer->engine->device_count; i++)
        destroy(buffer->states[i]);
    destroy(buffer);
    *pointer = NULL;
}

void *ce_buffer_data(ce_buffer *buffer, ce_access access)
{
    ce_error error;
    if (buffer->kept && ce_kept_use_on_host(buffer, ce_run_of(0, buffer->size), access, &error)) {
        ce_log(buffer->engine, CE_LOG_ERROR, "%s", error.text);
        return NULL;
    }
    return buffer->block.data;
}
