#include "server/http/spool.h"

#include <string.h>
#include <sys/mman.h>

enum { LEAST_STEP = 256 << 10 };

srv_spool_status srv_spool_expect(srv_spool *spool, uint64_t size)
{
    if (size > srv_intake_largest(spool->intake))
        return SRV_SPOOL_TOO_LARGE;
    if (!size)
        return SRV_SPOOL_OK;
    if (!srv_intake_reserve(spool->intake, &spool->ticket, size))
        return SRV_SPOOL_FULL;
    if (ce_buffer_create(&spool->buffer, spool->engine, &(ce_buffer_params){ .size = size }, NULL))
        return SRV_SPOOL_NO_MEMORY;
    spool->data = ce_buffer_data(spool->buffer, CE_OUT);
    spool->capacity = size;
    return SRV_SPOOL_OK;
}

static size_t mapping_size(const srv_spool *spool)
{
    return srv_intake_largest(spool->intake) + CE_SLACK;
}

/* Addresses for the largest file cost nothing until written, and growing then copies nothing. */
static srv_spool_status grow(srv_spool *spool, size_t needed)
{
    const size_t largest = srv_intake_largest(spool->intake);
    if (spool->buffer || needed > largest)
        return SRV_SPOOL_TOO_LARGE;
    if (!spool->data) {
        void *mapping = mmap(NULL, mapping_size(spool), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED)
            return SRV_SPOOL_NO_MEMORY;
        spool->data = mapping;
        spool->ticket.grows = true;
    }
    const size_t capacity = IMG_MIN(img_round_up(needed + spool->size / 8, LEAST_STEP), largest);
    if (!srv_intake_reserve(spool->intake, &spool->ticket, capacity))
        return SRV_SPOOL_FULL;
    spool->capacity = capacity;
    return SRV_SPOOL_OK;
}

srv_spool_status srv_spool_append(srv_spool *spool, img_span piece)
{
    const size_t needed = spool->size + piece.size;
    const srv_spool_status status = needed > spool->capacity ? grow(spool, needed) : SRV_SPOOL_OK;
    if (status == SRV_SPOOL_OK && piece.size) {
        memcpy(spool->data + spool->size, piece.data, piece.size);
        spool->size = needed;
    }
    return status;
}

img_span srv_spool_finish(srv_spool *spool)
{
    if (spool->ticket.grows)
        srv_intake_settle(spool->intake, &spool->ticket);
    return (img_span){ spool->data, spool->size };
}

void srv_spool_clear(srv_spool *spool)
{
    if (spool->data && !spool->buffer)
        munmap(spool->data, mapping_size(spool));
    ce_buffer_destroy(&spool->buffer);
    spool->data = NULL;
    spool->size = spool->capacity = 0;
    srv_intake_release(spool->intake, &spool->ticket);
}
