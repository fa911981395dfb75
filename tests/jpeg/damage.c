/* Flaws that lose pixels are refused, and those that lose none are not. */
#include "tests/jpeg/decoding.h"
#include "tests/jpeg/edits.h"

typedef enum { PLAIN, RESTARTS, PROGRESSIVE, ARITHMETIC, CMYK, KINDS } kind;

static const img_jpeg_scale scale = { { 8, 5, 3, 2 } };

static img_bytes make(kind which)
{
    const test_jpeg_spec spec = { .size = { 203, 150 },
                                  .model = which == CMYK ? IMG_CMYK : IMG_YCBCR,
                                  .h = { 2 },
                                  .v = { 2 },
                                  .quality = 90,
                                  .restart_interval = which == RESTARTS ? 3 : 0,
                                  .progressive = which == PROGRESSIVE,
                                  .arithmetic = which == ARITHMETIC };
    return test_jpeg_make(&(test_random){ 1 }, &spec);
}

/* These two free the file. */
static void assert_unharmed(img_bytes file, kind which)
{
    const img_bytes original = make(which);
    const test_jpeg_outcome wanted = test_jpeg_decode(test_span(original), scale);
    const test_jpeg_outcome got = test_jpeg_decode(test_span(file), scale);
    require(got.status == IMG_OK && got.by_host == (which <= PROGRESSIVE));
    test_assert_same_image(&got.image, &wanted.image);
    free(got.image.data);
    free(wanted.image.data);
    free(original.data);
    free(file.data);
}

static void assert_damaged(img_bytes file, const char *cause)
{
    const test_jpeg_outcome got = test_jpeg_decode(test_span(file), scale);
    assert_int_equal(got.status, IMG_DAMAGED);
    if (!strstr(got.error.text, cause))
        fail_msg("\"%s\" does not mention \"%s\"", got.error.text, cause);
    free(got.image.data);
    free(file.data);
}

static void odd_endings_are_harmless(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
    } endings[] = { { "", 0 },
                    { "\xFF", 1 },
                    { "\xFF\xFF\xFF\xD9", 4 },
                    { "\xFF\xD9\0ftyp\xFF\xDA", 9 },
                    { "\xFF\xD3\xFF\xD9", 4 },
                    { "\xFF\xD8\xFF\xC0", 4 } };
    for (kind which = PLAIN; which < KINDS; which++) {
        for (size_t i = 0; i < IMG_COUNT(endings); i++) {
            img_bytes file = make(which);
            splice(&file, file.size - 2, 2, endings[i].bytes, endings[i].size);
            assert_unharmed(file, which);
        }
    }
}

static void extraneous_bytes_are_harmless(void **state)
{
    (void)state;
    uint8_t junk[3000];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = i % 2 ? 0 : 0xFF; /* all ones, which is no code */
    for (kind which = PLAIN; which <= PROGRESSIVE; which++) {
        img_bytes file = make(which);
        splice(&file, file.size - 2, 0, junk, sizeof junk);
        if (which == RESTARTS) {
            splice(&file, find_marker(file, 0, RST0 + 2), 0, junk, 100);
            splice(&file, find_marker(file, 0, RST0 + 4), 0, "\xFF\xFF", 2);
        }
        splice(&file, find_marker(file, 0, DQT), 0, "junk\xFF\0\xFF\xD0\xFF\xFF", 10);
        assert_unharmed(file, which);
    }
}

static void odd_headers_are_harmless(void **state)
{
    (void)state;
    img_bytes file = make(PLAIN);
    file.data[find_marker(file, 0, APP0) + 9] = 7; /* JFIF's version */
    const size_t frame = find_marker(file, 0, SOF0), scan = find_marker(file, 0, SOS);
    file.data[scan + 12] = 0;    /* the last coefficient */
    file.data[scan + 13] = 0xFF; /* the approximation, just before the data */
    for (unsigned i = 0; i < 3; i++)
        file.data[frame + 10 + 3 * i] = file.data[scan + 5 + 2 * i] = 1; /* one id for all */
    remove_segments(&file, DHT);
    assert_unharmed(file, PLAIN);
}

static void truncation_is_damage(void **state)
{
    (void)state;
    for (kind which = PLAIN; which < KINDS; which++) {
        for (unsigned tenths = 1; tenths < 10; tenths++) {
            img_bytes file = make(which);
            cut_to(&file, file.size * tenths / 10);
            assert_damaged(file, "ends before");
        }
        if (which != ARITHMETIC) { /* whose data may rightly stop short */
            img_bytes file = make(which);
            splice(&file, file.size - 4, 2, "", 0);
            assert_damaged(file, "premature end");
        }
    }
}

static void a_progression_cut_between_scans_is_damage(void **state)
{
    (void)state;
    img_bytes file = make(PROGRESSIVE);
    cut_to(&file, find_marker(file, file.size / 3, SOS));
    assert_damaged(file, "ends before");
}

static void bad_codes_and_markers_are_damage(void **state)
{
    (void)state;
    for (kind which = PLAIN; which <= RESTARTS; which++) {
        img_bytes file = make(which);
        const size_t at = which == PLAIN ? file.size / 3 : find_marker(file, 0, RST0 + 5) + 2;
        splice(&file, at, 0, "\xFF\0\xFF\0\xFF\0\xFF\0\xFF\0\xFF\0", 12);
        assert_damaged(file, "bad Huffman code");
    }
    img_bytes file = make(RESTARTS);
    file.data[find_marker(file, 0, RST0 + 3) + 1] = RST0 + 4;
    assert_damaged(file, "instead of RST3");
}

static void scans_are_limited(void **state)
{
    (void)state;
    img_bytes file = make(PROGRESSIVE);
    const size_t first = find_marker(file, 0, SOS), size = find_marker(file, first, DHT) - first;
    for (unsigned i = 0; i < 256; i++)
        splice(&file, first, 0, file.data + first, size);
    assert_damaged(file, "256 scans");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_endings_are_harmless),
        cmocka_unit_test(extraneous_bytes_are_harmless),
        cmocka_unit_test(odd_headers_are_harmless),
        cmocka_unit_test(truncation_is_damage),
        cmocka_unit_test(a_progression_cut_between_scans_is_damage),
        cmocka_unit_test(bad_codes_and_markers_are_damage),
        cmocka_unit_test(scans_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
