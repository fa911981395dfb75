#include "server/source/transfer.h"

#include <stdarg.h>
#include <string.h>

static const struct {
    unsigned status;
    const char *code;
} problems[] = {
    [SRV_SOURCE_OK] = { MHD_HTTP_OK, "ok" },
    [SRV_SOURCE_BAD_URL] = { MHD_HTTP_BAD_REQUEST, "bad_source" },
    [SRV_SOURCE_NOT_ALLOWED] = { MHD_HTTP_FORBIDDEN, "source_not_allowed" },
    [SRV_SOURCE_ADDRESS_REFUSED] = { MHD_HTTP_FORBIDDEN, "source_address_refused" },
    [SRV_SOURCE_UNREACHABLE] = { MHD_HTTP_BAD_GATEWAY, "source_unreachable" },
    [SRV_SOURCE_TOO_MANY_REDIRECTS] = { MHD_HTTP_BAD_GATEWAY, "source_redirects" },
    [SRV_SOURCE_BAD_STATUS] = { MHD_HTTP_BAD_GATEWAY, "source_status" },
    [SRV_SOURCE_TIMED_OUT] = { MHD_HTTP_GATEWAY_TIMEOUT, "source_timeout" },
    [SRV_SOURCE_TOO_LARGE] = { MHD_HTTP_UNPROCESSABLE_CONTENT, "source_too_large" },
    [SRV_SOURCE_CUT_SHORT] = { MHD_HTTP_BAD_GATEWAY, "source_cut_short" },
    [SRV_SOURCE_NOT_FOUND] = { MHD_HTTP_NOT_FOUND, "source_not_found" },
    [SRV_SOURCE_BUSY] = { MHD_HTTP_SERVICE_UNAVAILABLE, "source_busy" },
};

const char *srv_source_code(srv_source_failure failure)
{
    return problems[failure].code;
}

bool srv_transfer_fail(srv_transfer *transfer, srv_source_failure failure,
                       const char *detail_format, ...)
{
    srv_source *source = &transfer->source;
    if (source->failure)
        return false;
    const bool missing = failure == SRV_SOURCE_BAD_STATUS &&
                         (source->status == MHD_HTTP_NOT_FOUND || source->status == MHD_HTTP_GONE);
    source->failure = failure;
    source->problem.status = problems[missing ? SRV_SOURCE_NOT_FOUND : failure].status;
    source->problem.code = problems[missing ? SRV_SOURCE_NOT_FOUND : failure].code;
    va_list args;
    va_start(args, detail_format);
    vsnprintf(source->problem.detail, sizeof source->problem.detail, detail_format, args);
    va_end(args);
    return false;
}

static bool fits(srv_transfer *transfer, uint64_t size)
{
    const size_t own = transfer->policy.max_size, any = srv_intake_largest(transfer->spool.intake);
    if (own && own <= any && size > own)
        return srv_transfer_fail(transfer, SRV_SOURCE_TOO_LARGE,
                                 "the source is over source-max-size, which is %zu bytes", own);
    return size <= any ||
           srv_transfer_fail(transfer, SRV_SOURCE_TOO_LARGE,
                             "the source is over the %zu bytes that the max-body and memory "
                             "settings leave for one file",
                             any);
}

static bool is_stored(srv_transfer *transfer, srv_spool_status status)
{
    if (status == SRV_SPOOL_OK || (status == SRV_SPOOL_FULL && transfer->may_wait))
        return status == SRV_SPOOL_OK;
    return srv_transfer_fail(transfer, SRV_SOURCE_BUSY,
                             "there is no memory for the source; try again, or raise memory");
}

/* With no engine to give it a buffer, the spool grows as the pieces come. */
bool srv_transfer_expect(srv_transfer *transfer, uint64_t size)
{
    return fits(transfer, size) && (!transfer->spool.engine ||
                                    is_stored(transfer, srv_spool_expect(&transfer->spool, size)));
}

bool srv_transfer_append(srv_transfer *transfer, img_span piece)
{
    return fits(transfer, transfer->spool.size + piece.size) &&
           is_stored(transfer, srv_spool_append(&transfer->spool, piece));
}

void srv_transfer_wait(srv_transfer *transfer)
{
    transfer->waiting_since = ce_now();
    srv_intake_wait(transfer->spool.intake, &transfer->spool.ticket);
}

/* What would turn a scheme on, or NULL if it is. */
static const char *lacking(const srv_source_policy *policy, srv_scheme scheme)
{
    if (scheme == SRV_LOCAL)
        return policy->root ? NULL : "source-root is set";
    if (scheme == SRV_S3)
        return policy->s3.on ? NULL : "source-allow has an s3:// prefix";
    return policy->http ? NULL : "source-allow has an https:// or http:// prefix";
}

bool srv_transfer_admit(srv_transfer *transfer, srv_url *url, const char *text)
{
    if (!srv_url_read(url, text))
        return srv_transfer_fail(transfer, SRV_SOURCE_BAD_URL,
                                 "the source is not a URL like https://HOST/PATH, s3://BUCKET/KEY "
                                 "or local:///PATH");
    const char *remedy = lacking(&transfer->policy, url->scheme);
    if (remedy)
        return srv_transfer_fail(transfer, SRV_SOURCE_BAD_URL,
                                 "sources of this kind are off until %s", remedy);
    if ((url->scheme == SRV_LOCAL || url->scheme == SRV_S3) && srv_url_climbs(url))
        return srv_transfer_fail(transfer, SRV_SOURCE_NOT_ALLOWED,
                                 "a source's path may not have \"..\" in it");
    return srv_url_is_allowed(url, transfer->policy.allowed) ||
           srv_transfer_fail(transfer, SRV_SOURCE_NOT_ALLOWED,
                             "%s/%.*s matches nothing in source-allow", url->host,
                             (int)IMG_MIN(strcspn(url->path, "?#"), 200), url->path);
}

void srv_transfer_end(srv_transfer *transfer)
{
    if (transfer->source.failure)
        srv_spool_clear(&transfer->spool);
    transfer->source.file = srv_spool_finish(&transfer->spool);
    transfer->done(transfer);
}
