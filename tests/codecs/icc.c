#include <lcms2.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "imaging/icc.h"
#include "tests/codecs/files.h"

static const cmsCIExyY d65 = { 0.3127, 0.3290, 1 };
static const cmsCIExyYTRIPLE adobe = { { 0.64, 0.33, 1 }, { 0.21, 0.71, 1 }, { 0.15, 0.06, 1 } };

/* Closes the profile. */
static img_bytes save(cmsHPROFILE profile)
{
    cmsUInt32Number size = 0;
    require(profile && cmsSaveProfileToMem(profile, NULL, &size));
    const img_bytes bytes = { malloc(size), size };
    require(bytes.data && cmsSaveProfileToMem(profile, bytes.data, &size));
    cmsCloseProfile(profile);
    return bytes;
}

static cmsHPROFILE with_gamma(img_model model, double gamma)
{
    cmsToneCurve *curve = cmsBuildGamma(NULL, gamma), *curves[] = { curve, curve, curve };
    cmsHPROFILE profile = model == IMG_GRAY ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
                                            : cmsCreateRGBProfile(&d65, &adobe, curves);
    cmsFreeToneCurve(curve);
    return profile;
}

/* The same colours, as a table. Closes the profile. */
static cmsHPROFILE as_table(cmsHPROFILE profile)
{
    cmsHPROFILE lab = cmsCreateLab4Profile(NULL);
    cmsHTRANSFORM transform =
        cmsCreateTransform(profile, TYPE_RGB_16, lab, TYPE_Lab_16, INTENT_RELATIVE_COLORIMETRIC, 0);
    cmsHPROFILE table = cmsTransform2DeviceLink(transform, 2.1, cmsFLAGS_GUESSDEVICECLASS);
    cmsDeleteTransform(transform);
    cmsCloseProfile(lab);
    cmsCloseProfile(profile);
    return table;
}

static void through_matrix(const img_icc *icc, const uint8_t *in, uint8_t *out)
{
    require(icc->kind == COLOR_MATRIX && icc->tables.size == sizeof(color_matrix));
    const color_matrix *tables = (const color_matrix *)icc->tables.data;
    const int shift = COLOR_LINEAR_BITS + COLOR_MATRIX_BITS - COLOR_ENCODE_BITS;
    for (unsigned row = 0; row < 3; row++) {
        int32_t sum = 1 << (shift - 1);
        for (unsigned i = 0; i < 3; i++)
            sum += tables->matrix[row][i] * tables->to_linear[i][in[i]];
        out[row] = tables->to_srgb[IMG_MIN(IMG_MAX(sum, 0) >> shift, 1 << COLOR_ENCODE_BITS)];
    }
}

static void assert_near(const uint8_t *got, const uint8_t *wanted, int tolerance)
{
    for (unsigned i = 0; i < 3; i++) {
        if (abs(got[i] - wanted[i]) > tolerance)
            fail_msg("%u,%u,%u is not %u,%u,%u", got[0], got[1], got[2], wanted[0], wanted[1],
                     wanted[2]);
    }
}

static cmsHTRANSFORM reference(img_span profile, cmsUInt32Number format)
{
    cmsHPROFILE from = cmsOpenProfileFromMem(profile.data, profile.size);
    cmsHPROFILE to = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        cmsCreateTransform(from, format, to, TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC,
                           cmsFLAGS_NOOPTIMIZE | cmsFLAGS_BLACKPOINTCOMPENSATION);
    cmsCloseProfile(from);
    cmsCloseProfile(to);
    return transform;
}

