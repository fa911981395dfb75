#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "imaging/codecs/png/read.h"
#include "imaging/codecs/sink.h"
#include "tests/codecs/files.h"

enum { AFTER_HEADER = 33, END_BYTES = 12 };

static const img_span no_profile = { 0 };
static const img_encoding plain = { .format = IMG_PNG };

static void put_word(img_sink *sink, uint32_t word)
{
    const uint8_t bytes[] = { word >> 24, word >> 16, word >> 8, word };
    require(img_sink_write(sink, bytes, sizeof bytes));
}

static img_bytes with_chunk(img_span file, size_t offset, const char *type, img_span data)
{
    img_sink sink = { 0 };
    require(img_sink_write(&sink, file.data, offset));
    put_word(&sink, data.size);
    require(img_sink_write(&sink, type, 4) && img_sink_write(&sink, data.data, data.size));
    put_word(&sink, crc32_z(0, sink.data + offset + 4, 4 + data.size));
    require(img_sink_write(&sink, file.data + offset, file.size - offset));
    return img_sink_finish(&sink);
}

static img_bytes small_file(img_image *picture)
{
    *picture = test_plain_picture(&(test_random){ 1 }, IMG_RGB, false, (img_size){ 13, 9 });
    return test_encode(picture, plain, no_profile);
}

static void pictures_and_profiles_come_back_exactly(void **state)
{
    (void)state;
    test_random random = { 2 };
    uint8_t profile[300] = { 0, 0, 300 / 256, 300 % 256 }; /* which libpng would not accept */
    test_fill(&random, profile + 4, sizeof profile - 4);
    for (unsigned i = 0; i < 160; i++) {
        const uint32_t most = i < 120 ? 10 : 300;
        const img_size size = { test_between(&random, 1, most), test_between(&random, 1, most) };
        const img_image picture = test_plain_picture(&random, i & 1, i & 2, size);
        const img_encoding encoding = { IMG_PNG, .progressive = i & 4,
                                        .effort = (int)(i / 8 % 10) };
        const img_bytes file = test_encode(&picture, encoding, (img_span){ profile, 300 });
        test_assert_decodes_to(test_span(file), &picture);

        img_probe probe = test_probe(test_span(file));
        require(probe.progressive == encoding.progressive && probe.icc.size == sizeof profile);
        assert_memory_equal(probe.icc.data, profile, sizeof profile);
        img_probe_clear(&probe);
        free(file.data);
        free(picture.data);
    }
}

static void sides_may_pass_a_million(void **state)
{
    (void)state;
    const img_image wide =
        test_plain_picture(&(test_random){ 3 }, IMG_GRAY, false, (img_size){ 1000001, 1 });
    const img_bytes file = test_encode(&wide, plain, no_profile);
    test_assert_decodes_to(test_span(file), &wide);
    free(file.data);
    free(wide.data);
}

/* Each would be several times larger if packed as the other. */
static void ramps_and_patterns_both_pack_well(void **state)
{
    (void)state;
    test_random random = { 4 };
    const img_image picture = test_plain_picture(&random, IMG_GRAY, false, (img_size){ 512, 256 });
    for (unsigned pattern = 0; pattern < 2; pattern++) {
        for (uint32_t y = 0; y < 256; y++) {
            uint8_t *row = img_row(&picture, 0, y);
            test_fill(&random, row, 512);
            for (uint32_t x = 16; x < 512; x++)
                row[x] = pattern ? row[x - 16] : row[x - 1] + 1 + row[x] % 2;
        }
        const img_bytes file = test_encode(&picture, plain, no_profile);
        assert_in_range(file.size, 1, 512 * 256 / 3);
        free(file.data);
    }
    free(picture.data);
}

static void late_chunks_are_found(void **state)
{
    (void)state;
    img_image picture;
    const img_bytes file = small_file(&picture);
    const img_span exif = TEST_BYTES("II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0");
    const img_bytes turned = with_chunk(test_span(file), file.size - END_BYTES, "eXIf", exif);
    assert_int_equal(test_probe(test_span(turned)).orientation, 6);
    turned.data[turned.size - END_BYTES - 1] ^= 1;
    assert_int_equal(test_probe(test_span(turned)).orientation, 1);

    const img_span control = { (const uint8_t[26]){ 0 }, 26 };
    const img_bytes one = with_chunk(test_span(file), AFTER_HEADER, "fcTL", control);
    const img_bytes two = with_chunk(test_span(one), one.size - END_BYTES, "fcTL", control);
    assert_int_equal(test_probe(test_span(two)).frames, 2);
    test_assert_decodes_to(test_span(two), &picture);
    free(two.data);
    free(one.data);
    free(turned.data);
    free(file.data);
    free(picture.data);
}

