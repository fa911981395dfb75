/* What the encoders' options and `metadata` do. */
#include <semaphore.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/pipeline/internal.h"
#include "tests/codecs/tags.h"
#include "tests/formats/shared.h"
#include "tests/imaging/spec.h"

static const img_size SIZE = { 61, 47 }, FULL = { 1, 1 };

static img_bytes busy_png(img_model model, bool alpha, img_encoding encoding)
{
    const img_image image = test_plain_picture(&(test_random){ 1 }, model, alpha, SIZE);
    encoding.format = IMG_PNG;
    const img_bytes file = test_encode(&image, encoding, (img_span){ 0 });
    free(image.data);
    return file;
}

/* Black, white, a strong colour and a translucent one. */
static int paint_quarters(unsigned plane, uint32_t x, uint32_t y)
{
    static const uint8_t colors[4][4] = {
        { 0, 0, 0, 255 }, { 255, 255, 255, 255 }, { 220, 30, 60, 255 }, { 20, 200, 90, 100 }
    };
    return colors[(x >= 32) + 2 * (y >= 24)][plane];
}

static void lossy_planes_keep_range_matrix_and_alpha(void **state)
{
    const img_bytes png = test_paint_file(IMG_PNG, img_layout_make(IMG_RGB, true, SIZE, FULL),
                                          (img_span){ 0 }, paint_quarters);
    for (unsigned i = 0; i < 6; i++) {
        const img_format_info *format = img_format_get(i % 2 ? IMG_WEBP : IMG_AVIF);
        if (!format->written)
            continue;
        const img_bytes file =
            test_convert(*state, test_span(png), "format=%s&quality=90&subsampling=%d",
                         format->name, (const int[]){ 420, 422, 444 }[i / 2]);
        const img_image got = test_decode(test_span(file));
        test_assert_pixel_near(&got, 0, 0, 0x000000FF, 3);
        test_assert_pixel_near(&got, 60, 0, 0xFFFFFFFF, 3);
        test_assert_pixel_near(&got, 0, 46, 0xDC1E3CFF, 3);
        test_assert_pixel_near(&got, 60, 46, 0x14C85A64, 3);
        free(got.data);
        free(file.data);
    }
    free(png.data);
}

static void lossless_is_exact_or_refused(void **state)
{
    for (unsigned i = 0; i < 12; i++) {
        const img_format_info *format =
            img_format_get((const img_format[]){ IMG_PNG, IMG_WEBP, IMG_AVIF }[i / 4]);
        if (!format->written)
            continue;
        const img_bytes png = busy_png(i & 1 ? IMG_GRAY : IMG_RGB, i & 2, (img_encoding){ 0 });
        const img_bytes file = test_convert(*state, test_span(png), "format=%s&lossless&effort=%u",
                                            format->name, 2 * (i % 4));
        const img_image got = test_decode(test_span(file)), wanted = test_decode(test_span(png));
        for (uint32_t n = 0; n < SIZE.width * SIZE.height; n++) {
            const uint32_t x = n % SIZE.width, y = n / SIZE.width,
                           pixel = test_pixel(&wanted, x, y);
            const uint32_t shown = pixel & 255 ? UINT32_MAX : 255;
            assert_int_equal(test_pixel(&got, x, y) & shown, pixel & shown);
        }
        test_assert_refused(*state, test_span(png), "format=jpeg&lossless", IMG_BAD_OPTION,
                            "jpeg cannot be lossless");
        free(png.data);
        free(file.data);
        free(got.data);
        free(wanted.data);
    }
}

static void colors_make_a_palette_png(void **state)
{
    enum { DEPTH = 24, TYPE = 25 };
    const img_bytes png = test_paint_file(IMG_PNG, img_layout_make(IMG_RGB, true, SIZE, FULL),
                                          (img_span){ 0 }, paint_quarters);
    for (int interlaced = 0; interlaced < 2; interlaced++) {
        const img_bytes file =
            test_convert(*state, test_span(png), "colors=16&progressive=%d", interlaced);
        require(file.data[DEPTH] == 2 && file.data[TYPE] == 3);
        const img_image got = test_decode(test_span(file));
        assert_int_equal(test_pixel(&got, 31, 46), 0xDC1E3CFF);
        assert_int_equal(test_pixel(&got, 32, 46) & 255, 0);
        free(got.data);
        free(file.data);
    }
    free(png.data);
}

