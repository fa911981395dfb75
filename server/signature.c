#include "server/signature.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <stdlib.h>

static const char base64url[64 + 1] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* Copying a keyed context spares each signature the look-up of the algorithm and the key's pads. */
struct srv_signer {
    EVP_MAC_CTX *keyed;
};

srv_signer *srv_signer_create(img_span key)
{
    srv_signer *signer = malloc(sizeof *signer);
    if (!signer)
        return NULL;
    char digest[] = "SHA256";
    const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, sizeof digest - 1), OSSL_PARAM_END
    };
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    signer->keyed = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    EVP_MAC_free(hmac);
    if (!signer->keyed ||
        !EVP_MAC_init(signer->keyed, key.size ? key.data : (const uint8_t *)"", key.size, params))
        srv_signer_destroy(&signer);
    return signer;
}

void srv_signer_destroy(srv_signer **signer)
{
    if (*signer)
        EVP_MAC_CTX_free((*signer)->keyed);
    free(*signer);
    *signer = NULL;
}

bool srv_sign(const srv_signer *signer, const img_span *pieces, size_t count, srv_digest *out)
{
    EVP_MAC_CTX *context = EVP_MAC_CTX_dup(signer->keyed);
    bool ok = context;
    for (size_t i = 0; ok && i < count; i++)
        ok = EVP_MAC_update(context, pieces[i].data, pieces[i].size);
    size_t size;
    ok = ok && EVP_MAC_final(context, out->bytes, &size, sizeof out->bytes);
    EVP_MAC_CTX_free(context);
    return ok;
}

bool srv_verify(const srv_signer *signer, const img_span *pieces, size_t count, size_t size,
                img_span offered)
{
    srv_digest digest;
    char right[SRV_BASE64_LENGTH(SRV_DIGEST_SIZE) + 1];
    if (!size || size > SRV_DIGEST_SIZE || !srv_sign(signer, pieces, count, &digest))
        return false;
    srv_base64url_encode((img_span){ digest.bytes, size }, right);
    return srv_same_bytes(offered, srv_span_of(right));
}

bool srv_same_bytes(img_span a, img_span b)
{
    return a.size == b.size && CRYPTO_memcmp(a.data, b.data, a.size) == 0;
}

void srv_base64url_encode(img_span bytes, char *out)
{
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = (bits & 0xff) << 8 | bytes.data[i];
        for (count += 8; count >= 6; count -= 6)
            *out++ = base64url[bits >> (count - 6) & 63];
    }
    if (count)
        *out++ = base64url[bits << (6 - count) & 63];
    *out = '\0';
}

bool srv_base64url_decode(img_span text, uint8_t *out, size_t *size)
{
    unsigned bits = 0, count = 0;
    *size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = text.data[i] ? strchr(base64url, text.data[i]) : NULL;
        if (!digit)
            return false;
        bits = (bits & 0xff) << 6 | (unsigned)(digit - base64url);
        if ((count += 6) >= 8)
            out[(*size)++] = (uint8_t)(bits >> (count -= 8));
    }
    return count < 6;
}

bool srv_hex_decode(img_span text, uint8_t *out, size_t *size)
{
    for (*size = 0; *size < text.size / 2; ++*size) {
        const int high = OPENSSL_hexchar2int(text.data[2 * *size]);
        const int low = OPENSSL_hexchar2int(text.data[2 * *size + 1]);
        if (high < 0 || low < 0)
            return false;
        out[*size] = (uint8_t)(high << 4 | low);
    }
    return text.size % 2 == 0;
}
