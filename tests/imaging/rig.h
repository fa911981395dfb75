/* A pipeline on an engine of its own, and files to put through it. */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include <semaphore.h>

#include "imaging/codecs/codec.h"
#include "imaging/pipeline.h"
#include "tests/support/support.h"

typedef struct {
    ce_engine *engine;
    img_pipeline *pipeline;
} test_rig;

test_rig test_rig_create(ce_engine_params, img_pipeline_params);
void test_rig_destroy(test_rig *);

img_status test_rig_try(const test_rig *, img_bytes file, const char *query, img_result **out,
                        img_error *);
img_result *test_rig_run(const test_rig *, img_bytes file, const char *query); /* must succeed */

/* A request that the test does not wait for at once. It must not move until it is finished. */
typedef struct {
    img_recipe recipe;
    img_cancellation cancellation;
    sem_t finished;
    img_result *result;
} test_request;

void test_request_start(test_request *, const test_rig *, img_bytes file, const char *query);
img_result *test_request_finish(test_request *); /* waits for it */

/* Makes a PNG, and decodes it. Free its data. */
img_image test_rig_picture(const test_rig *, img_bytes file, const char *query);

/* A JPEG of quality 100 or a PNG, whose samples `paint` gives. Free its data. */
typedef int test_painter(unsigned plane, uint32_t x, uint32_t y);
img_bytes test_paint_file(img_format, img_layout, img_span icc, test_painter *paint);

void test_assert_same_outputs(const img_result *got, const img_result *wanted);

/* Planes in order against red, green, blue and alpha. The second frees the image. */
void test_assert_pixel(const img_image *, uint32_t x, uint32_t y, img_rgba wanted, int tolerance);
void test_assert_all(img_image, img_rgba wanted, int tolerance);

/* For a group of tests whose state is a rig with default settings. */
int test_rig_set_up(void **state);
int test_rig_tear_down(void **state);

#endif
