/* Unstuffing gives back the segments that were stuffed. */
#include <stdlib.h>
#include <string.h>

#include "imaging/jpeg/scan.h"
#include "tests/support/support.h"

enum { MAX_SEGMENTS = 20, MAX_BYTES = 300, MAX_STUFFED = MAX_SEGMENTS * (4 * MAX_BYTES + 4) };

typedef struct {
    uint8_t plain[MAX_SEGMENTS * MAX_BYTES], stuffed[MAX_STUFFED];
    uint32_t ends[MAX_SEGMENTS], segments;
    size_t plain_size, stuffed_size;
} sample;

static void put_marker(test_random *random, sample *s, uint8_t code)
{
    for (unsigned count = test_next(random) % 8 ? 1 : 3; count; count--)
        s->stuffed[s->stuffed_size++] = 0xFF;
    s->stuffed[s->stuffed_size++] = code;
}

static void make_sample(test_random *random, sample *s)
{
    const uint32_t rarity = 1U << test_between(random, 0, 8);
    *s = (sample){ .segments = test_between(random, 1, MAX_SEGMENTS) };
    for (uint32_t segment = 0; segment < s->segments; segment++) {
        if (segment)
            put_marker(random, s, 0xD0 + (segment - 1) % 8);
        for (uint32_t left = test_between(random, 1, MAX_BYTES); left; left--) {
            const uint8_t byte = test_next(random) % rarity ? test_next(random) : 0xFF;
            s->plain[s->plain_size++] = byte;
            if (byte == 0xFF)
                put_marker(random, s, 0);
            else
                s->stuffed[s->stuffed_size++] = byte;
        }
        s->ends[segment] = s->plain_size;
    }
    if (test_next(random) % 2)
        put_marker(random, s, 0xD9);
}

static bool unstuffs(img_jpeg_isa isa, const sample *s, uint32_t promised)
{
    static const uint8_t zeros[IMG_JPEG_SCAN_PADDING];
    require(s->stuffed_size);
    uint8_t *stuffed = malloc(s->stuffed_size); /* so that a sanitizer knows where it ends */
    const img_jpeg_header header = { .mcus = { promised, 1 },
                                     .restart_interval = 1,
                                     .scan = { stuffed, s->stuffed_size } };
    img_jpeg_scan scan = { malloc(img_jpeg_scan_capacity(&header)),
                           .segment_ends =
                               calloc(img_jpeg_segment_count(&header), sizeof(uint32_t)) };
    require(stuffed && scan.bytes && scan.segment_ends);
    memcpy(stuffed, s->stuffed, s->stuffed_size);
    const bool regular = img_jpeg_unstuff_using(isa, &header, &scan);
    if (regular) {
        assert_int_equal(scan.size, s->plain_size);
        assert_memory_equal(scan.bytes, s->plain, scan.size);
        assert_memory_equal(scan.bytes + scan.size, zeros, sizeof zeros);
        assert_memory_equal(scan.segment_ends, s->ends, promised * sizeof(uint32_t));
    }
    free(stuffed);
    free(scan.bytes);
    free(scan.segment_ends);
    return regular;
}

static void round_trip(void **state)
{
    (void)state;
    test_random random = { 1 };
    for (unsigned i = 0; i < 2000; i++) {
        const img_jpeg_isa isa = i % 4 ? img_jpeg_best_isa() : IMG_JPEG_PORTABLE;
        sample s;
        make_sample(&random, &s);
        assert_true(unstuffs(isa, &s, s.segments));
        assert_false(unstuffs(isa, &s, s.segments + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(round_trip) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