static void a_matrix_agrees_with_lcms_and_keeps_grays(void **cache)
{
    const img_bytes profile = save(with_gamma(IMG_RGB, 2.2));
    const img_icc *icc = img_icc_acquire(*cache, test_span(profile), IMG_YCBCR);
    cmsHTRANSFORM transform = reference(test_span(profile), TYPE_RGB_8);
    test_random random = { 1 };
    uint8_t in[3], got[3], wanted[3];
    for (unsigned i = 0; i < 5000; i++) {
        test_fill(&random, in, sizeof in);
        through_matrix(icc, in, got);
        cmsDoTransform(transform, in, wanted, 1);
        assert_near(got, wanted, 1);
    }
    for (unsigned level = 0; level < 256; level++) {
        through_matrix(icc, memset(in, (int)level, sizeof in), got);
        require(got[0] == got[1] && got[1] == got[2] && (level % 255 || got[0] == level));
    }
    cmsDeleteTransform(transform);
    img_icc_release(*cache, &icc);
    free(profile.data);
}

/* `weights` are the distances between nodes along each of the input's channels. */
static void assert_grid_agrees(const img_icc *icc, img_span profile, cmsUInt32Number format,
                               unsigned side, const unsigned *weights)
{
    cmsHTRANSFORM transform = reference(profile, format);
    test_random random = { 2 };
    for (unsigned round = 0; round < 500; round++) {
        uint16_t in[4];
        size_t node = 0;
        for (unsigned i = 0; i < T_CHANNELS(format); i++) {
            const unsigned index = test_between(&random, 0, side - 1);
            const unsigned level = index * UINT16_MAX / (side - 1);
            in[i] = (uint16_t)(format == TYPE_CMYK_16 ? UINT16_MAX - level : level);
            node += index * weights[i];
        }
        uint8_t wanted[3];
        cmsDoTransform(transform, in, wanted, 1);
        require(4 * node < icc->tables.size);
        assert_near(icc->tables.data + 4 * node, wanted, 1);
    }
    cmsDeleteTransform(transform);
}

static void a_table_becomes_a_grid(void **cache)
{
    enum { SIDE = COLOR_GRID3_SIDE };
    const img_bytes profile = save(as_table(with_gamma(IMG_RGB, 1.8)));
    const img_icc *icc = img_icc_acquire(*cache, test_span(profile), IMG_RGB);
    require(icc->usable && icc->kind == COLOR_GRID3);
    assert_grid_agrees(icc, test_span(profile), TYPE_RGB_16, SIDE,
                       (const unsigned[]){ SIDE * SIDE, SIDE, 1 });
    img_icc_release(*cache, &icc);
    free(profile.data);
}

static void gray_becomes_a_curve(void **cache)
{
    const img_bytes profile = save(with_gamma(IMG_GRAY, 1));
    const img_icc *icc = img_icc_acquire(*cache, test_span(profile), IMG_GRAY);
    require(icc->kind == COLOR_CURVE && icc->tables.size == 256);
    const uint8_t *curve = icc->tables.data;
    require(curve[0] == 0 && curve[128] == 188 && curve[255] == 255);
    img_icc_release(*cache, &icc);
    free(profile.data);
}

static void assert_unmanaged(img_icc_cache *cache, img_span profile, img_model model, bool usable)
{
    const img_icc *icc = img_icc_acquire(cache, profile, model);
    require(icc && icc->kind == COLOR_UNMANAGED && icc->usable == usable);
    img_icc_release(cache, &icc);
}

static void srgb_costs_nothing_and_misfits_are_unusable(void **cache)
{
    const img_bytes srgb = save(cmsCreate_sRGBProfile());
    assert_unmanaged(*cache, test_span(srgb), IMG_RGB, true);
    assert_unmanaged(*cache, test_span(srgb), IMG_GRAY, true);
    assert_unmanaged(*cache, test_span(srgb), IMG_YCCK, false);
    for (size_t size = 0; size < 200; size += 7)
        assert_unmanaged(*cache, (img_span){ srgb.data, size }, IMG_RGB, false);
    free(srgb.data);
}