/* What the probe keeps of a chunk that unpacks to `size` bytes, nearly all of them zero. */
static size_t kept_of(const char *type, img_span head, uint32_t size)
{
    uint8_t *plain_bytes = calloc(1, size), packed[32 << 10];
    require(plain_bytes);
    plain_bytes[0] = (uint8_t)(size >> 24);
    plain_bytes[1] = (uint8_t)(size >> 16);
    plain_bytes[2] = (uint8_t)(size >> 8);
    memcpy(packed, head.data, head.size);
    uLongf packed_size = sizeof packed - head.size;
    require(compress(packed + head.size, &packed_size, plain_bytes, size) == Z_OK);

    img_image picture;
    const img_bytes file = small_file(&picture);
    const img_bytes bomb = with_chunk(test_span(file), AFTER_HEADER, type,
                                      (img_span){ packed, head.size + packed_size });
    img_probe probe = test_probe(test_span(bomb));
    const size_t kept = probe.icc.size + probe.xmp.size;
    img_probe_clear(&probe);
    free(bomb.data);
    free(file.data);
    free(picture.data);
    free(plain_bytes);
    return kept;
}

static void text_and_profiles_unpack_only_so_far(void **state)
{
    (void)state;
    const img_span profile = TEST_BYTES("icc\0\0"), xmp = TEST_BYTES("XML:com.adobe.xmp\0\1\0\0\0");
    assert_int_equal(kept_of("iCCP", profile, 1 << 15), 1 << 15);
    assert_int_equal(kept_of("iCCP", profile, 8 << 20), 0);
    assert_int_equal(kept_of("iTXt", xmp, 1 << 15), 1 << 15);
    assert_int_equal(kept_of("iTXt", xmp, 2 << 20), 0);
}

static void harmless_flaws_are_accepted(void **state)
{
    (void)state;
    img_image picture;
    const img_bytes file = small_file(&picture);
    test_assert_decodes_to((img_span){ file.data, file.size - END_BYTES }, &picture);

    const img_bytes huge = { calloc(1, 9 << 20), 9 << 20 };
    require(huge.data);
    const img_span junk = TEST_BYTES("x\0\0junk");
    img_bytes flawed[] = {
        with_chunk(test_span(file), AFTER_HEADER, "tEXt", junk),
        with_chunk(test_span(file), AFTER_HEADER, "iCCP", junk),
        with_chunk(test_span(file), AFTER_HEADER, "tRNS", junk),
        with_chunk(test_span(file), AFTER_HEADER, "iTXt", test_span(huge)),
        with_chunk(test_span(file), file.size, "????", junk),
    };
    flawed[0].data[AFTER_HEADER + 8] ^= 1;
    for (size_t i = 0; i < IMG_COUNT(flawed); i++) {
        test_assert_decodes_to(test_span(flawed[i]), &picture);
        free(flawed[i].data);
    }
    free(huge.data);
    free(file.data);
    free(picture.data);
}

/* The second row repeats the first, from further back than the 256 bytes that are stated. */
static void too_small_a_stated_window_is_accepted(void **state)
{
    (void)state;
    test_random random = { 7 };
    const img_image picture = test_plain_picture(&random, IMG_GRAY, false, (img_size){ 600, 2 });
    test_fill(&random, img_row(&picture, 0, 0), 600);
    memcpy(img_row(&picture, 0, 1), img_row(&picture, 0, 0), 600);
    const img_bytes file = test_encode(&picture, plain, no_profile);
    const img_bytes packed = { file.data + AFTER_HEADER + 8,
                               file.size - AFTER_HEADER - 12 - END_BYTES };
    memcpy(packed.data, (uint8_t[]){ 0x08, 0x1D }, 2);
    const img_bytes flawed = with_chunk(test_span(file), AFTER_HEADER, "IDAT", test_span(packed));

    const img_probe probe = test_probe(test_span(flawed));
    const img_image got = test_plain_picture(&random, IMG_GRAY, false, probe.size);
    require(!img_png_decode_by_rows(&probe, &got, &(img_error){ 0 }));
    assert_memory_equal(img_row(&got, 0, 1), img_row(&picture, 0, 1), 600);
    free(got.data);
    free(flawed.data);
    free(file.data);
    free(picture.data);
}

