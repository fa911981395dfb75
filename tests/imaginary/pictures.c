/* The pixels of imaginary's calls. Those of the source say where they come from. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/codecs/metadata/metadata.h"
#include "tests/imaginary/calls.h"
#include "tests/imaging/rig.h"

#define PIPELINE "/pipeline?operations="

enum { WIDTH = 41, HEIGHT = 30, STEP = 6, BLUE = 77 };

static int paint(unsigned plane, uint32_t x, uint32_t y)
{
    return (int[]){ STEP * x, STEP * y, BLUE, x < WIDTH / 2 ? 255 : 0 }[plane];
}

static img_bytes make_png(img_size size, bool alpha, unsigned orientation)
{
    const img_layout layout = img_layout_make(IMG_RGB, alpha, size, (img_size){ 1, 1 });
    img_bytes file = test_paint_file(IMG_PNG, layout, (img_span){ 0 }, paint), exif;
    require(img_exif_rewrite(&exif, (img_span){ 0 }, IMG_METADATA_ALL, orientation, size));
    const img_encoding tagged = { .exif = img_span_of(exif) };
    require(!img_png_add_metadata(&file, &tagged, &(img_error){ 0 }));
    free(exif.data);
    return file;
}

/* Takes the file. Free the picture's data. */
static img_image call(const test_rig *rig, img_bytes file, const char *target,
                      unsigned *orientation)
{
    img_probe probe;
    img_error error;
    img_result *result;
    require(!img_probe_read(&probe, img_span_of(file), &error));
    img_recipe recipe = test_must_translate(target, &probe);
    if (img_process(rig->pipeline, probe.file, &recipe, &result, &error))
        fail_msg("%s: %s", target, error.text);
    img_probe_clear(&probe);
    require(!img_probe_read(&probe, img_span_of(result->outputs->file), &error));
    if (orientation)
        *orientation = probe.orientation;
    const img_image image = test_rig_picture(rig, result->outputs->file, "orient=false");
    img_probe_clear(&probe);
    img_result_destroy(&result);
    img_recipe_clear(&recipe);
    free(file.data);
    return image;
}

static img_image call_plain(void **state, const char *target)
{
    return call(*state, make_png((img_size){ WIDTH, HEIGHT }, false, 1), target, NULL);
}

static img_rgba from(uint32_t x, uint32_t y)
{
    return (img_rgba){ STEP * x, STEP * y, BLUE, 255 };
}

static void each_pixel_comes_from_its_place(void **state)
{
    static const struct {
        const char *target;
        uint32_t at[2], source[2];
    } cases[] = {
        { "/crop?width=10", { 0, 0 }, { 16, 0 } },
        { "/crop?width=11", { 0, 3 }, { 15, 3 } },
        { "/crop?width=10&gravity=west", { 0, 0 }, { 0, 0 } },
        { "/crop?width=10&gravity=East", { 0, 0 }, { 31, 0 } },
        { "/crop?width=10&gravity=north", { 0, 0 }, { 16, 0 } },
        { "/crop?height=9&gravity=north", { 2, 0 }, { 2, 0 } },
        { "/crop?height=9&gravity=south", { 2, 0 }, { 2, 21 } },
        { "/crop?height=9&gravity=elsewhere", { 2, 0 }, { 2, 11 } },
        { "/extract?left=7&top=5&areawidth=3&areaheight=4", { 2, 3 }, { 9, 8 } },
        { "/extract?left=7&top=5&areawidth=3&areaheight=4&flip=true", { 0, 0 }, { 33, 5 } },
        { "/flip", { 1, 2 }, { 39, 2 } },
        { "/flop", { 1, 2 }, { 1, 27 } },
        { "/flip?flop=true&flip=true", { 1, 2 }, { 39, 27 } },
        { "/rotate?rotate=90", { 1, 2 }, { 2, 28 } },
        { "/rotate?rotate=180", { 1, 2 }, { 39, 27 } },
        { "/rotate?rotate=1000", { 1, 2 }, { 38, 1 } },
        { "/rotate?rotate=90&flip=true", { 1, 2 }, { 2, 1 } },
        { "/zoom?factor=2", { 8, 3 }, { 2, 1 } },
        { "/zoom?factor=2&left=10&top=5&areawidth=9&areaheight=9", { 2, 0 }, { 4, 1 } },
        { "/resize?width=41&height=41", { 3, 5 }, { 3, 0 } },
        { "/resize?width=41&height=41", { 3, 40 }, { 3, 29 } },
        { "/resize?width=41&height=41&extend=mirror", { 3, 1 }, { 3, 3 } },
        { "/resize?width=141&height=30&extend=other", { 0, 1 }, { 32, 1 } },
        { "/watermarkimage?image=x&left=5&top=7", { 4, 7 }, { 4, 7 } },
        { "/watermarkimage?image=x&left=5&top=7", { 6, 9 }, { 1, 2 } },
        { "/watermarkimage?image=x&left=10&opacity=0.5", { 20, 3 }, { 15, 3 } },
        { PIPELINE
          "[{\"operation\":\"crop\",\"params\":{\"width\":10,\"gravity\":\"east\"}},"
          "{\"operation\":\"rotate\",\"params\":{\"rotate\":90}},{\"operation\":\"flop\"}]",
          { 0, 0 },
          { 40, 29 } },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_image image = call_plain(state, cases[i].target);
        const uint32_t x = cases[i].at[0], y = cases[i].at[1];
        const int red = img_row(&image, 0, y)[x], green = img_row(&image, 1, y)[x];
        const img_rgba wanted = from(cases[i].source[0], cases[i].source[1]);
        if (red != wanted.r || green != wanted.g)
            fail_msg("%s shows %g,%g", cases[i].target, red / 6.0, green / 6.0);
        free(image.data);
    }
}

