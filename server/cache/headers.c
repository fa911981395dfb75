#include "server/cache/headers.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "server/signature.h"

enum { ETAG_BYTES = 18 };

void srv_reply_add_etag(srv_reply *reply)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestInit(context, EVP_sha256());
    for (unsigned i = 0; ok && reply->body && i < reply->body->count; i++)
        ok = EVP_DigestUpdate(context, reply->body->pieces[i].iov_base,
                              reply->body->pieces[i].iov_len);
    srv_digest digest;
    if (ok && EVP_DigestFinal(context, digest.bytes, NULL)) {
        char etag[SRV_BASE64_LENGTH(ETAG_BYTES) + sizeof "\"\""] = "\"";
        srv_base64url_encode((img_span){ digest.bytes, ETAG_BYTES }, etag + 1);
        etag[sizeof etag - 2] = '"';
        srv_reply_add_header(reply, MHD_HTTP_HEADER_ETAG, etag);
    }
    EVP_MD_CTX_free(context);
}

void srv_reply_add_max_age(srv_reply *reply, int64_t seconds, const char *more)
{
    char value[128];
    snprintf(value, sizeof value, "max-age=%" PRId64 "%s", IMG_MAX(seconds, 0), more);
    srv_reply_add_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, value);
}

/* The body stays, unsent, since libmicrohttpd takes Content-Length from it, and a 304 may give no
 * other length than the true one. */
void srv_reply_revalidate(srv_reply *reply, srv_validators held)
{
    const srv_validators current = { srv_reply_header(reply, MHD_HTTP_HEADER_ETAG),
                                     srv_reply_header(reply, MHD_HTTP_HEADER_LAST_MODIFIED) };
    if (reply->status != MHD_HTTP_OK || !srv_is_unmodified(held, current))
        return;
    reply->status = MHD_HTTP_NOT_MODIFIED;
    srv_reply_remove_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE);
}
