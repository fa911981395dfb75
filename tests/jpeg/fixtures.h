/* Seeded JPEGs for tests, made with libjpeg. */
#ifndef TEST_JPEG_FIXTURES_H
#define TEST_JPEG_FIXTURES_H

#include "imaging/jpeg/decode.h"
#include "tests/support/support.h"

typedef enum { TEST_PICTURE, TEST_FLAT, TEST_ON_WHITE, TEST_NOISE } test_jpeg_content;

typedef enum {
    TEST_STANDARD_TABLES,
    TEST_OPTIMIZED_TABLES,
    TEST_SHARED_TABLES, /* every component uses luma's, so the bits do not tell them apart */
} test_jpeg_tables;

typedef struct {
    img_size size;
    img_model model;
    uint8_t h[IMG_MAX_PLANES], v[IMG_MAX_PLANES]; /* sampling factors; 0 means 1 */
    unsigned quality;                             /* under 24, quantisers take 16 bits */
    test_jpeg_tables tables;
    unsigned restart_interval; /* in MCUs */
    test_jpeg_content content;
    bool progressive, arithmetic;
    uint32_t script; /* the seed of a progression's scans; 0: libjpeg's own */
} test_jpeg_spec;

/* Any kind of `simple` JPEG, with sides up to `max_side`. */
test_jpeg_spec test_jpeg_random_spec(test_random *, uint32_t max_side);

/* Free its data. */
img_bytes test_jpeg_make(test_random *, const test_jpeg_spec *);

/* The same with content of your own, in planes that all have the full size. */
img_bytes test_jpeg_encode(const img_image *, const test_jpeg_spec *);

img_jpeg_scale test_jpeg_random_scale(test_random *);

/* One to three random changes, anywhere: to a bit, to a byte, a marker put in, or the end cut. */
void test_jpeg_mutate(test_random *, img_bytes *file);

#endif
