/* HMAC-SHA256 for signed URLs, and the encodings that keys and signatures come in. */
#ifndef SRV_SIGNATURE_H
#define SRV_SIGNATURE_H

#include <string.h>

#include "imaging/image.h"

enum { SRV_DIGEST_SIZE = 32 };

typedef struct {
    uint8_t bytes[SRV_DIGEST_SIZE];
} srv_digest;

/* A key, prepared once. Any number of threads may sign with it. */
typedef struct srv_signer srv_signer;

srv_signer *srv_signer_create(img_span key); /* NULL when out of memory */
void srv_signer_destroy(srv_signer **);

/* Of the pieces, end to end. False when out of memory. */
bool srv_sign(const srv_signer *, const img_span *pieces, size_t count, srv_digest *out);

/* Whether `offered` is the first `size` bytes of that signature, in unpadded base64url. The time it
 * takes tells nothing of the right one. */
bool srv_verify(const srv_signer *, const img_span *pieces, size_t count, size_t size,
                img_span offered);

bool srv_same_bytes(img_span, img_span); /* in a time that depends only on their sizes */

/* Unpadded. The encoder adds a NUL. */
#define SRV_BASE64_LENGTH(size) (((size)*4 + 2) / 3)
void srv_base64url_encode(img_span bytes, char *out);

/* False if the text is not in that encoding. `out` needs no more room than the text takes, and may
 * be the text itself. Padding is refused, so strip it first where it is allowed. */
bool srv_base64url_decode(img_span text, uint8_t *out, size_t *size);
bool srv_hex_decode(img_span text, uint8_t *out, size_t *size);

static inline img_span srv_span_of(const char *text)
{
    return (img_span){ (const uint8_t *)text, strlen(text) };
}

#endif