/* Frees the file. */
static img_bytes with_numbers(img_bytes file, const char *type, const uint32_t *numbers,
                              size_t count)
{
    img_sink data = { 0 };
    for (size_t i = 0; i < count; i++)
        put_word(&data, numbers[i]);
    const img_bytes words = img_sink_finish(&data);
    const img_bytes longer = with_chunk(test_span(file), AFTER_HEADER, type, test_span(words));
    free(words.data);
    free(file.data);
    return longer;
}

static img_bytes dot_file(img_model model, img_span profile)
{
    const img_image dot = test_plain_picture(&(test_random){ 8 }, model, false, (img_size){ 1, 1 });
    const img_bytes file = test_encode(&dot, plain, profile);
    free(dot.data);
    return file;
}

/* The colours that change are as Chromium shows them. */
static void gamma_and_chromaticities_become_a_profile(void **state)
{
    (void)state;
    static const uint32_t srgb[] = { 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000 },
                          adobe[] = { 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000 },
                          flat[] = { 31270, 32900, 64000, 33000, 64000, 33000, 15000, 6000 },
                          zeros[8] = { 0 };
    static const struct {
        img_model model;
        uint32_t gamma;
        const uint32_t *chromaticities;
        uint32_t coded, srgb;
    } cases[] = {
        { IMG_RGB, 100000, NULL, 0xC82828, 0xE56E6E },
        { IMG_GRAY, 100000, NULL, 0x808080, 0xBCBCBC },
        { IMG_RGB, 55556, srgb, 0x808080, 0x929292 },
        { IMG_RGB, 45455, adobe, 0xC82828, 0xE92323 },
        { IMG_RGB, 45000, NULL, 0, 0 },
        { IMG_RGB, 45455, srgb, 0, 0 },
        { IMG_GRAY, 45455, adobe, 0, 0 },
        { IMG_RGB, 0, adobe, 0, 0 },
        { IMG_RGB, 1, NULL, 0, 0 },
        { IMG_RGB, 100000, flat, 0, 0 },
        { IMG_RGB, 100000, zeros, 0, 0 },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        img_bytes file =
            with_numbers(dot_file(cases[i].model, no_profile), "gAMA", &cases[i].gamma, 1);
        if (cases[i].chromaticities)
            file = with_numbers(file, "cHRM", cases[i].chromaticities, 8);
        test_assert_profile_maps(test_span(file), cases[i].coded, cases[i].srgb);
        free(file.data);
    }
}

static void codes_outrank_a_profile_which_outranks_gamma(void **state)
{
    (void)state;
    static const uint32_t linear = 100000, unspecified = 0x02020001, srgb = 0x010D0001,
                          p3 = 0x0C0D0001;
    const uint8_t profile[200] = { [3] = sizeof profile };
    img_bytes file =
        with_numbers(dot_file(IMG_RGB, (img_span){ profile, 200 }), "gAMA", &linear, 1);
    file = with_numbers(file, "cICP", &unspecified, 1);
    img_probe probe = test_probe(test_span(file));
    assert_int_equal(probe.icc.size, sizeof profile);
    img_probe_clear(&probe);
    free(file.data);

    file = with_numbers(dot_file(IMG_RGB, (img_span){ profile, 200 }), "cICP", &p3, 1);
    test_assert_profile_maps(test_span(file), 0xEA3323, 0xFF0000);
    free(file.data);

    file = with_numbers(dot_file(IMG_RGB, no_profile), "gAMA", &linear, 1);
    const img_bytes named = with_chunk(test_span(file), AFTER_HEADER, "sRGB", TEST_BYTES("\0"));
    test_assert_profile_maps(test_span(named), 0, 0);
    file = with_numbers(file, "cICP", &srgb, 1);
    test_assert_profile_maps(test_span(file), 0, 0);
    free(named.data);
    free(file.data);
}

