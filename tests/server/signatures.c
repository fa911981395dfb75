/* The signatures here were made with Python's hmac. */
#include <stdlib.h>

#include "server/signature.h"
#include "server/source/keyring.h"
#include "tests/support/support.h"

static void signatures_match_those_of_other_programs(void **state)
{
    (void)state;
    srv_signer *signer = srv_signer_create(srv_span_of("imgcl-key"));
    const img_span pieces[] = {
        srv_span_of("imgcl-salt"),
        { 0 },
        srv_span_of("/rs:fill:300:200/q:75/plain/local:///photos/cat.jpg@webp"),
    };
    const struct {
        const char *offered;
        size_t size;
        bool good;
    } cases[] = {
        { "IiGXlD2D5W-H2VQJ1FbUv_Yj4mC1m_dPVYyN3ZvHUlM", 32, true },
        { "IiGXlD2D5W8", 8, true },
        { "IiGXlD2D5W8", 32, false },
        { "IiGXlD2D5W9", 8, false }, /* the same bytes, with stray bits after them */
        { "IiGXlD2D5W8=", 8, false },
        { "JiGXlD2D5W8", 8, false },
        { "", 0, false },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++)
        assert_int_equal(
            srv_verify(signer, pieces, 3, cases[i].size, srv_span_of(cases[i].offered)),
            cases[i].good);
    srv_signer_destroy(&signer);
}

static void encodings_go_there_and_back(void **state)
{
    (void)state;
    test_random random = { 1 };
    uint8_t bytes[40], back[64];
    char text[SRV_BASE64_LENGTH(sizeof bytes) + 1];
    size_t size;
    for (size_t length = 0; length <= sizeof bytes; length++) {
        test_fill(&random, bytes, length);
        srv_base64url_encode((img_span){ bytes, length }, text);
        assert_int_equal(strlen(text), SRV_BASE64_LENGTH(length));
        assert_true(srv_base64url_decode(srv_span_of(text), (uint8_t *)text, &size));
        assert_true(
            srv_same_bytes((img_span){ bytes, length }, (img_span){ (uint8_t *)text, size }));
    }
    assert_true(srv_hex_decode(srv_span_of("6b4F"), back, &size));
    assert_true(srv_same_bytes((img_span){ back, size }, srv_span_of("kO")));
    static const char *const neither[] = { "a", "abcde", "YQ==", "a+b/", "6 b4" };
    for (size_t i = 0; i < IMG_COUNT(neither); i++) {
        assert_false(srv_base64url_decode(srv_span_of(neither[i]), back, &size));
        assert_false(srv_hex_decode(srv_span_of(neither[i]), back, &size));
    }
}

#define OLD "signature=bbxErDQZdhrSODb24BYJ3ZkAlXluVd7hYbr8rdelsow"
#define NEW "signature=OT86e8l6EO6xPxzhAemRUcfiiaEj4xqBWlhW74ZkBts"

static void a_url_is_signed_by_any_key_with_the_signature_anywhere(void **state)
{
    (void)state;
    srv_keyring *ring;
    img_error error;
    require(!srv_keyring_create(&ring, "the-new-key-0123456789, the-old-key-0123456789", &error));
    const struct {
        const char *target;
        srv_verdict verdict;
    } cases[] = {
        { "/v1/transform?source=a.jpg&width=30&" NEW, SRV_SIGNED },
        { "/v1/transform?source=a.jpg&width=30&" OLD, SRV_SIGNED },
        { "/v1/transform?source=a.jpg&" NEW "&width=30", SRV_SIGNED },
        { "/v1/transform?" NEW "&source=a.jpg&width=30", SRV_SIGNED },
        { "/v1/transform?source=a.jpg&width=30&" NEW "&width=31", SRV_FORGED },
        { "/v1/transform?source=a.jpg&width=30&" NEW "&" NEW, SRV_FORGED },
        { "/v1/transform?source=b.jpg&width=30&" NEW, SRV_FORGED },
        { "/v1/resize?source=a.jpg&width=30&" NEW, SRV_FORGED },
        { "/v1/transform?source=a.jpg&width=30&signature=", SRV_FORGED },
        { "/v1/transform?source=a.jpg&width=30&x" NEW, SRV_UNSIGNED },
        { "/v1/transform", SRV_UNSIGNED },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        if (srv_keyring_judge(ring, cases[i].target) != cases[i].verdict)
            fail_msg("%s", cases[i].target);
    }
    srv_keyring_destroy(&ring);

    static const char *const weak[] = { "", "short", "the-new-key-0123456789," };
    for (size_t i = 0; i < IMG_COUNT(weak); i++) {
        assert_int_equal(srv_keyring_create(&ring, weak[i], &error), IMG_BAD_OPTION);
        assert_non_null(strstr(error.text, "signing-keys"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_match_those_of_other_programs),
        cmocka_unit_test(encodings_go_there_and_back),
        cmocka_unit_test(a_url_is_signed_by_any_key_with_the_signature_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