static void an_entry_is_shared_and_outlives_its_eviction(void **cache)
{
    const img_bytes profile = save(with_gamma(IMG_GRAY, 1));
    const img_icc *held = img_icc_acquire(*cache, test_span(profile), IMG_GRAY);
    const img_icc *again = img_icc_acquire(*cache, test_span(profile), IMG_GRAY);
    assert_ptr_equal(held, again);
    img_icc_release(*cache, &again);
    for (size_t size = 1; size < 100; size++)
        assert_unmanaged(*cache, (img_span){ profile.data, size }, IMG_GRAY, false);
    again = img_icc_acquire(*cache, test_span(profile), IMG_GRAY);
    assert_ptr_not_equal(held, again);
    assert_memory_equal(held->tables.data, again->tables.data, 256);
    img_icc_release(*cache, &again);
    img_icc_release(*cache, &held);
    free(profile.data);
}

enum { CROWD = 24 };

typedef struct {
    pthread_t thread;
    img_icc_cache *cache;
    const img_bytes *profiles;
    uint8_t middles[CROWD];
} visitor;

static void *visit_profiles(void *user)
{
    visitor *v = user;
    for (unsigned i = 0; i < 4 * CROWD; i++) {
        const img_icc *icc = img_icc_acquire(v->cache, test_span(v->profiles[i % CROWD]), IMG_GRAY);
        v->middles[i % CROWD] = icc->tables.data[128];
        img_icc_release(v->cache, &icc);
    }
    return NULL;
}

static void threads_get_their_own_profiles(void **cache)
{
    img_bytes profiles[CROWD];
    for (unsigned i = 0; i < CROWD; i++)
        profiles[i] = save(with_gamma(IMG_GRAY, 0.5 + 0.05 * i));
    visitor visitors[4];
    for (size_t i = 0; i < IMG_COUNT(visitors); i++) {
        visitors[i] = (visitor){ .cache = *cache, .profiles = profiles };
        require(pthread_create(&visitors[i].thread, NULL, visit_profiles, &visitors[i]) == 0);
    }
    for (size_t i = 0; i < IMG_COUNT(visitors); i++) {
        pthread_join(visitors[i].thread, NULL);
        for (unsigned k = 1; k < CROWD; k++)
            assert_true(visitors[i].middles[k] < visitors[i].middles[k - 1]);
    }
    for (unsigned i = 0; i < CROWD; i++)
        free(profiles[i].data);
}

