/* What every test needs: cmocka, seeded randomness, pictures, and the optional public images. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/ce.h"
#include "imaging/image.h"

/* Like assert_true, but the static analyser can see that it does not return. */
#define require(condition) ((condition) ? (void)0 : test_abandon(#condition, __FILE__, __LINE__))
_Noreturn void test_abandon(const char *condition, const char *file, int line);

typedef struct {
    uint64_t state; /* the seed */
} test_random;

uint32_t test_next(test_random *);
uint32_t test_between(test_random *, uint32_t low, uint32_t high); /* both included */
void test_fill(test_random *, void *bytes, size_t size);

/* Gradients, edges and some grain in every plane. Free its data. */
img_image test_picture(test_random *, img_layout);

void test_assert_same_image(const img_image *got, const img_image *wanted);

/* On $IMGCL_DEVICES unless the params name some, and with its warnings printed. */
ce_engine *test_engine(ce_engine_params);

/* The state of a group that tests one program on every device. */
typedef struct {
    ce_engine *engine;
    ce_program *program;
    bool small; /* under a simulator, which is too slow for large sizes */
} test_kernels;

test_kernels *test_kernels_create(const char *source);
int test_kernels_tear_down(void **state);

img_bytes test_read_file(const char *path);

/* Visits the files that match a pattern under $IMGCL_TEST_IMAGES, of which there must be some.
 * Skips the test if the variable is not set. Under a sanitizer, only the first of those over a
 * megabyte is visited. */
void test_each_image(const char *pattern, void (*visit)(const char *path, img_span, void *user),
                     void *user);

#endif
