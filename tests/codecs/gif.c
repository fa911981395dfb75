#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/palette.h"
#include "tests/codecs/files.h"

/* Pieces of files. The pixels are a 2 x 1 frame of index 0, then index 1. */
#define SCREEN(width, height, flags) "GIF89a" width "\0" height "\0" flags "\0\0"
#define RED_BLUE "\xff\0\0\0\0\xff"
#define FRAME_AT(x, y, flags) "," x "\0" y "\0\2\0\1\0" flags
#define PIXELS "\2\2\x44\x0a\0"
#define CLEAR(index) "!\xf9\4\1\0\0" index "\0"
#define PLAIN SCREEN("\2", "\1", "\x80") RED_BLUE
#define FRAME FRAME_AT("\0", "\0", "\0") PIXELS

static const uint32_t red = 0xFF0000FF, blue = 0x0000FFFF, black = 0x000000FF, white = 0xFFFFFFFF;
static const img_span no_profile = { 0 };

static uint32_t visible_pixel(const img_image *image, uint32_t x, uint32_t y)
{
    const uint32_t pixel = test_pixel(image, x, y);
    return pixel & 0x80 ? pixel | 0xFF : 0;
}

static void the_first_frame_lands_on_the_canvas(void **state)
{
    (void)state;
    const struct {
        img_span file;
        unsigned frames;
        bool alpha;
        uint32_t pixels[2];
    } cases[] = {
        { TEST_BYTES(PLAIN FRAME ";"), 1, false, { red, blue } },
        { TEST_BYTES(PLAIN FRAME), 1, false, { red, blue } },
        { TEST_BYTES(PLAIN FRAME "\0" CLEAR("\0") FRAME ",\0"), 2, false, { red, blue } },
        { TEST_BYTES(PLAIN CLEAR("\1") FRAME), 1, true, { red, 0 } },
        { TEST_BYTES(PLAIN CLEAR("\xff") FRAME), 1, false, { red, blue } },
        { TEST_BYTES(PLAIN FRAME_AT("\0", "\0", "\x80") "\0\0\xff\0\0\0" PIXELS),
          1,
          false,
          { blue, black } },
        { TEST_BYTES(SCREEN("\2", "\1", "\0") FRAME), 1, false, { black, white } },
        { TEST_BYTES(SCREEN("\0", "\0", "\x80") RED_BLUE FRAME), 1, false, { red, blue } },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_probe probe = test_probe(cases[i].file);
        require(probe.size.width == 2 && probe.size.height == 1);
        require(probe.frames == cases[i].frames && probe.alpha == cases[i].alpha);
        const img_image got = test_decode(cases[i].file);
        for (uint32_t x = 0; x < 2; x++)
            assert_int_equal(visible_pixel(&got, x, 0), cases[i].pixels[x]);
        free(got.data);
    }
}

static void the_canvas_grows_to_hold_the_first_frame(void **state)
{
    (void)state;
    const img_image got = test_decode(TEST_BYTES(PLAIN FRAME_AT("\1", "\7", "\0") PIXELS));
    require(got.layout.planes->width == 3 && got.layout.planes->height == 8);
    assert_int_equal(visible_pixel(&got, 0, 7), 0);
    assert_int_equal(visible_pixel(&got, 1, 7), red);
    assert_int_equal(visible_pixel(&got, 2, 7), blue);
    free(got.data);
}

static void a_profile_is_joined(void **state)
{
    (void)state;
    img_probe probe = test_probe(TEST_BYTES(PLAIN "!\xff\013ICCRGBG1012\2xy\1z\0" FRAME));
    require(probe.icc.size == 3);
    assert_memory_equal(probe.icc.data, "xyz", 3);
    img_probe_clear(&probe);
}

static void damage_is_refused(void **state)
{
    (void)state;
    test_assert_damaged(TEST_BYTES(PLAIN ";"), "first frame");
    test_assert_damaged(TEST_BYTES(PLAIN FRAME_AT("\0", "\0", "\0") "\2\2\x44"), "cut short");
    test_random random = { 1 };
    const img_image picture = test_plain_picture(&random, IMG_RGB, true, (img_size){ 17, 11 });
    const img_bytes file =
        test_encode(&picture, (img_encoding){ IMG_GIF, .colors = 8 }, no_profile);
    test_assert_survives_damage(&random, test_span(file));
    free(file.data);
    free(picture.data);
}

