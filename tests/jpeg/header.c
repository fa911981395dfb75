/* What the header parser makes of markers. */
#include "tests/jpeg/decoding.h"
#include "tests/jpeg/edits.h"
#include "tests/jpeg/peer.h"

static img_bytes make(img_model model)
{
    const test_jpeg_spec spec = {
        .size = { 35, 17 }, .model = model, .h = { 2 }, .v = { 2 }, .quality = 75
    };
    return test_jpeg_make(&(test_random){ 1 }, &spec);
}

static img_model model_by_libjpeg(img_bytes file)
{
    static const img_model models[] = { [JCS_GRAYSCALE] = IMG_GRAY,
                                        [JCS_RGB] = IMG_RGB,
                                        [JCS_YCbCr] = IMG_YCBCR,
                                        [JCS_CMYK] = IMG_CMYK,
                                        [JCS_YCCK] = IMG_YCCK };
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg;
    open_with_libjpeg(&jpeg, &errors, test_span(file));
    const img_model model = models[jpeg.jpeg_color_space];
    jpeg_destroy_decompress(&jpeg);
    return model;
}

static void models_agree_with_libjpeg(void **state)
{
    (void)state;
    for (img_model model = IMG_GRAY; model <= IMG_YCCK; model++) {
        for (unsigned markers = 0; markers < 8; markers++) {
            img_bytes file = make(model);
            remove_segments(&file, APP0);
            remove_segments(&file, APP14);
            if (markers % 2)
                insert_segment(&file, 2, APP0, "JFIF\0\1\1\0\0\1\0\1\0\0", 14);
            uint8_t adobe[12] = "Adobe";
            adobe[11] = markers / 2;
            if (adobe[11] < 3)
                insert_segment(&file, 2, APP14, adobe, sizeof adobe);
            assert_int_equal(test_jpeg_header(test_span(file)).model, model_by_libjpeg(file));
            free(file.data);
        }
    }
}

static void geometry(void **state)
{
    (void)state;
    const img_bytes color = make(IMG_YCBCR), gray = make(IMG_GRAY);
    img_jpeg_header header = test_jpeg_header(test_span(color));
    assert_true(header.size.width == 35 && header.size.height == 17);
    assert_true(header.mcus.width == 3 && header.mcus.height == 2 && header.mcu_blocks == 6);
    assert_true(header.components[2].size.width == 18 && header.components[2].size.height == 9);
    header = test_jpeg_header(test_span(gray));
    assert_true(header.mcus.width == 5 && header.mcus.height == 3 && header.mcu_blocks == 1);
    free(color.data);
    free(gray.data);
}

/* Each part is its number, the count of parts, and a letter. */
static void assert_profile(const char *parts, const char *wanted)
{
    img_bytes file = make(IMG_YCBCR), icc;
    for (; *parts; parts += 3) {
        uint8_t body[15] = "ICC_PROFILE";
        memcpy(body + 12, (uint8_t[]){ parts[0] - '0', parts[1] - '0', parts[2] }, 3);
        insert_segment(&file, find_marker(file, 0, DQT), APP0 + 2, body, sizeof body);
    }
    img_jpeg_header header;
    img_error error;
    require(img_jpeg_header_read(&header, &icc, test_span(file), &error) == IMG_OK);
    assert_int_equal(icc.size, strlen(wanted));
    assert_memory_equal(icc.data, wanted, icc.size);
    free(icc.data);
    free(file.data);
}

static void profiles_are_joined_or_dropped(void **state)
{
    (void)state;
    assert_profile("11a", "a");
    assert_profile("33c13a23b", "abc");
    assert_profile("13a33c", "");
    assert_profile("12a22b12a22b", "ab");
    assert_profile("12a12c22b", "");
    assert_profile("12a23b", "");
    assert_profile("01a", "");
    assert_profile("11a21b", "");
}

static void the_first_exif_is_taken(void **state)
{
    (void)state;
    img_bytes file = make(IMG_YCBCR);
    insert_segment(&file, 2, APP0 + 1, "Exif\0\0MM later", 14);
    insert_segment(&file, 2, APP0 + 1, "Exif\0\0II", 8);
    insert_segment(&file, 2, APP0 + 1, "http://ns.adobe.com/xap/1.0/", 28);
    const img_span exif = test_jpeg_header(test_span(file)).exif;
    assert_int_equal(exif.size, 2);
    assert_memory_equal(exif.data, "II", 2);
    free(file.data);
}

static void refusals_name_their_cause(void **state)
{
    (void)state;
    static const struct {
        uint8_t marker, offset, value;
        img_status status;
        const char *cause;
    } cases[] = {
        { SOF0, 1, 0xC3, IMG_UNSUPPORTED, "lossless" },
        { SOF0, 1, 0xC5, IMG_UNSUPPORTED, "hierarchical" },
        { SOF0, 4, 12, IMG_UNSUPPORTED, "12-bit" },
        { SOF0, 6, 0, IMG_UNSUPPORTED, "DNL" },
        { SOF0, 8, 0, IMG_DAMAGED, "width" },
        { SOF0, 11, 0x51, IMG_DAMAGED, "sampling" },
        { SOF0, 1, APP0, IMG_DAMAGED, "no frame" },
        { DQT, 4, 4, IMG_DAMAGED, "quantization" },
        { DHT, 5, 200, IMG_DAMAGED, "Huffman" },
        { DHT, 3, 0, IMG_DAMAGED, "no length" },
        { SOS, 2, 0xFF, IMG_DAMAGED, "ends before" },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_bytes file = make(IMG_YCBCR);
        file.data[find_marker(file, 0, cases[i].marker) + cases[i].offset] = cases[i].value;
        img_jpeg_header header;
        img_error error;
        assert_int_equal(img_jpeg_header_read(&header, NULL, test_span(file), &error),
                         cases[i].status);
        assert_non_null(strstr(error.text, cases[i].cause));
        free(file.data);
    }
}

static void a_picture_too_large_for_its_file_is_not_simple(void **state)
{
    (void)state;
    const img_bytes file = make(IMG_YCBCR);
    assert_true(test_jpeg_header(test_span(file)).simple);
    file.data[find_marker(file, 0, SOF0) + 5] = 200;
    assert_false(test_jpeg_header(test_span(file)).simple);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_agree_with_libjpeg),
        cmocka_unit_test(geometry),
        cmocka_unit_test(profiles_are_joined_or_dropped),
        cmocka_unit_test(the_first_exif_is_taken),
        cmocka_unit_test(refusals_name_their_cause),
        cmocka_unit_test(a_picture_too_large_for_its_file_is_not_simple),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