static void colours_fill_padding_and_replace_alpha(void **state)
{
    static const struct {
        const char *target;
        bool alpha;
        img_rgba wanted; /* at the top right */
    } cases[] = {
        { "/resize?width=41&height=41&extend=black", false, { 0, 0, 0, 255 } },
        { "/resize?width=41&height=41&extend=black", true, { 0, 0, 0, 0 } },
        { "/resize?width=41&height=41&extend=white&background=9,9,9",
          true,
          { 255, 255, 255, 255 } },
        { "/resize?width=41&height=41&extend=lastpixel&background=1,+2,300",
          false,
          { 1, 2, 255, 255 } },
        { "/convert?type=png&background=10,20,30", true, { 10, 20, 30, 255 } },
        { "/convert?type=png&background=255,0,0&colorspace=bw", true, { 54, 54, 54, 255 } },
        { "/convert?type=jpeg", true, { 0, 0, 0, 255 } },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_bytes file = make_png((img_size){ WIDTH, HEIGHT }, cases[i].alpha, 1);
        const img_image image = call(*state, file, cases[i].target, NULL);
        assert_int_equal(image.layout.alpha, cases[i].wanted.a < 255);
        test_assert_pixel(&image, WIDTH - 1, 0, cases[i].wanted, 1);
        free(image.data);
    }
}

static void orientation_is_applied_once_at_its_step(void **state)
{
    const img_size size = { WIDTH, HEIGHT };
    for (unsigned tag = 1; tag <= 8; tag++) {
        const img_bytes file = make_png(size, false, tag);
        img_image wanted = test_rig_picture(*state, file, "flip=horizontal");
        unsigned kept;
        img_image got = call(*state, file, "/flip", &kept);
        test_assert_same_image(&got, &wanted);
        assert_int_equal(kept, 1);
        free(got.data);
        free(wanted.data);

        /* Mirrored as it is stored, it keeps its tag; a later step applies that. */
        got = call(*state, make_png(size, false, tag), "/flip?norotation=true", &kept);
        assert_int_equal(kept, tag);
        test_assert_pixel(&got, 0, 0, from(WIDTH - 1, 0), 0);
        free(got.data);

        const img_bytes other = make_png(size, false, tag);
        wanted = test_rig_picture(*state, other, tag > 4 ? "flip=vertical" : "flip=horizontal");
        got = call(*state, other,
                   PIPELINE "[{\"operation\":\"flip\",\"params\":{\"norotation\":true}},"
                            "{\"operation\":\"autorotate\"}]",
                   &kept);
        test_assert_same_image(&got, &wanted);
        assert_int_equal(kept, 1);
        free(got.data);
        free(wanted.data);
    }
}

static unsigned ink_in(const img_image *image, img_rect rect)
{
    unsigned ink = 0;
    for (uint32_t y = rect.y; y < rect.y + rect.height; y++) {
        for (uint32_t x = rect.x; x < rect.x + rect.width; x++)
            ink += img_row(image, 2, y)[x] != BLUE;
    }
    return ink;
}

static void text_is_tiled_unless_told_not_to_be(void **state)
{
    for (int tiled = 0; tiled < 2; tiled++) {
        char target[96];
        snprintf(target, sizeof target, "/watermark?text=H%%E4%%B8%%AD&margin=120&noreplicate=%d",
                 !tiled);
        const img_image image =
            call(*state, make_png((img_size){ 400, 400 }, false, 1), target, NULL);
        assert_int_equal(ink_in(&image, (img_rect){ 0, 0, 400, 100 }), 0);
        assert_int_equal(ink_in(&image, (img_rect){ 0, 0, 100, 400 }), 0);
        const unsigned one = ink_in(&image, (img_rect){ 100, 100, 100, 100 });
        assert_true(one > 50);
        assert_int_equal(ink_in(&image, (img_rect){ 0, 0, 350, 350 }), tiled ? 4 * one : one);
        free(image.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pixel_comes_from_its_place),
        cmocka_unit_test(colours_fill_padding_and_replace_alpha),
        cmocka_unit_test(orientation_is_applied_once_at_its_step),
        cmocka_unit_test(text_is_tiled_unless_told_not_to_be),
    };
    return cmocka_run_group_tests(tests, test_rig_set_up, test_rig_tear_down);
}
