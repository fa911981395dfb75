/* Text: how it is set, and what it leaves on a picture. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imaging/text/lettering.h"
#include "imaging/text/lines.h"
#include "tests/animation/clips.h"
#include "tests/imaging/rig.h"
#include "tests/imaging/spec.h"

static img_caption caption_of(const char *text, double size)
{
    img_caption caption = IMG_SPEC_DEFAULTS.caption;
    snprintf(caption.text, sizeof caption.text, "%s", text);
    caption.size = size;
    require((caption.font = img_font_find()));
    return caption;
}

static img_lettering measure(const img_caption *caption, img_size picture)
{
    img_lettering lettering;
    img_error error;
    if (img_lettering_measure(&lettering, caption, picture, &error))
        fail_msg("%s", error.text);
    return lettering;
}

static img_size block_of(const char *text, uint32_t picture_width)
{
    const img_caption caption = caption_of(text, 100);
    return measure(&caption, (img_size){ picture_width, 15 }).block;
}

static unsigned lines_of(const char *text, uint32_t picture_width)
{
    const uint32_t one = block_of("x", 1000).height;
    return (block_of(text, picture_width).height + one / 2) / one;
}

static void pairs_are_kerned_and_lines_are_broken(void **state)
{
    (void)state;
    assert_true(block_of("AV", 1000).width + 3 <
                block_of("A", 1000).width + block_of("V", 1000).width);
    assert_int_equal(block_of("e\xcc\x81\xe2\x80\x8d\x01", 1000).width,
                     block_of("\xc3\xa9", 1000).width);
    assert_int_equal(lines_of("one\r\ntwo\n\nfour", 1000), 4);

    const uint32_t width = block_of("nnn nnn", 1000).width;
    assert_int_equal(lines_of("nnn nnn   nnn\tnnn", width), 2);
    assert_int_equal(block_of("nnn nnn   nnn\tnnn", width).width, width);
    assert_int_equal(lines_of("nnn nnn nnn nnn", width - 2), 4);
    assert_int_equal(block_of("nnn-nnnn", width).width, block_of("nnnn", 1000).width);
    assert_int_equal(lines_of("nnnnnnnnnnnnn", width), 3);
    assert_int_equal(lines_of("abc", 1), 3);
}

static void by_default_it_fits_any_picture(void **state)
{
    const img_caption caption = caption_of("\xc2\xa9 2024 Jane Doe Photography", 0);
    test_random random = { 5 };
    (void)state;
    for (unsigned i = 0; i < 200; i++) {
        const img_size picture = { test_between(&random, 32, i % 2 ? 100 : 9000),
                                   test_between(&random, 24, i % 3 ? 100 : 9000) };
        const img_lettering got = measure(&caption, picture);
        assert_in_range(got.corner.x, 0, picture.width - got.block.width - 1);
        assert_in_range(got.corner.y, 0, picture.height - got.block.height - 1);
    }
    assert_int_equal(measure(&caption, (img_size){ 2400, 2400 }).size, 100);
}

static void a_window_shows_its_part_of_the_whole(void **state)
{
    const img_caption caption = caption_of("Window\nglyph", 40);
    const img_lettering lettering = measure(&caption, (img_size){ 500, 500 });
    const img_size size = lettering.block;
    const img_rect window = { 33, 17, 60, 50 };
    uint8_t *whole = calloc(size.height, size.width), part[50][60] = { { 0 } };
    (void)state;
    require(whole && size.width > 100 && size.height > 70);
    require(img_lettering_draw(&lettering, (img_rect){ 0, 0, size.width, size.height }, whole,
                               size.width));
    require(img_lettering_draw(&lettering, window, *part, sizeof *part));
    assert_non_null(memchr(part, 255, sizeof part));
    for (size_t y = 0; y < window.height; y++)
        assert_memory_equal(part[y], whole + (window.y + y) * size.width + window.x, window.width);
    free(whole);
}

/* This Georgian letter has an edge that rises by a pixel in many hundreds. */
static void a_shallow_slope_is_drawn_at_the_largest_size(void **state)
{
    (void)state;
    img_caption caption = caption_of("\u10BE", IMG_MAX_CAPTION_EM);
    char serif[256];
    snprintf(serif, sizeof serif, "%.*sSerif.ttf", (int)(strlen(caption.font) - strlen("Sans.ttf")),
             caption.font);
    if (access(caption.font = serif, R_OK) != 0)
        skip();
    const img_lettering lettering = measure(&caption, (img_size){ 3000, 3000 });
    const img_size size = lettering.block;
    uint8_t *plane = calloc(size.height, size.width);
    require(plane);
    const bool drawn = img_lettering_draw(&lettering, (img_rect){ 0, 0, size.width, size.height },
                                          plane, size.width);
    /* The letter is in one piece, so its strips meet if its solid columns do. */
    unsigned pieces = 0;
    for (size_t x = 0, before = 0; x < size.width; x++) {
        bool solid = false;
        for (size_t y = 0; y < size.height; y++)
            solid |= plane[y * size.width + x] == 255;
        pieces += solid && !before;
        before = solid;
    }
    free(plane);
    assert_true(drawn);
    assert_int_equal(pieces, 1);
}

static int paint_gray(unsigned plane, uint32_t x, uint32_t y)
{
    (void)x, (void)y;
    return plane ? 0 : 100;
}

static img_bytes gray_file(bool transparent)
{
    const img_layout layout =
        img_layout_make(IMG_GRAY, transparent, (img_size){ 200, 120 }, (img_size){ 1, 1 });
    return test_paint_file(IMG_PNG, layout, (img_span){ 0 }, paint_gray);
}

