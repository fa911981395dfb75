#include "tests/fuzz/seeds.h"

#include "tests/animation/clips.h"
#include "tests/codecs/files.h"
#include "tests/codecs/tags.h"
#include "tests/fuzz/target.h"
#include "tests/jpeg/edits.h"
#include "tests/jpeg/fixtures.h"

enum { MAX_PUBLIC_BYTES = 8 << 10 };

void test_fuzz_add_jpegs(unsigned count)
{
    test_random random = { 1 };
    for (unsigned i = 0; i < count; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, i % 4 ? 32 : 128);
        spec.progressive = i % 3 == 1;
        spec.arithmetic = i % 32 == 2;
        img_bytes file = test_jpeg_make(&random, &spec);
        if (i % 8 == 3) {
            insert_segment(&file, 2, APP0 + 2, "ICC_PROFILE\0\2\2b", 15);
            insert_segment(&file, 2, APP0 + 2, "ICC_PROFILE\0\1\2a", 15);
            insert_segment(&file, 2, APP0 + 1, "Exif\0\0II", 8);
        }
        test_fuzz_add_and_free(file);
    }
}

void test_fuzz_add_gifs(unsigned count)
{
    test_random random = { 1 };
    for (unsigned i = 0; i < count; i++) {
        test_clip clip;
        test_fuzz_add_and_free(
            test_make_gif(&random, (img_size){ 1 + i, 4 }, 1 + i % 5, i % 2, &clip));
        free(clip.pixels);
    }
}

void test_fuzz_add_bmps(void)
{
    enum { FILE_HEADER = 14, PIXELS = 200, SIZE = 300 };
    static const struct {
        uint8_t header, bits, packing;
    } kinds[] = { { 12, 8, 0 },  { 40, 1, 0 },   { 64, 4, 0 },  { 40, 8, 1 },
                  { 40, 4, 2 },  { 40, 16, 0 },  { 40, 16, 3 }, { 40, 24, 0 },
                  { 40, 32, 0 }, { 108, 32, 3 }, { 124, 32, 3 } };
    static const uint8_t masks[] = { 0, 0xF0, 0, 0, 0, 0xF, 0, 0, 0xF0, 0, 0, 0, 0xF };
    static const uint8_t runs[] = { 3, 1, 0, 0, 0, 3, 1, 0, 1, 0, 0, 2, 1, 1, 1, 1, 0, 1 };
    for (size_t i = 0; i < IMG_COUNT(kinds); i++) {
        uint8_t file[SIZE] = { 'B', 'M', [10] = PIXELS, [FILE_HEADER] = kinds[i].header };
        uint8_t *header = file + FILE_HEADER;
        const uint8_t old[] = { 5, 0, 3, 0, 1, 0, kinds[i].bits };
        const uint8_t usual[] = {
            5, 0, 0, 0, 3, 0, 0, 0, 1, 0, kinds[i].bits, 0, kinds[i].packing
        };
        if (kinds[i].header == 12)
            memcpy(header + 4, old, sizeof old);
        else
            memcpy(header + 4, usual, sizeof usual);
        memcpy(header + 40, masks, sizeof masks);
        memcpy(file + PIXELS, runs, sizeof runs);
        test_fuzz_add((img_span){ file, sizeof file });
    }
}

void test_fuzz_add_encoded(img_format format)
{
    test_random random = { 1 };
    for (unsigned i = 0; img_format_get(format)->written && i < 4; i++) {
        const bool alpha = i % 2, rich = i / 2;
        img_encoding encoding = { format, .quality = 50, .progressive = rich, .lossless = rich };
        encoding.exif = rich ? test_exif() : (img_span){ 0 };
        encoding.xmp = rich ? test_xmp() : (img_span){ 0 };
        const img_encoder_input input = img_encoder_wants(&encoding, false);
        const img_image image = test_picture(
            &random, img_layout_make(input.model, alpha, (img_size){ 11, 6 }, input.chroma_step));
        img_bytes file;
        img_error error;
        require(!img_encode(&image, &encoding, (img_span){ 0 }, &file, &error));
        test_fuzz_add_and_free(file);
        free(image.data);
    }
}

static void add_if_small(const char *path, img_span file, void *user)
{
    (void)path;
    (void)user;
    if (file.size <= MAX_PUBLIC_BYTES)
        test_fuzz_add(file);
}

void test_fuzz_add_public(const char *pattern)
{
    const char *folder = getenv("IMGCL_TEST_IMAGES");
    if (folder && *folder)
        test_each_image(pattern, add_if_small, NULL);
}