/* Only newer versions of libpng heed it, and then there is an alpha plane. */
static void transparency_before_a_suggested_palette_is_accepted(void **state)
{
    (void)state;
    img_image picture;
    const img_bytes file = small_file(&picture);
    const img_bytes late_palette =
        with_chunk(test_span(file), AFTER_HEADER, "PLTE", TEST_BYTES("rgb"));
    const img_bytes flawed =
        with_chunk(test_span(late_palette), AFTER_HEADER, "tRNS", TEST_BYTES("\0r\0g\0b"));
    const img_image got = test_decode(test_span(flawed));
    for (uint32_t y = 0; y < picture.layout.planes->height; y++) {
        for (uint32_t x = 0; x < picture.layout.planes->width; x++)
            assert_int_equal(test_pixel(&got, x, y), test_pixel(&picture, x, y));
    }
    free(got.data);
    free(flawed.data);
    free(late_palette.data);
    free(file.data);
    free(picture.data);
}

static void a_profile_out_of_proportion_is_not_unpacked(void **state)
{
    (void)state;
    const img_image dot =
        test_plain_picture(&(test_random){ 5 }, IMG_RGB, false, (img_size){ 1, 1 });
    const img_bytes zeros = { calloc(1, 4 << 20), 4 << 20 };
    require(zeros.data);
    zeros.data[1] = zeros.size >> 16;
    const img_bytes file = test_encode(&dot, plain, test_span(zeros));
    assert_null(test_probe(test_span(file)).icc.data);
    free(file.data);
    free(zeros.data);
    free(dot.data);
}

static void damage_is_refused(void **state)
{
    (void)state;
    img_image picture;
    const img_bytes file = small_file(&picture);
    test_assert_damaged((img_span){ file.data, file.size / 2 }, "cut short");
    test_assert_survives_damage(&(test_random){ 6 }, test_span(file));
    file.data[file.size - END_BYTES - 1] ^= 1;
    test_assert_damaged(test_span(file), "CRC");
    free(file.data);
    free(picture.data);
}

static void read_bytes(png_structp png, uint8_t *out, size_t size)
{
    const uint8_t **next = png_get_io_ptr(png);
    memcpy(out, *next, size);
    *next += size;
}

/* libpng's way for a whole picture, which shares no loop with ours. */
static void compare_with_libpng(const img_image *got, const uint8_t *file)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, read_bytes);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SCALE_16, NULL);
    const img_size size = { png_get_image_width(png, info), png_get_image_height(png, info) };
    const unsigned channels = png_get_channels(png, info);
    require(channels == got->layout.plane_count && size.width == got->layout.planes[0].width);
    for (uint32_t y = 0; y < size.height; y++) {
        for (uint32_t i = 0; i < size.width * channels; i++)
            require(img_row(got, i % channels, y)[i / channels] == png_get_rows(png, info)[y][i]);
    }
    png_destroy_read_struct(&png, &info, NULL);
}

/* Noise as the lines of a file, in chunks of any size. Their filters are below `filters`. */
static img_bytes noise_file(test_random *random, img_size size, unsigned planes, unsigned filters)
{
    const img_image picture = test_plain_picture(random, planes > 2, planes % 2 == 0, size);
    const img_bytes model = test_encode(&picture, plain, no_profile);
    const size_t line = 1 + size.width * planes, bytes = line * size.height;
    uLongf total = compressBound(bytes);
    uint8_t *lines = malloc(bytes), *packed = malloc(total);
    require(lines && packed);
    test_fill(random, lines, bytes);
    for (size_t i = 0; i < bytes; i++)
        lines[i] = i % line ? lines[i] & (size.width % 2 ? 0x83 : 0xFE) : lines[i] % filters;
    require(compress2(packed, &total, lines, bytes, 1) == Z_OK);

    img_bytes file =
        with_chunk((img_span){ model.data, AFTER_HEADER }, AFTER_HEADER, "IEND", TEST_BYTES(""));
    for (size_t done = 0, part; done < total; done += part) {
        part = test_between(random, 0, total);
        part = IMG_MIN(part, total - done);
        const img_bytes longer = with_chunk(test_span(file), file.size - END_BYTES, "IDAT",
                                            (img_span){ packed + done, part });
        free(file.data);
        file = longer;
    }
    free(lines);
    free(packed);
    free(model.data);
    free(picture.data);
    return file;
}

