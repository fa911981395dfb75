#include "server/source/local.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/cache/freshness.h"
#include "server/source/beneath.h"
#include "server/source/fetcher.h"

static void fail_for(srv_transfer *transfer, int cause)
{
    const bool lacking = cause == EMFILE || cause == ENFILE || cause == ENOMEM;
    srv_transfer_fail(transfer,
                      lacking        ? SRV_SOURCE_BUSY
                      : cause == EIO ? SRV_SOURCE_UNREACHABLE
                                     : SRV_SOURCE_NOT_FOUND,
                      "cannot read \"%.200s\" under source-root: %s", transfer->url.path,
                      strerror(cause));
}

/* Straight into the spool, if that has its room already. */
static void read_bytes(srv_transfer *transfer, int fd, size_t size)
{
    srv_spool *spool = &transfer->spool;
    uint8_t piece[16 << 10];
    while (spool->size < size && !transfer->source.failure) {
        const size_t left = size - spool->size;
        const ssize_t got = spool->buffer ? read(fd, spool->data + spool->size, left)
                                          : read(fd, piece, IMG_MIN(left, sizeof piece));
        if (got > 0 && spool->buffer)
            spool->size += got;
        else if (got > 0)
            srv_transfer_append(transfer, (img_span){ piece, got });
        else if (got == 0)
            srv_transfer_fail(transfer, SRV_SOURCE_CUT_SHORT, "the file shrank while it was read");
        else if (errno != EINTR)
            fail_for(transfer, errno);
    }
}

static void read_open_file(srv_transfer *transfer, int fd, const struct stat *file)
{
    srv_source *source = &transfer->source;
    snprintf(source->etag, sizeof source->etag, "\"%llx.%lx-%llx\"",
             (unsigned long long)file->st_mtim.tv_sec, (unsigned long)file->st_mtim.tv_nsec,
             (unsigned long long)file->st_size);
    snprintf(source->last_modified, sizeof source->last_modified, "%s",
             srv_date_of(file->st_mtim.tv_sec).text);
    const srv_validators held = {
        srv_reply_header(&transfer->headers, MHD_HTTP_HEADER_IF_NONE_MATCH),
        srv_reply_header(&transfer->headers, MHD_HTTP_HEADER_IF_MODIFIED_SINCE),
    };
    if (srv_is_unmodified(held, (srv_validators){ source->etag, source->last_modified })) {
        source->status = MHD_HTTP_NOT_MODIFIED;
    } else if (srv_transfer_expect(transfer, file->st_size)) {
        source->status = MHD_HTTP_OK;
        read_bytes(transfer, fd, file->st_size);
    }
}

static ce_status read_file(void *user)
{
    srv_transfer *transfer = user;
    const int fd = srv_open_beneath(transfer->policy.root, transfer->url.path);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        fail_for(transfer, errno);
    else if (!S_ISREG(file.st_mode))
        srv_transfer_fail(transfer, SRV_SOURCE_NOT_FOUND,
                          "\"%.200s\" under source-root is not a regular file", transfer->url.path);
    else
        read_open_file(transfer, fd, &file);
    if (fd >= 0)
        close(fd);
    return CE_OK;
}

static void end_reading(void *user, const ce_error *cause)
{
    srv_transfer *transfer = user;
    if (cause->status != CE_OK)
        srv_transfer_fail(transfer, SRV_SOURCE_BUSY, "%s", cause->text);
    if (transfer->source.status || transfer->source.failure)
        srv_transfer_end(transfer);
    else
        srv_fetcher_add(transfer->fetcher, transfer);
}

void srv_local_start(srv_transfer *transfer)
{
    if (!transfer->request) {
        read_file(transfer);
        srv_transfer_end(transfer);
        return;
    }
    const ce_job_params job = { .kind = "read",
                                .cost = 1,
                                .cancellation = &transfer->request->cancellation,
                                .host = read_file,
                                .done = end_reading,
                                .user = transfer };
    ce_error cause;
    if (ce_submit(NULL, transfer->spool.engine, &job, &cause))
        end_reading(transfer, &cause);
}
