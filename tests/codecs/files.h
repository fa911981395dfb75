/* Files to pictures and back, for tests. Free the data of whatever is returned. */
#ifndef TEST_CODECS_FILES_H
#define TEST_CODECS_FILES_H

#include "imaging/codecs/codec.h"
#include "tests/support/support.h"

#define TEST_BYTES(literal) ((img_span){ (const uint8_t *)(literal), sizeof(literal) - 1 })

static inline img_span test_span(img_bytes bytes)
{
    return (img_span){ bytes.data, bytes.size };
}

img_image test_plain_picture(test_random *, img_model, bool alpha, img_size);

/* These must succeed. */
img_bytes test_encode(const img_image *, img_encoding, img_span icc);
img_probe test_probe(img_span file);
img_image test_decode(img_span file);

void test_assert_decodes_to(img_span file, const img_image *wanted);
void test_assert_damaged(img_span file, const char *naming);

/* Each start of the file, and the file with a few bytes changed, decodes or is refused cleanly. */
void test_assert_survives_damage(test_random *, img_span file);

/* As 0xRRGGBBAA, whatever the picture's planes. */
uint32_t test_pixel(const img_image *, uint32_t x, uint32_t y);
void test_assert_pixel_near(const img_image *, uint32_t x, uint32_t y, uint32_t wanted, int slack);

/* The file's profile takes `coded` to `srgb`, both as 0xRRGGBB. With none, they must be equal. */
void test_assert_profile_maps(img_span file, uint32_t coded, uint32_t srgb);

#endif
