/* Where overlays land, against a picture painted from the definition. */
#include <stdio.h>
#include <stdlib.h>

#include "imaging/codecs/bytes.h"
#include "tests/imaging/rig.h"
#include "tests/imaging/spec.h"

enum { PAPER = 255 };

static int paper(unsigned plane, uint32_t x, uint32_t y)
{
    (void)plane, (void)x, (void)y;
    return PAPER;
}

static int ink(unsigned plane, uint32_t x, uint32_t y)
{
    (void)plane;
    return (int)(x * 7 + y * 31) % PAPER;
}

static img_bytes paint(img_size size, test_painter *painter)
{
    const img_layout layout = img_layout_make(IMG_GRAY, false, size, (img_size){ 1, 1 });
    return test_paint_file(IMG_PNG, layout, (img_span){ 0 }, painter);
}

/* The overlay's own coordinate at one of the picture, or -1. */
static int under(int pixel, int start, int side, int gap, bool repeat)
{
    const int period = side + gap;
    const int place = repeat ? ((pixel - start) % period + period) % period : pixel - start;
    return place >= 0 && place < side ? place : -1;
}

static void check_one(const test_rig *rig, test_random *random, img_bytes file, img_size room)
{
    const int width = (int)test_between(random, 1, 60), height = (int)test_between(random, 1, 40);
    const int x = (int)test_between(random, 0, 140) - 70, y = (int)test_between(random, 0, 80) - 40;
    const int gap = (int)test_between(random, 0, 30);
    const bool repeat = test_between(random, 0, 2);
    char query[160];
    snprintf(query, sizeof query,
             "overlay=a&overlay-gravity=southwest&overlay-offset=%d,%d&overlay-repeat=%d&"
             "overlay-gap=%d,1",
             x, y, repeat, gap);
    const img_bytes mark = paint((img_size){ width, height }, ink);
    img_recipe recipe = test_recipe(query);
    recipe.outputs->overlay.file = img_span_of(mark);
    recipe.outputs->encoding.format = IMG_PLANES;
    img_result *result;
    img_error error;
    require(!img_process(rig->pipeline, img_span_of(file), &recipe, &result, &error));

    const img_image got = { result->outputs->layout, result->outputs->file.data };
    for (int row = 0; row < (int)room.height; row++) {
        for (int column = 0; column < (int)room.width; column++) {
            const int u = under(column, x, width, gap, repeat);
            const int v = under(row, (int)room.height - height + y, height, 1, repeat);
            if (img_row(&got, 0, row)[column] != (u < 0 || v < 0 ? PAPER : ink(0, u, v)))
                fail_msg("%s of %dx%d is wrong at %d,%d", query, width, height, column, row);
        }
    }
    img_result_destroy(&result);
    img_recipe_clear(&recipe);
    free(mark.data);
}

static void offsets_and_tiles_are_exact(void **state)
{
    const img_size room = { 53, 35 };
    const img_bytes file = paint(room, paper);
    test_random random = { 7 };
    for (int i = 0; i < 200; i++)
        check_one(*state, &random, file, room);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(offsets_and_tiles_are_exact) };
    return cmocka_run_group_tests(tests, test_rig_set_up, test_rig_tear_down);
}
