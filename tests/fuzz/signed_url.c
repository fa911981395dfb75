/* No target is signed by accident, and every one can be. Base64 gives back what it was given. */
#include <stdio.h>
#include <stdlib.h>

#include "server/signature.h"
#include "server/source/keyring.h"
#include "tests/fuzz/target.h"

#define KEY "0123456789abcdef"

void test_fuzz_seed(void)
{
    test_fuzz_add_text("/v1/transform?source=a.jpg&signature=YWJj&width=1");
    test_fuzz_add_text("/v1/transform?source=a.jpg");
    test_fuzz_add_text("6b4F");
}

static void check_encodings(img_span input)
{
    char *text = malloc(SRV_BASE64_LENGTH(input.size) + 1);
    size_t size;
    require(text);
    require(!srv_hex_decode(input, (uint8_t *)text, &size) || size * 2 == input.size);
    require(!srv_base64url_decode(input, (uint8_t *)text, &size) ||
            SRV_BASE64_LENGTH(size) == input.size);
    srv_base64url_encode(input, text);
    require(srv_base64url_decode(srv_span_of(text), (uint8_t *)text, &size));
    require(srv_same_bytes(input, (img_span){ (const uint8_t *)text, size }));
    free(text);
}

void test_fuzz_one(img_span input)
{
    char *target = test_fuzz_text(input), *whole, signature[SRV_BASE64_LENGTH(SRV_DIGEST_SIZE) + 1];
    srv_signer *signer = srv_signer_create(srv_span_of(KEY));
    const img_span message = srv_span_of(target);
    srv_keyring *ring;
    srv_digest digest;
    img_error error;
    require(signer && srv_sign(signer, &message, 1, &digest) &&
            !srv_keyring_create(&ring, KEY, &error));
    srv_base64url_encode((img_span){ digest.bytes, sizeof digest.bytes }, signature);
    require(asprintf(&whole, "%s%csignature=%s", target, strchr(target, '?') ? '&' : '?',
                     signature) > 0);

    const srv_verdict before = srv_keyring_judge(ring, target);
    require(before != SRV_SIGNED);
    require(srv_keyring_judge(ring, whole) == (before == SRV_UNSIGNED ? SRV_SIGNED : SRV_FORGED));
    check_encodings(input);
    srv_keyring_destroy(&ring);
    srv_signer_destroy(&signer);
    free(whole);
    free(target);
}
