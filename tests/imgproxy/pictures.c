/* The pixels that options give. A pixel of the map says where it came from: its red is its column,
 * and its green its row. */
#include <stdio.h>
#include <stdlib.h>

#include "imaging/options.h"
#include "server/imgproxy/recipe.h"
#include "tests/animation/clips.h"
#include "tests/codecs/tags.h"
#include "tests/formats/shared.h"
#include "tests/imgproxy/shared.h"

#define FROM(x, y) ((uint32_t)(x) << 24 | (uint32_t)(y) << 16 | 0xff)
#define MARK 0x0000ffffU

static int map(unsigned plane, uint32_t x, uint32_t y)
{
    return (int[]){ (int)x, (int)y, 0 }[plane];
}

static int blue(unsigned plane, uint32_t x, uint32_t y)
{
    (void)x, (void)y;
    return plane == 2 ? 255 : 0;
}

static img_bytes paint(img_size size, test_painter *painter)
{
    const img_layout layout = img_layout_make(IMG_RGB, false, size, (img_size){ 1, 1 });
    return test_paint_file(IMG_PNG, layout, (img_span){ 0 }, painter);
}

/* The map, with a camera's metadata, which turns it a quarter clockwise. */
static img_bytes paint_on_its_side(void)
{
    const img_bytes plain = paint((img_size){ 200, 100 }, map);
    const img_image image = test_decode(test_span(plain));
    const img_bytes file =
        test_encode(&image, (img_encoding){ IMG_PNG, .exif = test_exif() }, (img_span){ 0 });
    free(image.data);
    free(plain.data);
    return file;
}

static img_bytes convert(const test_rig *rig, img_bytes file, const char *options)
{
    srv_imgproxy_settings settings = TEST_SETTINGS("IMGPROXY_ALLOW_SECURITY_OPTIONS=1");
    const img_size mark = { 20, 10 };
    settings.watermark = (srv_imgproxy_picture){ paint(mark, blue), mark };
    const srv_imgproxy_order order = test_order(&settings, options);
    img_probe probe = test_probe(test_span(file));
    const srv_imgproxy_job job = { &settings, &order,
                                   .input = srv_imgproxy_input_of(&probe, order.auto_rotate) };
    img_recipe recipe;
    img_result *result = NULL;
    img_error error;
    if (srv_imgproxy_recipe(&job, &recipe, &error) ||
        img_process(rig->pipeline, test_span(file), &recipe, &result, &error))
        fail_msg("%s: %s", options, error.text);
    require(result);
    const img_bytes made = result->outputs->file;
    result->outputs->file.data = NULL;
    img_result_destroy(&result);
    img_recipe_clear(&recipe);
    img_probe_clear(&probe);
    srv_imgproxy_settings_clear(&settings);
    return made;
}

typedef struct {
    const char *options;
    uint32_t x, y, pixel;
} sight;

#define SEE(rig, file, ...) see(rig, file, (const sight[]){ __VA_ARGS__, { NULL, 0, 0, 0 } })
#define SEE_MAP(rig, ...) SEE(rig, paint((img_size){ 200, 100 }, map), __VA_ARGS__)

/* Takes the file. */
static void see(const test_rig *rig, img_bytes file, const sight *sights)
{
    for (const sight *each = sights; each->options; each++) {
        const img_bytes made = convert(rig, file, each->options);
        const img_image image = test_decode(test_span(made));
        require(each->x < image.layout.planes->width && each->y < image.layout.planes->height);
        const uint32_t got = test_pixel(&image, each->x, each->y);
        if (got != each->pixel)
            fail_msg("%s has %08x at %u,%u", each->options, got, each->x, each->y);
        free(image.data);
        free(made.data);
    }
    free(file.data);
}

static void gravity_chooses_what_is_cut(void **state)
{
    SEE_MAP(*state, { "rs:fill:50:100", 0, 0, FROM(76, 0) },
            { "rs:fill:50:100/g:ea:7", 49, 99, FROM(192, 99) },
            { "rs:fill:51:100/g:fp:0.3:0.9", 0, 0, FROM(35, 0) },
            { "rs:fill:200:33/g:so", 0, 0, FROM(0, 67) },
            { "rs:fill:300:300:1/g:we:30/ra:nearest", 2, 5, FROM(10, 1) },
            { "c:40:30", 0, 0, FROM(80, 36) }, { "c:40:30:soea:5:0.1", 39, 29, FROM(194, 89) },
            { "c:0.5:0/g:ea/rs:fill:20:100", 0, 0, FROM(180, 0) },
            { "c:100:50:we/rs:fill:20:50/g:ea", 0, 0, FROM(80, 26) });
}

static void places_are_of_the_turned_picture(void **state)
{
    SEE_MAP(*state, { "rot:90", 0, 0, FROM(0, 99) }, { "rot:180", 0, 0, FROM(199, 99) },
            { "rot:270", 0, 0, FROM(199, 0) }, { "fl:1:0", 0, 0, FROM(199, 0) },
            { "fl:0:1/rot:90", 0, 0, FROM(199, 99) },
            { "rot:90/c:10:10:nowe:3:5", 0, 0, FROM(5, 96) });
    SEE(*state, paint_on_its_side(), { "", 99, 199, FROM(199, 0) },
        { "ar:0", 199, 0, FROM(199, 0) }, { "c:10:10:noea:3:5", 9, 0, FROM(5, 3) },
        { "rot:90", 0, 0, FROM(199, 99) }, { "rs:fill:100:20/g:so/fl:1", 0, 0, FROM(180, 0) });
}