/* Entries near each other are the hardest for the look-up. Entry 0 is the transparent one. */
static void paint_from_palette(test_random *random, const img_image *picture, unsigned count)
{
    const img_layout *layout = &picture->layout;
    const uint32_t spread = test_next(random) % 2 ? 255 : 7;
    uint8_t colors[256][IMG_MAX_PLANES];
    for (unsigned i = 0; i < count; i++) {
        for (unsigned plane = 0; plane < IMG_MAX_PLANES; plane++) {
            const bool alpha = plane == img_model_planes(layout->model);
            colors[i][plane] = (uint8_t)(alpha ? 127 + (i > 0) : test_between(random, 0, spread));
        }
    }
    for (uint32_t y = 0; y < layout->planes[0].height; y++) {
        for (uint32_t x = 0; x < layout->planes[0].width; x++) {
            const uint8_t *color = colors[test_between(random, 0, count - 1)];
            for (unsigned plane = 0; plane < layout->plane_count; plane++)
                img_row(picture, plane, y)[x] = color[plane];
        }
    }
}

static void few_colors_come_back_exactly(void **state)
{
    (void)state;
    test_random random = { 2 };
    for (unsigned i = 0; i < 96; i++) {
        const img_size size = { test_between(&random, 1, 70), 1 + i / 2 };
        const img_image picture = test_plain_picture(&random, i & 1, i & 2, size);
        const unsigned colors = i % 3 ? test_between(&random, 2, 256) : 256;
        paint_from_palette(&random, &picture, i < 8 ? 1 : colors);
        const img_encoding encoding = { IMG_GIF, .progressive = i & 4, .colors = colors };
        const img_bytes file = test_encode(&picture, encoding, no_profile);
        assert_int_equal(test_probe(test_span(file)).progressive, encoding.progressive);
        const img_image got = test_decode(test_span(file));
        for (uint32_t y = 0; y < size.height; y++) {
            for (uint32_t x = 0; x < size.width; x++)
                assert_int_equal(visible_pixel(&got, x, y), visible_pixel(&picture, x, y));
        }
        free(got.data);
        free(file.data);
        free(picture.data);
    }
}

/* Of the pictures averaged over squares, as the eye sees dithering. */
static double psnr_over_squares(const img_image *a, const img_image *b, uint32_t side)
{
    const img_size size = { a->layout.planes[0].width / side, a->layout.planes[0].height / side };
    double squares = 0;
    for (uint32_t i = 0; i < 3 * size.width * size.height; i++) {
        const uint32_t left = i / 3 % size.width * side, top = i / 3 / size.width * side;
        double apart = 0;
        for (uint32_t y = top; y < top + side; y++) {
            for (uint32_t x = left; x < left + side; x++)
                apart += img_row(a, i % 3, y)[x] - img_row(b, i % 3, y)[x];
        }
        squares += pow(apart / (side * side), 2);
    }
    return 10 * log10(255.0 * 255 * 3 * size.width * size.height / squares);
}

static void many_colors_are_dithered(void **state)
{
    (void)state;
    const img_image picture =
        test_plain_picture(&(test_random){ 3 }, IMG_RGB, false, (img_size){ 400, 300 });
    const img_encoding encoding = { IMG_GIF, .colors = 256 };
    const img_bytes file = test_encode(&picture, encoding, no_profile);
    const img_image got = test_decode(test_span(file));
    assert_true(psnr_over_squares(&got, &picture, 1) > 39);
    assert_true(psnr_over_squares(&got, &picture, 4) > 52);
    free(got.data);
    free(file.data);
    free(picture.data);
}

