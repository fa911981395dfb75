/* Every route gives the same samples, and they are the right ones. */
#include "tests/jpeg/decoding.h"
#include "tests/jpeg/edits.h"
#include "tests/jpeg/peer.h"

static const img_jpeg_scale full_size = { { 8, 8, 8, 8 } };

/* The formula of kernels/jpeg_idct.h, word for word. */
static void reference_block(const jpeg_idct *idct, const JCOEF *block, const UINT16 *quant,
                            const img_image *out, unsigned plane, uint32_t column, uint32_t row)
{
    const int16_t(*across)[8] = column == idct->cut_column ? idct->right : idct->inner;
    const int16_t(*down)[8] = row == idct->cut_row ? idct->bottom : idct->inner;
    for (unsigned y = 0; y < idct->side; y++) {
        int sums[8] = { 0 };
        for (unsigned u = 0; u < 8; u++) {
            int sum = 0;
            for (unsigned v = 0; v < 8; v++)
                sum += down[y][v] * jpeg_dequantize(block[8 * v + u], quant[8 * v + u]);
            for (unsigned x = 0; x < 8; x++)
                sums[x] += across[x][u] * jpeg_idct_middle(sum);
        }
        for (unsigned x = 0; x < idct->side; x++)
            img_row(out, plane, row * idct->side + y)[column * idct->side + x] =
                jpeg_idct_sample(sums[x]);
    }
}

static void assert_follows_formula(const img_image *got, img_span file, img_jpeg_scale scale)
{
    const img_jpeg_header header = test_jpeg_header(file);
    const img_image wanted = test_jpeg_planes(&header, scale);
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    open_with_libjpeg(&jpeg, &errors, file);
    jvirt_barray_ptr *arrays = jpeg_read_coefficients(&jpeg);
    for (unsigned i = 0; i < header.component_count; i++) {
        const jpeg_component_info *info = &jpeg.comp_info[i];
        jpeg_idct idct;
        img_jpeg_idct_init(&idct, &header.components[i], scale.sides[i]);
        require(wanted.layout.planes[i].width == info->width_in_blocks * idct.side);
        require(wanted.layout.planes[i].height == info->height_in_blocks * idct.side);
        for (uint32_t row = 0; row < info->height_in_blocks; row++) {
            JBLOCKROW blocks =
                *jpeg.mem->access_virt_barray((j_common_ptr)&jpeg, arrays[i], row, 1, 0);
            for (uint32_t x = 0; x < info->width_in_blocks; x++)
                reference_block(&idct, blocks[x], info->quant_table->quantval, &wanted, i, x, row);
        }
    }
    test_assert_same_image(got, &wanted);
    jpeg_destroy_decompress(&jpeg);
    free(wanted.data);
}

/* Saturated blocks are where libjpeg's IDCT wraps round, so this is only for real pictures. */
static void assert_near_libjpeg(const img_image *got, img_span file)
{
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    open_with_libjpeg(&jpeg, &errors, file);
    jpeg.raw_data_out = TRUE;
    jpeg_start_decompress(&jpeg);
    JSAMPARRAY rows[IMG_MAX_PLANES];
    for (int i = 0; i < jpeg.num_components; i++)
        rows[i] =
            jpeg.mem->alloc_sarray((j_common_ptr)&jpeg, JPOOL_IMAGE, jpeg.image_width + 32, 32);
    for (uint32_t mcu_row = 0; jpeg.output_scanline < jpeg.output_height; mcu_row++) {
        jpeg_read_raw_data(&jpeg, rows, 32);
        for (int i = 0; i < jpeg.num_components; i++) {
            const img_plane *plane = &got->layout.planes[i];
            const uint32_t height = 8 * jpeg.comp_info[i].v_samp_factor, top = mcu_row * height;
            for (uint32_t y = top; y < IMG_MIN(top + height, plane->height); y++) {
                for (uint32_t x = 0; x < plane->width; x++)
                    require(abs(img_row(got, i, y)[x] - rows[i][y - top][x]) <= 1);
            }
        }
    }
    jpeg_destroy_decompress(&jpeg);
}

static void check_file(img_span file, img_jpeg_scale scale)
{
    const test_jpeg_outcome scaled = test_jpeg_decode(file, scale);
    const img_jpeg_header header = test_jpeg_header(file);
    require(scaled.status == IMG_OK && scaled.by_host == (header.simple || header.layered));
    assert_follows_formula(&scaled.image, file, scale);
    free(scaled.image.data);

    const test_jpeg_outcome full = test_jpeg_decode(file, full_size);
    require(full.status == IMG_OK);
    assert_near_libjpeg(&full.image, file);
    free(full.image.data);
}

static void check_spec(test_random *random, const test_jpeg_spec *spec, bool simple)
{
    const img_bytes file = test_jpeg_make(random, spec);
    const img_jpeg_header header = test_jpeg_header(test_span(file));
    require(header.simple == simple && header.model == spec->model);
    require(header.layered == (spec->progressive && !spec->arithmetic));
    check_file(test_span(file), test_jpeg_random_scale(random));
    free(file.data);
}

static void simple_files(void **state)
{
    (void)state;
    test_random random = { 1 };
    for (unsigned i = 0; i < 400; i++) {
        const test_jpeg_spec spec = test_jpeg_random_spec(&random, i % 10 ? 160 : 1100);
        check_spec(&random, &spec, true);
    }
}