static void new_pixels_are_clear_or_the_background(void **state)
{
    SEE_MAP(*state, { "s:300:300:0:1", 50, 100, FROM(0, 0) }, { "s:300:300:0:1", 49, 100, 0 },
            { "s:300:300:0:1:soea:4:6/pd:1:2", 98, 195, FROM(0, 0) },
            { "s:300:300/exar:1:no/bg:102030", 0, 100, 0x102030ff },
            { "pd:3/bl:2/br:20/bg:1:2:3", 2, 2, 0x010203ff });
}

static void watermarks_land_where_imgproxy_puts_them(void **state)
{
    SEE_MAP(*state, { "wm:1", 90, 46, MARK }, { "wm:1", 89, 46, FROM(89, 46) },
            { "wm:1:soea:5:6", 194, 93, MARK }, { "wm:1:soea:5:6", 194, 94, FROM(194, 94) },
            { "wm:1:nowe:-15:-5", 4, 4, MARK }, { "wm:1:nowe:-15:-5", 5, 4, FROM(5, 4) },
            { "wm:0.2:nowe", 10, 5, 0x080433ff }, { "wm:1:nowe:::0.5", 99, 49, MARK },
            { "wm:1:nowe:::1e9", 199, 99, MARK }, { "wm:1:nowe/pd:30", 0, 0, MARK },
            { "wm:1:re:10:10", 0, 5, MARK }, { "wm:1:re:10:10", 20, 5, FROM(20, 5) },
            { "wm:1:re:10:10", 199, 94, MARK }, { "wm:1:re:10:10", 199, 95, FROM(199, 95) },
            { "wm:0", 100, 50, FROM(100, 50) });
}

static void colours_are_adjusted(void **state)
{
    SEE_MAP(*state, { "br:10", 100, 50, 0x6e3c0aff }, { "a:-60", 100, 50, 0x280000ff },
            { "co:0", 100, 50, 0x808080ff }, { "sa:0", 100, 50, 0x393939ff },
            { "mc:1", 100, 50, 0x393939ff }, { "pix:11", 12, 0, FROM(16, 5) });
}

static int speckled_corner(unsigned plane, uint32_t x, uint32_t y)
{
    return x >= 150 && x < 180 && y >= 60 && y < 90 ? (int)((x + y + plane) % 2 * 255) : 7;
}

static void smart_gravity_finds_the_detail(void **state)
{
    const img_bytes file = paint((img_size){ 200, 100 }, speckled_corner);
    static const char *const options[] = { "c:40:40:sm", "c:0:40:so/rs:fill:40:40/g:sm" };
    for (size_t i = 0; i < IMG_COUNT(options); i++) {
        const img_bytes made = convert(*state, file, options[i]);
        const img_image image = test_decode(test_span(made));
        assert_int_not_equal(test_pixel(&image, 20, 20), 0x070707ff);
        free(image.data);
        free(made.data);
    }
    free(file.data);
}

static void metadata_never_turns_the_result(void **state)
{
    static const struct {
        const char *options;
        img_metadata_choice kept;
    } cases[] = { { "ar:0", IMG_METADATA_COPYRIGHT },
                  { "kcr:0", IMG_METADATA_NONE },
                  { "sm:0/ar:0", IMG_METADATA_ALL } };
    const img_bytes file = paint_on_its_side();
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_bytes made = convert(*state, file, cases[i].options);
        img_probe probe = test_probe(test_span(made));
        assert_int_equal(probe.orientation, 1);
        test_assert_exif_kept(test_span(made), cases[i].kept);
        img_probe_clear(&probe);
        free(made.data);
    }
    free(file.data);
}

static void extra_frames_are_dropped(void **state)
{
    test_random random = { 5 };
    test_clip shown;
    const img_bytes file = test_make_gif(&random, (img_size){ 30, 20 }, 6, true, &shown);
    const img_bytes made = convert(*state, file, "maf:4");
    const test_clip played = test_play(made);
    shown.frames = 4;
    test_assert_same_clip(&played, &shown);
    free(played.pixels);
    free(shown.pixels);
    free(made.data);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gravity_chooses_what_is_cut),
        cmocka_unit_test(places_are_of_the_turned_picture),
        cmocka_unit_test(new_pixels_are_clear_or_the_background),
        cmocka_unit_test(watermarks_land_where_imgproxy_puts_them),
        cmocka_unit_test(colours_are_adjusted),
        cmocka_unit_test(smart_gravity_finds_the_detail),
        cmocka_unit_test(metadata_never_turns_the_result),
        cmocka_unit_test(extra_frames_are_dropped),
    };
    return cmocka_run_group_tests(tests, test_start_rig, test_stop_rig);
}