/* A lone pixel has no error to take on, so it must get the nearest entry. */
static void the_look_up_finds_the_nearest(void **state)
{
    (void)state;
    test_random random = { 4 };
    for (unsigned round = 0; round < 300; round++) {
        img_palette palette = { .count = test_between(&random, 1, 256) };
        test_fill(&random, palette.colors, sizeof palette.colors);
        const img_image dot = test_plain_picture(&random, IMG_RGB, false, (img_size){ 1, 1 });
        test_fill(&random, dot.data, dot.layout.bytes);
        const img_color_row row = img_color_row_at(&dot, 0);
        const img_color color = img_color_row_get(&row, 0);
        uint8_t index;
        require(img_palette_map(&palette, &dot, &index));
        for (unsigned i = 0; i < palette.count; i++)
            require(img_palette_rank(&palette, index, color) >> 8 <=
                    img_palette_rank(&palette, i, color) >> 8);
        free(dot.data);
    }
}

static void the_limit_counts_the_transparent_entry(void **state)
{
    (void)state;
    test_random random = { 5 };
    for (unsigned limit = 2; limit <= 256; limit += 1 + limit / 2) {
        const img_image picture = test_plain_picture(&random, IMG_RGB, true, (img_size){ 90, 60 });
        img_palette palette;
        require(img_palette_choose(&palette, &picture, limit));
        require(palette.transparent && palette.count == limit - 1);
        free(picture.data);
    }
}

/* A case names the pixels of its first frame. Skipped: those with none, those that make one frame
 * of several images, and those with no image or with codes wider than GIF allows. */
static void check_suite_case(const char *path, img_span config, void *checked)
{
    static const char key[] = "\npixels = ";
    const char *value = memmem(config.data, config.size, key, strlen(key));
    /* The suite clips a first frame that passes the canvas, and browsers do not. */
    const bool clipped = strstr(path, "/image-overlap-bg") || strstr(path, "/image-outside-bg");
    if (!value || clipped || strstr(path, "/no-data") || strstr(path, "/image-zero") ||
        strstr(path, "/max-codes"))
        return;
    value += strlen(key);
    char name[4096];
    snprintf(name, sizeof name, "%.*s.gif", (int)(strrchr(path, '.') - path), path);
    const img_bytes file = test_read_file(name);
    snprintf(name, sizeof name, "%.*s/%.*s", (int)(strrchr(path, '/') - path), path,
             (int)((const char *)rawmemchr(value, '\n') - value), value);
    const img_bytes wanted = test_read_file(name);

    img_probe probe = test_probe(test_span(file));
    const img_image got = test_decode(test_span(file));
    require(wanted.size == (size_t)4 * probe.size.width * probe.size.height);
    const bool combined = strstr(path, "/images-") || strstr(path, "/high-color") ||
                          strstr(path, "/dispose-restore-previous");
    for (size_t i = 0; !combined && i < wanted.size / 4; i++) {
        const uint32_t pixel = wanted.data[4 * i + 3] ? img_be32(wanted.data + 4 * i) : 0;
        if (visible_pixel(&got, i % probe.size.width, i / probe.size.width) != pixel)
            fail_msg("%s differs at pixel %zu", path, i);
    }
    *(unsigned *)checked += !combined;
    img_probe_clear(&probe);
    free(got.data);
    free(wanted.data);
    free(file.data);
}

static void check_frames(const char *path, img_span file, void *frames)
{
    (void)path;
    assert_int_equal(test_probe(file).frames, *(unsigned *)frames);
    free(test_decode(file).data);
}

static void the_public_suite_is_read(void **state)
{
    (void)state;
    unsigned checked = 0;
    test_each_image("gif-suite/*.conf", check_suite_case, &checked);
    assert_true(checked > 60);
    test_each_image("gif-real/rotating-earth.gif", check_frames, &(unsigned){ 44 });
    test_each_image("gif-real/animated-loop-3.gif", check_frames, &(unsigned){ 10 });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_frame_lands_on_the_canvas),
        cmocka_unit_test(the_canvas_grows_to_hold_the_first_frame),
        cmocka_unit_test(a_profile_is_joined),
        cmocka_unit_test(damage_is_refused),
        cmocka_unit_test(few_colors_come_back_exactly),
        cmocka_unit_test(many_colors_are_dithered),
        cmocka_unit_test(the_look_up_finds_the_nearest),
        cmocka_unit_test(the_limit_counts_the_transparent_entry),
        cmocka_unit_test(the_public_suite_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
