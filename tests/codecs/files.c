#include "tests/codecs/files.h"

#include <lcms2.h>
#include <stdlib.h>
#include <string.h>

img_image test_plain_picture(test_random *random, img_model model, bool alpha, img_size size)
{
    return test_picture(random, img_layout_make(model, alpha, size, (img_size){ 1, 1 }));
}

img_bytes test_encode(const img_image *image, img_encoding encoding, img_span icc)
{
    img_bytes file;
    img_error error;
    if (img_encode(image, &encoding, icc, &file, &error))
        fail_msg("%s", error.text);
    require(file.size <= img_encoder_bytes(&image->layout, &encoding) + icc.size);
    return file;
}

img_probe test_probe(img_span file)
{
    img_probe probe;
    img_error error;
    if (img_probe_read(&probe, file, &error))
        fail_msg("%s", error.text);
    return probe;
}

static img_status try_decode(img_span file, uint64_t max_pixels, img_image *out, img_error *error)
{
    *out = (img_image){ 0 };
    img_probe probe;
    img_status status = img_probe_read(&probe, file, error);
    if (status)
        return status;
    out->layout = img_layout_make(probe.model, probe.alpha, probe.size, (img_size){ 1, 1 });
    if ((uint64_t)probe.size.width * probe.size.height > max_pixels) {
        status = img_fail(error, IMG_TOO_MANY_PIXELS, "too large for a test");
    } else {
        out->data = malloc(out->layout.bytes);
        require(out->data);
        memset(out->data, 0xA5, out->layout.bytes);
        status = img_decode(&probe, out, error);
    }
    img_probe_clear(&probe);
    return status;
}

img_image test_decode(img_span file)
{
    img_image image;
    img_error error;
    if (try_decode(file, 1 << 22, &image, &error))
        fail_msg("%s", error.text);
    require(image.data);
    return image;
}

void test_assert_decodes_to(img_span file, const img_image *wanted)
{
    const img_image got = test_decode(file);
    test_assert_same_image(&got, wanted);
    free(got.data);
}

void test_assert_damaged(img_span file, const char *naming)
{
    img_image image;
    img_error error = { 0 };
    assert_int_equal(try_decode(file, 1 << 22, &image, &error), IMG_DAMAGED);
    if (!strstr(error.text, naming))
        fail_msg("\"%s\" does not name \"%s\"", error.text, naming);
    free(image.data);
}

void test_assert_survives_damage(test_random *random, img_span file)
{
    for (size_t round = 1; round < file.size + 1000; round++) {
        const size_t size = IMG_MIN(round, file.size);
        uint8_t *copy = malloc(IMG_MAX(size, 1));
        require(copy);
        memcpy(copy, file.data, size);
        for (unsigned i = 0; round > file.size && i <= round % 3; i++)
            copy[test_between(random, 0, size - 1)] = (uint8_t)test_next(random);
        img_image image;
        img_error error;
        const img_status status = try_decode((img_span){ copy, size }, 1 << 16, &image, &error);
        require(status == IMG_OK || status == IMG_DAMAGED || status == IMG_NOT_AN_IMAGE ||
                status == IMG_TOO_MANY_PIXELS || status == IMG_UNSUPPORTED);
        free(image.data);
        free(copy);
    }
}

uint32_t test_pixel(const img_image *image, uint32_t x, uint32_t y)
{
    const img_layout *layout = &image->layout;
    uint32_t pixel = 0;
    for (unsigned i = 0; i < 3; i++)
        pixel = pixel << 8 | img_row(image, layout->model == IMG_GRAY ? 0 : i, y)[x];
    return pixel << 8 | (layout->alpha ? img_row(image, layout->plane_count - 1, y)[x] : 255);
}

void test_assert_pixel_near(const img_image *image, uint32_t x, uint32_t y, uint32_t wanted,
                            int slack)
{
    const uint32_t got = test_pixel(image, x, y);
    for (unsigned shift = 0; shift < 32; shift += 8) {
        if (abs((int)(got >> shift & 255) - (int)(wanted >> shift & 255)) > slack)
            fail_msg("the pixel at %u,%u is %08x, not %08x", x, y, got, wanted);
    }
}

void test_assert_profile_maps(img_span file, uint32_t coded, uint32_t srgb)
{
    img_probe probe = test_probe(file);
    require(!probe.icc.size == (coded == srgb));
    if (coded != srgb) {
        cmsHPROFILE from = cmsOpenProfileFromMem(probe.icc.data, probe.icc.size);
        cmsHPROFILE to = cmsCreate_sRGBProfile();
        require(from && to);
        cmsHTRANSFORM transform =
            cmsCreateTransform(from, probe.model == IMG_GRAY ? TYPE_GRAY_8 : TYPE_RGB_8, to,
                               TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC, 0);
        uint8_t got[3];
        cmsDoTransform(transform, (uint8_t[]){ coded >> 16, coded >> 8, coded }, got, 1);
        for (unsigned c = 0; c < 3; c++) {
            if (abs(got[c] - (int)(srgb >> (16 - 8 * c) & 255)) > 3)
                fail_msg("%06x is shown as %02x%02x%02x, not %06x", coded, got[0], got[1], got[2],
                         srgb);
        }
        cmsDeleteTransform(transform);
        cmsCloseProfile(from);
        cmsCloseProfile(to);
    }
    img_probe_clear(&probe);
}