/* Around the samples of a plane that differ from its first. */
static img_rect ink_of(const img_image *image, unsigned plane)
{
    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0;
    for (uint32_t y = 0; y < image->layout.planes->height; y++) {
        for (uint32_t x = 0; x < image->layout.planes->width; x++) {
            if (img_row(image, plane, y)[x] == *img_row(image, plane, 0))
                continue;
            left = IMG_MIN(left, x), top = IMG_MIN(top, y);
            right = IMG_MAX(right, x + 1), bottom = y + 1;
        }
    }
    require(right);
    return (img_rect){ left, top, right - left, bottom - top };
}

static void it_has_its_place_size_and_colour(void **state)
{
    static const struct {
        const char *query;
        bool transparent;
        uint32_t x, y; /* about the middle of the letter */
        img_rgba wanted;
    } cases[] = {
        { "text=I&text-size=60", false, 184, 77, { 255, 255, 255, 255 } },
        { "text=I&text-size=60&text-gravity=northwest&text-color=f00",
          false,
          16,
          41,
          { 255, 0, 0, 255 } },
        { "text=I&text-size=60&text-gravity=center&text-color=00000080",
          false,
          100,
          59,
          { 50, 50, 50, 255 } },
        { "text=I&text-size=60&text-gravity=center&text-color=0000ff80",
          true,
          100,
          59,
          { 0, 0, 255, 128 } },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_bytes file = gray_file(cases[i].transparent);
        const img_image image = test_rig_picture(*state, file, cases[i].query);
        const img_rect ink = ink_of(&image, image.layout.plane_count - 1);
        assert_in_range(ink.height, 43, 45); /* DejaVu's capitals are 0.729 of the em */
        assert_in_range(ink.x + ink.width / 2, cases[i].x - 1, cases[i].x + 1);
        assert_in_range(ink.y + ink.height / 2, cases[i].y - 1, cases[i].y + 1);
        test_assert_pixel(&image, cases[i].x, cases[i].y, cases[i].wanted, 0);
        free(image.data);
        free(file.data);
    }
}

static void it_lies_over_an_overlay_on_every_frame(void **state)
{
    const test_rig *rig = *state;
    test_clip source;
    const img_bytes gif =
        test_make_gif(&(test_random){ 2 }, (img_size){ 40, 40 }, 3, true, &source);
    const img_bytes overlay = gray_file(false);
    img_recipe recipe =
        test_recipe("text=I&text-size=30&text-gravity=center&text-color=f0f&overlay-scale=0.5");
    recipe.outputs->overlay.file = (img_span){ overlay.data, overlay.size };
    img_result *result;
    img_error error;
    require(
        !img_process(rig->pipeline, (img_span){ gif.data, gif.size }, &recipe, &result, &error));
    const test_clip clip = test_play(result->outputs->file);
    assert_int_equal(clip.frames, 3);
    for (size_t i = 0; i < clip.frames; i++) {
        const uint32_t *row = test_clip_frame(&clip, i) + 20 * 40;
        assert_int_equal(row[19] & 0xFFF0F0F0, 0xFFF000F0);
        assert_int_equal(row[12] & 0xFFF0F0F0, 0xFF606060);
    }
    img_result_destroy(&result);
    img_recipe_clear(&recipe);
    free(clip.pixels);
    free(source.pixels);
    free(overlay.data);
    free(gif.data);
}

static void the_largest_text_takes_only_the_pictures_memory(void **state)
{
    const test_rig *rig = *state;
    char query[IMG_CAPTION_SIZE + 32] = "text-size=2000&text=";
    memset(query + strlen(query), 'W', IMG_CAPTION_SIZE - 1);
    const img_bytes file = gray_file(false);
    img_result *result = test_rig_run(rig, file, query);
    assert_true(img_pipeline_get_stats(rig->pipeline).memory_peak < 64 << 20);
    img_result_destroy(&result);
    free(file.data);
}

static void mistakes_name_their_cause(void **state)
{
    const test_rig *rig = *state;
    img_options *options = img_options_create();
    img_error error;
    char text[IMG_CAPTION_SIZE + 1] = "";
    assert_int_equal(img_options_set(options, "text", memset(text, 'a', IMG_CAPTION_SIZE), &error),
                     IMG_BAD_OPTION);
    assert_int_equal(img_options_set(options, "text", "caf\xe9", &error), IMG_BAD_OPTION);
    assert_non_null(strstr(error.text, "UTF-8"));
    img_options_destroy(&options);

    img_caption caption = caption_of("\xe4\xb8\xad", 0);
    img_lines *lines;
    assert_int_equal(img_lines_create(&lines, &caption, &error), IMG_BAD_OPTION);
    assert_non_null(strstr(error.text, "U+4E2D"));
    caption.font = NULL;
    assert_int_equal(img_lines_create(&lines, &caption, &error), IMG_BAD_OPTION);
    assert_non_null(strstr(error.text, "fonts-dejavu-core"));

    img_pipeline *pipeline = NULL;
    const img_pipeline_params params = { rig->engine, .font = __FILE__ };
    assert_int_equal(img_pipeline_create(&pipeline, &params, &error), IMG_BAD_OPTION);
    assert_non_null(strstr(error.text, "font "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_are_kerned_and_lines_are_broken),
        cmocka_unit_test(by_default_it_fits_any_picture),
        cmocka_unit_test(a_window_shows_its_part_of_the_whole),
        cmocka_unit_test(a_shallow_slope_is_drawn_at_the_largest_size),
        cmocka_unit_test(the_largest_text_takes_only_the_pictures_memory),
        cmocka_unit_test(it_has_its_place_size_and_colour),
        cmocka_unit_test(it_lies_over_an_overlay_on_every_frame),
        cmocka_unit_test(mistakes_name_their_cause),
    };
    return cmocka_run_group_tests(tests, test_rig_set_up, test_rig_tear_down);
}