static void max_bytes_is_met_or_named(void **state)
{
    const img_bytes png = busy_png(IMG_RGB, false, (img_encoding){ 0 });
    for (img_format format = IMG_JPEG; format <= IMG_AVIF; format++) {
        if (!img_format_get(format)->written)
            continue;
        const char *name = img_format_get(format)->name;
        const img_bytes full =
            test_convert(*state, test_span(png), "format=%s&colors=256&effort=0&quality=95", name);
        for (size_t fifths = 3; fifths <= 5; fifths += 2) {
            const size_t limit = full.size * fifths / 5;
            const img_bytes file =
                test_convert(*state, test_span(png),
                             "format=%s&colors=256&effort=0&quality=95&max-bytes=%zu", name, limit);
            assert_in_range(file.size, fifths == 5 ? limit : limit * 4 / 5, limit);
            free(file.data);
        }
        free(full.data);
    }
    test_assert_refused(*state, test_span(png), "format=jpeg&max-bytes=100", IMG_BAD_OPTION,
                        "max-bytes is 100");
    test_assert_refused(*state, test_span(png), "max-bytes=100", IMG_BAD_OPTION, "set colors");

    const img_bytes floored =
        test_convert(*state, test_span(png), "format=jpeg&max-bytes=100&min-quality=12");
    const img_bytes plain = test_convert(*state, test_span(png), "format=jpeg&quality=12");
    require(floored.size == plain.size);
    assert_memory_equal(floored.data, plain.data, plain.size);
    free(floored.data);
    free(plain.data);
    /* These have no quality to lower. */
    free(test_convert(*state, test_span(png), "max-bytes=100&min-quality=12").data);
#if IMG_WITH_TIFF
    free(test_convert(*state, test_span(png), "format=tiff&max-bytes=100&min-quality=12").data);
#endif
    free(png.data);
}

static void assert_metadata(img_span file, img_metadata_choice choice, unsigned orientation)
{
    test_assert_exif_kept(file, choice);
    test_assert_xmp_kept(file, choice);
    img_probe probe = test_probe(file);
    assert_int_equal(probe.orientation, orientation);
    assert_int_equal(probe.size.width, orientation == 6 ? SIZE.width : SIZE.height);
    img_probe_clear(&probe);
}

/* Each format is first an output and then an input. An AVIF is turned by its boxes. */
static void metadata_passes_through_every_format(void **state)
{
    const img_bytes png =
        busy_png(IMG_RGB, false, (img_encoding){ .exif = test_exif(), .xmp = test_xmp() });
    for (img_format format = IMG_JPEG; format <= IMG_AVIF; format++) {
        if (format == IMG_GIF || !img_format_get(format)->written)
            continue;
        const img_bytes stored =
            test_convert(*state, test_span(png), "format=%s&effort=0&metadata=all&orient=false",
                         img_format_get(format)->name);
        assert_metadata(test_span(stored), IMG_METADATA_ALL, 6);
        for (img_metadata_choice choice = IMG_METADATA_NONE; choice <= IMG_METADATA_ALL; choice++) {
            const img_bytes turned =
                test_convert(*state, test_span(stored), "effort=0&%s",
                             (const char *[]){ "", "metadata=copyright", "metadata=all" }[choice]);
            assert_metadata(test_span(turned), choice, 1);
            free(turned.data);
        }
        free(stored.data);
    }
    free(png.data);
}

static void an_avif_keeps_each_orientation_in_its_boxes(void **state)
{
    (void)state;
    if (!img_format_get(IMG_AVIF)->written)
        skip();
    const img_image image = test_plain_picture(&(test_random){ 1 }, IMG_GRAY, false, SIZE);
    for (unsigned orientation = 1; orientation <= 8; orientation++) {
        img_bytes exif;
        require(img_exif_rewrite(&exif, test_exif(), IMG_METADATA_ALL, orientation, SIZE));
        const img_bytes file =
            test_encode(&image, (img_encoding){ IMG_AVIF, .quality = 10, .exif = test_span(exif) },
                        (img_span){ 0 });
        img_probe probe = test_probe(test_span(file));
        assert_int_equal(probe.orientation, orientation);
        img_probe_clear(&probe);
        free(exif.data);
        free(file.data);
    }
    free(image.data);
}

static void the_device_encoder_changes_no_byte(void **state)
{
    test_rig device = *(test_rig *)*state;
    img_error error;
    require(!img_pipeline_create(
        &device.pipeline, &(img_pipeline_params){ device.engine, .jpeg_route = IMG_ROUTE_DEVICE },
        &error));
    const img_bytes png =
        busy_png(IMG_RGB, false, (img_encoding){ .exif = test_exif(), .xmp = test_xmp() });
    static const char *const queries[] = { "format=jpeg&metadata=all",
                                           "format=jpeg&max-bytes=900" };
    for (size_t i = 0; i < IMG_COUNT(queries); i++) {
        img_result *got = test_rig_run(&device, png, queries[i]),
                   *wanted = test_rig_run(*state, png, queries[i]);
        test_assert_same_outputs(got, wanted);
        img_result_destroy(&got);
        img_result_destroy(&wanted);
    }
    img_pipeline_destroy(&device.pipeline);
    free(png.data);
}