static void every_mix_of_filters_is_undone_the_quick_way(void **state)
{
    (void)state;
    test_random random = { 7 };
    for (unsigned i = 0; i < 400; i++) {
        const img_size size = { test_between(&random, 1, 56), test_between(&random, 1, 50) };
        const img_bytes file = noise_file(&random, size, 1 + i % 4, 5);
        const img_probe probe = test_probe(test_span(file));
        const img_image got = test_plain_picture(&random, probe.model, probe.alpha, size);
        require(img_png_decode_whole(&probe, &got));
        compare_with_libpng(&got, file.data);
        free(got.data);
        free(file.data);
    }
    const img_bytes file = noise_file(&random, (img_size){ 40, 40 }, 3, 6);
    test_assert_damaged(test_span(file), "filter");
    free(file.data);
}

static void libpng_reads_what_is_written(void **state)
{
    (void)state;
    test_random random = { 8 };
    static const unsigned colors[] = { 0, 2, 4, 16, 256 };
    for (unsigned i = 0; i < 60; i++) {
        const img_size small = { test_between(&random, 1, 70), test_between(&random, 1, 70) };
        const img_size of_three_chunks = { 900, 800 };
        const img_image picture =
            test_plain_picture(&random, IMG_RGB, i & 1, i ? small : of_three_chunks);
        if (!i)
            test_fill(&random, picture.data, picture.layout.bytes);
        img_encoding encoding = { IMG_PNG, .colors = colors[i % 5] };
        const img_bytes in_order = test_encode(&picture, encoding, no_profile);
        const img_image got = test_decode(test_span(in_order));
        encoding.progressive = true;
        const img_bytes interlaced = test_encode(&picture, encoding, no_profile);
        compare_with_libpng(encoding.colors ? &got : &picture, in_order.data);
        compare_with_libpng(&got, interlaced.data);
        free(interlaced.data);
        free(in_order.data);
        free(got.data);
        free(picture.data);
    }
}

static void check_suite_file(const char *path, img_span file, void *user)
{
    (void)user;
    static const char *const causes[][2] = {
        { "xc1", "color type" }, { "xc9", "color type" }, { "xcs", "CRC" },     { "xhd", "CRC" },
        { "xdt", "no pixels" },  { "xd", "bit depth" },   { "x", "signature" },
    };
    const char *name = strrchr(path, '/') + 1;
    for (size_t i = 0; i < IMG_COUNT(causes); i++) {
        if (strncmp(name, causes[i][0], strlen(causes[i][0])) == 0) {
            test_assert_damaged(file, causes[i][1]);
            return;
        }
    }
    const img_image got = test_decode(file);
    compare_with_libpng(&got, file.data);
    free(got.data);
}

static void the_public_suite_is_read(void **state)
{
    (void)state;
    test_each_image("pngsuite/*.png", check_suite_file, NULL);
    test_each_image("png-extra/*.png", check_suite_file, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_and_profiles_come_back_exactly),
        cmocka_unit_test(sides_may_pass_a_million),
        cmocka_unit_test(ramps_and_patterns_both_pack_well),
        cmocka_unit_test(late_chunks_are_found),
        cmocka_unit_test(text_and_profiles_unpack_only_so_far),
        cmocka_unit_test(harmless_flaws_are_accepted),
        cmocka_unit_test(too_small_a_stated_window_is_accepted),
        cmocka_unit_test(gamma_and_chromaticities_become_a_profile),
        cmocka_unit_test(codes_outrank_a_profile_which_outranks_gamma),
        cmocka_unit_test(transparency_before_a_suggested_palette_is_accepted),
        cmocka_unit_test(a_profile_out_of_proportion_is_not_unpacked),
        cmocka_unit_test(damage_is_refused),
        cmocka_unit_test(every_mix_of_filters_is_undone_the_quick_way),
        cmocka_unit_test(libpng_reads_what_is_written),
        cmocka_unit_test(the_public_suite_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
