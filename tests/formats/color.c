/* CMYK and profiles, from file to file. */
#include <lcms2.h>

#include "imaging/codecs/bytes.h"
#include "tests/formats/shared.h"
#include "tests/jpeg/fixtures.h"

static const img_size SIZE = { 32, 32 }, FULL = { 1, 1 };

static int paint_orange(unsigned plane, uint32_t x, uint32_t y)
{
    (void)x, (void)y;
    return (const int[]){ 128, 64, 32 }[plane];
}

/* Linear, and padded with a table until it needs several JPEG segments. */
static img_bytes make_profile(img_model model)
{
    enum { STEPS = 30000 };
    const cmsCIExyYTRIPLE primaries = { { 0.64, 0.33, 1 }, { 0.3, 0.6, 1 }, { 0.15, 0.06, 1 } };
    const cmsCIExyY white = { 0.3127, 0.329, 1 };
    cmsToneCurve *curve = cmsBuildGamma(NULL, 1);
    cmsHPROFILE profile =
        model == IMG_GRAY
            ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
            : cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){ curve, curve, curve });
    cmsUInt32Number size = 8 * STEPS;
    uint8_t *bytes = calloc(1, size);
    require(bytes);
    test_fill(&(test_random){ 1 }, bytes, 5 * STEPS);
    require(cmsWriteRawTag(profile, (cmsTagSignature)0x74657374, bytes, 5 * STEPS));
    require(cmsSaveProfileToMem(profile, bytes, &size));
    cmsCloseProfile(profile);
    cmsFreeToneCurve(curve);
    return (img_bytes){ bytes, size };
}

/* In every format, kept or not, the picture looks the same, and a profile fits its planes. */
static void assert_color_survives(const test_rig *rig, img_span file, uint32_t x, uint32_t wanted)
{
    static const char *const queries[] = { "", "profile=keep", "profile=keep&colors=64",
                                           "profile=keep&pad=0,1,0,0&background=red" };
    for (img_format format = IMG_JPEG; format <= IMG_AVIF; format++) {
        for (size_t i = 0; img_format_get(format)->written && i < IMG_COUNT(queries); i++) {
            const img_bytes made =
                test_convert(rig, file, "format=%s&quality=95&effort=0&crop=%u,%u,24,24&%s",
                             img_format_get(format)->name, x, x, queries[i]);
            img_probe probe = test_probe(test_span(made));
            if (probe.icc.size)
                require(i && img_has_bytes(test_span(probe.icc), 16,
                                           probe.model == IMG_GRAY ? "GRAY" : "RGB ", 4));
            test_assert_shows(rig, test_span(made), "", 0, 0, wanted, 6);
            img_probe_clear(&probe);
            free(made.data);
        }
    }
}

static void a_profile_of_many_segments_is_applied_or_fits(void **state)
{
    for (int gray = 0; gray < 2; gray++) {
        const img_model model = gray ? IMG_GRAY : IMG_RGB;
        const img_bytes icc = make_profile(model);
        const img_bytes png = test_paint_file(IMG_PNG, img_layout_make(model, false, SIZE, FULL),
                                              test_span(icc), paint_orange);
        const img_bytes jpeg =
            test_convert(*state, test_span(png), "format=jpeg&quality=100&profile=keep");
        require(jpeg.size > 2 * UINT16_MAX);
        assert_color_survives(*state, test_span(jpeg), 0, gray ? 0xBCBCBCFF : 0xBC8963FF);
        free(icc.data);
        free(png.data);
        free(jpeg.data);
    }
}

static void an_rgb_profile_on_gray_is_applied_and_never_kept(void **state)
{
    const img_bytes icc = make_profile(IMG_RGB);
    const img_bytes png = test_paint_file(IMG_PNG, img_layout_make(IMG_GRAY, false, SIZE, FULL),
                                          test_span(icc), paint_orange);
    assert_color_survives(*state, test_span(png), 0, 0xBCBCBCFF);
    free(icc.data);
    free(png.data);
}

static void count_warning(void *user, ce_log_level level, const char *text)
{
    *(unsigned *)user += level == CE_LOG_WARNING && strstr(text, "colour profile");
}

static void a_broken_or_misfit_profile_is_ignored_with_a_warning(void **state)
{
    unsigned warnings = 0;
    test_rig rig = *(test_rig *)*state;
    img_error error;
    require(!img_pipeline_create(
        &rig.pipeline,
        &(img_pipeline_params){ rig.engine, .log = count_warning, .log_user = &warnings }, &error));
    for (int misfit = 0; misfit < 2; misfit++) {
        const img_bytes icc = make_profile(misfit ? IMG_GRAY : IMG_RGB);
        memset(icc.data + 36, 0, misfit ? 0 : 400);
        const img_bytes png = test_paint_file(IMG_PNG, img_layout_make(IMG_RGB, false, SIZE, FULL),
                                              test_span(icc), paint_orange);
        test_assert_shows(&rig, test_span(png), "", 0, 0, 0x804020FF, 0);
        assert_int_equal(warnings, misfit + 1);
        free(icc.data);
        free(png.data);
    }
    img_pipeline_destroy(&rig.pipeline);
}

static void inks_are_not_a_negative(void **state)
{
    /* Full cyan, and a fifth of black, as Adobe stores them. */
    static const uint8_t stored[2][4] = { { 0, 255, 255, 204 }, { 76, 85, 255, 204 } };
    for (int ycck = 0; ycck < 2; ycck++) {
        const img_model model = ycck ? IMG_YCCK : IMG_CMYK;
        const img_image inks = test_plain_picture(&(test_random){ 1 }, model, false, SIZE);
        for (unsigned i = 0; i < 4; i++)
            memset(img_row(&inks, i, 0), stored[ycck][i],
                   inks.layout.planes[i].pitch * SIZE.height);
        const img_bytes file =
            test_jpeg_encode(&inks, &(test_jpeg_spec){ SIZE, model, .quality = 100 });
        assert_color_survives(*state, test_span(file), 0, 0x00CCCCFF);
        if (!ycck) {
            uint8_t *marker = memmem(file.data, file.size, "Adobe", 5);
            require(marker);
            *marker = 'x';
            test_assert_shows(*state, test_span(file), "", 0, 0, 0x00CCCCFF, 2);
        }
        free(inks.data);
        free(file.data);
    }
}

static void check_press_profile(const char *path, img_span file, void *rig)
{
    (void)path;
    assert_color_survives(rig, file, 100, 0x97D6D6FF);
}

static void a_press_profile_is_applied_and_never_kept(void **state)
{
    test_each_image("jpeg-variants/cmyk-icc.jpg", check_press_profile, *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_of_many_segments_is_applied_or_fits),
        cmocka_unit_test(a_broken_or_misfit_profile_is_ignored_with_a_warning),
        cmocka_unit_test(inks_are_not_a_negative),
        cmocka_unit_test(a_press_profile_is_applied_and_never_kept),
        cmocka_unit_test(an_rgb_profile_on_gray_is_applied_and_never_kept),
    };
    return cmocka_run_group_tests(tests, test_start_rig, test_stop_rig);
}