static void do_nothing(void *user)
{
    (void)user;
}

static void post(void *user, img_result *result)
{
    if (!result->error.status)
        sem_post(user);
    img_result_destroy(&result);
}

static void slow_encodes_leave_a_worker_free(void **state)
{
    enum { SLOW = 4 };
    test_rig rig = *(test_rig *)*state;
    img_error error;
    require(!img_pipeline_create(&rig.pipeline, &(img_pipeline_params){ .engine = rig.engine },
                                 &error));
    assert_int_equal(rig.pipeline->slow_work.limit, 1);
    const img_bytes png = busy_png(IMG_RGB, false, (img_encoding){ 0 });
    img_recipe recipe = test_recipe("effort=9");
    sem_t succeeded;
    sem_init(&succeeded, 0, 0);

    /* The test stands in for an encode that takes very long. */
    img_claim turn = { 1, .granted = do_nothing };
    img_budget_claim(&rig.pipeline->slow_work, &turn);
    for (unsigned i = 0; i < SLOW; i++)
        require(!img_submit(rig.pipeline,
                            &(img_request){ test_span(png), &recipe, post, .user = &succeeded },
                            &error));
    for (unsigned i = 0; i < SLOW; i++)
        free(test_convert(&rig, test_span(png), "format=jpeg").data);
    int count = -1;
    sem_getvalue(&succeeded, &count);
    assert_int_equal(count, 0);

    img_budget_release(&rig.pipeline->slow_work, 1);
    for (unsigned i = 0; i < SLOW; i++)
        require(!sem_timedwait(&succeeded, &(struct timespec){ .tv_sec = time(NULL) + 60 }));
    img_pipeline_destroy(&rig.pipeline);
    sem_destroy(&succeeded);
    img_recipe_clear(&recipe);
    free(png.data);
}

static void a_format_is_chosen_for_the_picture(void **state)
{
    (void)state;
    enum { WEBP = 1 << IMG_WEBP, BOTH = WEBP | 1 << IMG_AVIF };
    static const struct {
        img_format asked, input, wanted;
        unsigned accepted, frames;
        bool alpha;
    } cases[] = {
        { IMG_FORMAT_OF_INPUT, IMG_HEIC, IMG_JPEG, 0, 1, false },
        { IMG_FORMAT_OF_INPUT, IMG_TIFF, IMG_PNG, 0, 1, false },
        { IMG_FORMAT_AUTO, IMG_JPEG, IMG_AVIF, BOTH, 1, false },
        { IMG_FORMAT_AUTO, IMG_JPEG, IMG_WEBP, WEBP, 1, false },
        { IMG_FORMAT_AUTO, IMG_GIF, IMG_WEBP, BOTH, 2, false },
        { IMG_FORMAT_AUTO, IMG_WEBP, IMG_GIF, 0, 2, false },
        { IMG_FORMAT_AUTO, IMG_WEBP, IMG_JPEG, 0, 1, false },
        { IMG_FORMAT_AUTO, IMG_WEBP, IMG_PNG, 0, 1, true },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        img_encoding encoding = { cases[i].asked, .accepted = cases[i].accepted };
        const img_probe probe = { .format = cases[i].input,
                                  .frames = cases[i].frames,
                                  .frame_data = TEST_BYTES("frames") };
        img_error error;
        require(!img_encoding_resolve(&encoding, &probe, cases[i].alpha, &error));
        assert_int_equal(encoding.format == cases[i].wanted,
                         img_format_get(cases[i].wanted)->written);
    }
}

static void auto_gives_a_lossless_animation_to_any_client(void **state)
{
    (void)state;
    const img_probe probe = { .format = IMG_GIF, .frames = 2, .frame_data = TEST_BYTES("frames") };
    img_encoding encoding = { IMG_FORMAT_AUTO, .lossless = true };
    img_error error;
    require(!img_encoding_resolve(&encoding, &probe, false, &error));
    assert_int_equal(encoding.format, IMG_GIF);
    assert_int_equal(encoding.colors, 256);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lossy_planes_keep_range_matrix_and_alpha),
        cmocka_unit_test(lossless_is_exact_or_refused),
        cmocka_unit_test(colors_make_a_palette_png),
        cmocka_unit_test(max_bytes_is_met_or_named),
        cmocka_unit_test(metadata_passes_through_every_format),
        cmocka_unit_test(an_avif_keeps_each_orientation_in_its_boxes),
        cmocka_unit_test(the_device_encoder_changes_no_byte),
        cmocka_unit_test(slow_encodes_leave_a_worker_free),
        cmocka_unit_test(a_format_is_chosen_for_the_picture),
        cmocka_unit_test(auto_gives_a_lossless_animation_to_any_client),
    };
    return cmocka_run_group_tests(tests, test_start_rig, test_stop_rig);
}