static void names_are_whole_utf8(void **state)
{
    (void)state;
    cmsHPROFILE named = cmsCreate_sRGBProfile();
    cmsMLU *text = cmsMLUalloc(NULL, 1);
    cmsMLUsetWide(text, "fr", "FR", L"\u00c9cran \u8272");
    cmsWriteTag(named, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    const img_bytes profile = save(named);
    char name[32];
    require(img_icc_describe(test_span(profile), name, sizeof name));
    assert_string_equal(name, u8"\u00c9cran \u8272");
    require(img_icc_describe(test_span(profile), name, 10));
    assert_string_equal(name, u8"\u00c9cran ");
    assert_false(img_icc_describe(TEST_BYTES("junk"), name, sizeof name));
    free(profile.data);
}

static void check_public_profile(const char *path, img_span file, void *cache)
{
    enum { SIDE = COLOR_GRID4_SIDE };
    img_probe probe = test_probe(file);
    const img_icc *icc = img_icc_acquire(cache, test_span(probe.icc), probe.model);
    require(icc->usable);
    uint8_t got[3];
    if (strstr(path, "/cmyk")) {
        require(icc->kind == COLOR_GRID4);
        assert_grid_agrees(icc, test_span(probe.icc), TYPE_CMYK_16, SIDE,
                           (const unsigned[]){ SIDE * SIDE, SIDE, 1, SIDE * SIDE * SIDE });
        assert_memory_equal(icc->tables.data + icc->tables.size - 4, "\xff\xff\xff", 3);
    } else if (strstr(path, "/progressive")) {
        assert_int_equal(icc->kind, COLOR_UNMANAGED);
    } else {
        through_matrix(icc, (const uint8_t[]){ 180, 100, 60 }, got);
        const uint8_t from_p3[] = { 193, 95, 49 }, from_adobe[] = { 203, 100, 55 };
        assert_near(got, strstr(path, "/apple") ? from_p3 : from_adobe, 1);
    }
    img_icc_release(cache, &icc);
    img_probe_clear(&probe);
}

static void public_profiles_give_known_colors(void **cache)
{
    test_each_image("jpeg-variants/apple_gainmap_old.jpg", check_public_profile, *cache);
    test_each_image("jpeg-variants/canon-eos-7d-adobergb.jpg", check_public_profile, *cache);
    test_each_image("jpeg-variants/progressive-cat.jpg", check_public_profile, *cache);
    test_each_image("jpeg-variants/cmyk-icc.jpg", check_public_profile, *cache);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    require(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void a_table_that_is_not_there_takes_no_memory(void **cache)
{
    const img_bytes profile = save(as_table(with_gamma(IMG_RGB, 2.2)));
    uint8_t *table = memmem(profile.data, profile.size, "mft2", 4);
    require(table);
    table[9] = 15;   /* output channels */
    table[10] = 255; /* nodes a side, which makes 474 MiB */
    const long before = peak_kilobytes();
    const img_icc *icc = img_icc_acquire(*cache, test_span(profile), IMG_RGB);
    require(icc && !icc->usable);
    assert_in_range(peak_kilobytes() - before, 0, 64 << 10);
    img_icc_release(*cache, &icc);
    free(profile.data);
}

static void steps_in_floats_are_ignored(void **cache)
{
    cmsHPROFILE both = as_table(with_gamma(IMG_RGB, 1.8));
    cmsPipeline *to_black = cmsPipelineAlloc(NULL, 3, 3);
    cmsStage *zero = cmsStageAllocMatrix(NULL, 3, 3, (const double[9]){ 0 }, NULL);
    require(cmsPipelineInsertStage(to_black, cmsAT_END, zero));
    require(cmsWriteTag(both, cmsSigDToB1Tag, to_black));
    cmsPipelineFree(to_black);

    const img_bytes profile = save(both), plain = save(as_table(with_gamma(IMG_RGB, 1.8)));
    const img_icc *got = img_icc_acquire(*cache, test_span(profile), IMG_RGB);
    const img_icc *wanted = img_icc_acquire(*cache, test_span(plain), IMG_RGB);
    require(got->kind == COLOR_GRID3 && wanted->kind == COLOR_GRID3);
    require(memcmp(got->tables.data, wanted->tables.data, wanted->tables.size) == 0);
    img_icc_release(*cache, &got);
    img_icc_release(*cache, &wanted);
    free(profile.data);
    free(plain.data);
}

static int create_cache(void **cache)
{
    *cache = img_icc_cache_create();
    return !*cache;
}

static int destroy_cache(void **state)
{
    img_icc_cache *cache = *state;
    img_icc_cache_destroy(&cache);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_agrees_with_lcms_and_keeps_grays),
        cmocka_unit_test(a_table_becomes_a_grid),
        cmocka_unit_test(gray_becomes_a_curve),
        cmocka_unit_test(srgb_costs_nothing_and_misfits_are_unusable),
        cmocka_unit_test(an_entry_is_shared_and_outlives_its_eviction),
        cmocka_unit_test(threads_get_their_own_profiles),
        cmocka_unit_test(a_table_that_is_not_there_takes_no_memory),
        cmocka_unit_test(steps_in_floats_are_ignored),
        cmocka_unit_test(names_are_whole_utf8),
        cmocka_unit_test(public_profiles_give_known_colors),
    };
    return cmocka_run_group_tests(tests, create_cache, destroy_cache);
}
