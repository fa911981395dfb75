#include "server/source/keyring.h"

#include <stdlib.h>

#include "imaging/options/values.h"
#include "server/signature.h"

struct srv_keyring {
    size_t count;
    srv_signer *signers[];
};

img_status srv_keyring_create(srv_keyring **out, const char *keys, img_error *error)
{
    img_text rest = img_text_of(keys);
    const size_t count = IMG_MAX(img_list_count(rest), 1);
    srv_keyring *ring = *out = calloc(1, sizeof *ring + count * sizeof(srv_signer *));
    img_status status = ring ? IMG_OK : img_fail_no_memory(error);
    for (; ring && !status && ring->count < count; ring->count++) {
        const img_text key = img_list_take(&rest);
        if (key.size < SRV_LEAST_KEY_LENGTH)
            status = img_fail(error, IMG_BAD_OPTION,
                              "each of signing-keys needs %d characters or more, and key %zu has "
                              "%zu; openssl rand -hex 32 makes one",
                              SRV_LEAST_KEY_LENGTH, ring->count + 1, key.size);
        else if (!(ring->signers[ring->count] =
                       srv_signer_create((img_span){ (const uint8_t *)key.data, key.size })))
            status = img_fail_no_memory(error);
    }
    if (status)
        srv_keyring_destroy(out);
    return status;
}

void srv_keyring_destroy(srv_keyring **ring)
{
    for (size_t i = 0; *ring && i < (*ring)->count; i++)
        srv_signer_destroy(&(*ring)->signers[i]);
    free(*ring);
    *ring = NULL;
}

srv_verdict srv_keyring_judge(const srv_keyring *ring, const char *target)
{
    static const char name[] = "signature=";
    const char *mark = strchr(target, '?');
    while (mark && strncmp(mark + 1, name, strlen(name)) != 0)
        mark = strchr(mark + 1, '&');
    if (!mark)
        return SRV_UNSIGNED;

    const char *value = mark + 1 + strlen(name), *end = strchrnul(value, '&');
    const bool last = !*end;
    const img_span offered = { (const uint8_t *)value, end - value };
    const img_span signed_text[] = { { (const uint8_t *)target, mark + !last - target },
                                     srv_span_of(end + !last) };
    for (size_t i = 0; i < ring->count; i++) {
        if (srv_verify(ring->signers[i], signed_text, 2, SRV_DIGEST_SIZE, offered))
            return SRV_SIGNED;
    }
    return SRV_FORGED;
}
