#include "tests/support/support.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void test_abandon(const char *condition, const char *file, int line)
{
    _assert_true(0, condition, file, line);
    abort();
}

uint32_t test_next(test_random *random)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random->state ^ random->state >> 29) * 0xBF58476D1CE4E5B9U >> 32);
}

uint32_t test_between(test_random *random, uint32_t low, uint32_t high)
{
    return low + (uint32_t)(test_next(random) * ((uint64_t)high - low + 1) >> 32);
}

void test_fill(test_random *random, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)test_next(random);
}

img_image test_picture(test_random *random, img_layout layout)
{
    const img_image image = { layout, calloc(1, layout.bytes) };
    require(image.data);
    for (unsigned i = 0; i < layout.plane_count; i++) {
        const img_plane *plane = &layout.planes[i];
        const uint32_t tile = test_between(random, 9, 60), grain = test_between(random, 1, 15);
        for (uint32_t y = 0; y < plane->height; y++) {
            for (uint32_t x = 0; x < plane->width; x++) {
                const uint32_t ramp = 90 * x / plane->width + 90 * y / plane->height;
                const uint32_t edge = (x / tile + y / tile) % 2 * 60;
                img_row(&image, i, y)[x] = (uint8_t)(ramp + edge + test_between(random, 0, grain));
            }
        }
    }
    return image;
}

void test_assert_same_image(const img_image *got, const img_image *wanted)
{
    require(got->layout.plane_count == wanted->layout.plane_count);
    for (unsigned i = 0; i < wanted->layout.plane_count; i++) {
        const img_plane *plane = &wanted->layout.planes[i];
        require(got->layout.planes[i].width == plane->width);
        require(got->layout.planes[i].height == plane->height);
        for (uint32_t y = 0; y < plane->height; y++) {
            const uint8_t *a = img_row(got, i, y), *b = img_row(wanted, i, y);
            for (uint32_t x = 0; x < plane->width; x++) {
                if (a[x] != b[x])
                    fail_msg("plane %u at %u,%u of %ux%u is %u, not %u", i, x, y, plane->width,
                             plane->height, a[x], b[x]);
            }
        }
    }
}

img_bytes test_read_file(const char *path)
{
    FILE *in = fopen(path, "rb");
    require(in && fseek(in, 0, SEEK_END) == 0);
    img_bytes file = { .size = (size_t)ftell(in) };
    file.data = malloc(IMG_MAX(file.size, 1));
    require(file.data && fseek(in, 0, SEEK_SET) == 0);
    require(fread(file.data, 1, file.size, in) == file.size);
    fclose(in);
    return file;
}

void test_each_image(const char *pattern, void (*visit)(const char *path, img_span, void *user),
                     void *user)
{
    const char *folder = getenv("IMGCL_TEST_IMAGES");
    if (!folder || !*folder) {
        skip();
        return;
    }
    char full[4096];
    snprintf(full, sizeof full, "%s/%s", folder, pattern);
    glob_t found;
    require(glob(full, 0, NULL, &found) == 0);
    for (size_t i = 0, large = 0; i < found.gl_pathc; i++) {
        const img_bytes file = test_read_file(found.gl_pathv[i]);
        if (!TEST_SANITIZED || file.size < 1 << 20 || !large++)
            visit(found.gl_pathv[i], (img_span){ file.data, file.size }, user);
        free(file.data);
    }
    globfree(&found);
}

static void print_log(void *user, ce_log_level level, const char *text)
{
    (void)user;
    if (level <= CE_LOG_WARNING)
        print_message("%s\n", text);
}

ce_engine *test_engine(ce_engine_params params)
{
    if (!params.devices)
        params.devices = getenv("IMGCL_DEVICES");
    if (!params.log)
        params.log = print_log;
    ce_engine *engine;
    ce_error error;
    if (ce_engine_create(&engine, &params, &error))
        fail_msg("%s", error.text);
    return engine;
}

test_kernels *test_kernels_create(const char *source)
{
    test_kernels *kernels = calloc(1, sizeof *kernels);
    require(kernels);
    kernels->small = getenv("IMGCL_TEST_SMALL");
    kernels->engine = test_engine((ce_engine_params){ 0 });
    require(!strstr(source, "#include")); /* or the engine would never cache it */
    const ce_program_params params = { "test", .source = source };
    require(!ce_program_create(&kernels->program, kernels->engine, &params, NULL));
    return kernels;
}

int test_kernels_tear_down(void **state)
{
    test_kernels *kernels = *state;
    ce_program_destroy(&kernels->program);
    ce_engine_destroy(&kernels->engine);
    free(kernels);
    return 0;
}