static void other_kinds(void **state)
{
    (void)state;
    test_random random = { 2 };
    for (unsigned i = 0; i < 80; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, 120);
        spec.progressive = i % 4 == 0 || i % 4 == 1;
        spec.arithmetic = i % 4 == 1 || i % 4 == 2;
        if (i % 4 == 3) {
            spec.model = i % 8 == 3 ? IMG_CMYK : IMG_YCCK;
            spec.h[0] = spec.v[0] = 1;
            spec.v[2] = 1;
        }
        check_spec(&random, &spec, false);
    }
}

static void progressions(void **state)
{
    (void)state;
    test_random random = { 6 };
    for (unsigned i = 0; i < 200; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, i % 20 ? 100 : 700);
        spec.progressive = true;
        spec.script = i % 2 * i;
        check_spec(&random, &spec, false);
    }
}

/* A code that leaves only all ones unused, for symbols that no encoder would choose. */
static void insert_random_code(test_random *random, img_bytes *file, uint8_t slot)
{
    uint8_t body[17 + 256] = { slot };
    unsigned count = 0;
    for (unsigned length = 1, open = 2; length <= 16; length++) {
        const unsigned least = length == 16 ? open - 1 : open > 6 ? open - 6 : 0;
        body[length] = test_between(random, least, open - 1);
        count += body[length];
        open = 2 * (open - body[length]);
    }
    for (unsigned i = 0; i < count; i++)
        body[17 + i] = test_next(random) & (slot < 0x10             ? 0x0F
                                            : test_next(random) % 2 ? 0xFF
                                                                    : 0x33);
    insert_segment(file, find_marker(*file, 0, SOS), DHT, body, 17 + count);
}

/* Reaches what pictures do not: 31-bit symbols, runs past the block, and every clamp. */
static void random_codes_and_bits(void **state)
{
    (void)state;
    test_random random = { 3 };
    unsigned decoded = 0;
    for (unsigned i = 0; i < 300; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, 150);
        spec.restart_interval = 0;
        img_bytes file = test_jpeg_make(&random, &spec);
        for (unsigned slot = 0; slot < 4; slot++)
            insert_random_code(&random, &file, slot / 2 << 4 | slot % 2);
        uint8_t quant[1 + 128] = { 0x10 };
        for (unsigned k = 1; k < sizeof quant; k++)
            quant[k] = test_next(&random) >> test_between(&random, k % 2 && i % 2 ? 31 : 24, 31);
        insert_segment(&file, find_marker(file, 0, SOS), DQT, quant, sizeof quant);

        uint8_t bits[60000];
        for (size_t k = 0; k < sizeof bits; k++)
            bits[k] = k && bits[k - 1] == 0xFF ? 0 : test_next(&random);
        const size_t start = test_jpeg_header(test_span(file)).scan.data - file.data;
        splice(&file, start, file.size - 2 - start, bits, sizeof bits);

        const img_jpeg_scale scale = i % 3 ? test_jpeg_random_scale(&random) : full_size;
        const test_jpeg_outcome outcome = test_jpeg_decode(test_span(file), scale);
        require(outcome.by_host == (outcome.status == IMG_OK));
        if (outcome.by_host)
            assert_follows_formula(&outcome.image, test_span(file), scale);
        decoded += outcome.by_host;
        free(outcome.image.data);
        free(file.data);
    }
    assert_in_range(decoded, 200, 299);
}

static void mutations_never_split_the_routes(void **state)
{
    (void)state;
    test_random random = { 4 };
    unsigned decoded = 0, refused = 0;
    for (unsigned i = 0; i < 3500; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, i % 8 ? 64 : 300);
        spec.progressive = i % 3 == 2;
        spec.script = i % 2 * i;
        img_bytes file = test_jpeg_make(&random, &spec);
        test_jpeg_mutate(&random, &file);
        cut_to(&file, file.size);
        const test_jpeg_outcome outcome =
            test_jpeg_decode(test_span(file), test_jpeg_random_scale(&random));
        require(outcome.status == IMG_OK || outcome.error.text[0]);
        decoded += outcome.by_host;
        refused += outcome.status == IMG_DAMAGED;
        free(outcome.image.data);
        free(file.data);
    }
    assert_true(decoded > 400 && refused > 400);
}

static void check_public(const char *path, img_span file, void *random)
{
    img_jpeg_header header;
    img_error error;
    const char *kind = strstr(path, "x12_") || strstr(path, "monkey12") ? "12-bit"
                       : strstr(path, "_dnl")                           ? "DNL"
                                                                        : NULL;
    if (kind) {
        assert_int_equal(img_jpeg_header_read(&header, NULL, file, &error), IMG_UNSUPPORTED);
        assert_non_null(strstr(error.text, kind));
    } else {
        check_file(file, test_jpeg_random_scale(random));
    }
}

static void public_images(void **state)
{
    (void)state;
    test_random random = { 5 };
    test_each_image("jpegsuite/*/*.jpg", check_public, &random);
    test_each_image("jpeg-variants/*.[jm]p[go]", check_public, &random);
    test_each_image("photos/*.jpg", check_public, &random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simple_files),          cmocka_unit_test(other_kinds),
        cmocka_unit_test(random_codes_and_bits), cmocka_unit_test(mutations_never_split_the_routes),
        cmocka_unit_test(progressions),          cmocka_unit_test(public_images),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
