/* AVIF, from files that libavif writes, and with it the boxes and colours that HEIC shares. */
#include <avif/avif.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/heif/heif.h"
#include "tests/codecs/files.h"

enum { SIDE = 64 };

static avifImage *noise(test_random *random, unsigned depth, avifPixelFormat format)
{
    avifImage *image = avifImageCreate(SIDE, SIDE, depth, format);
    require(image && !avifImageAllocatePlanes(image, AVIF_PLANES_ALL));
    const size_t across = format == AVIF_PIXEL_FORMAT_YUV444 ? 1 : 2;
    const size_t down = format == AVIF_PIXEL_FORMAT_YUV420 ? 2 : 1;
    for (unsigned i = 0; i < 4; i++) {
        uint8_t *plane = i < 3 ? image->yuvPlanes[i] : image->alphaPlane;
        for (size_t n = 0; plane && n < SIDE * SIDE / (i % 3 ? across * down : 1); n++) {
            const uint16_t value = test_between(random, 16 << (depth - 8), 235 << (depth - 8));
            if (depth > 8)
                memcpy(plane + 2 * n, &value, 2);
            else
                plane[n] = (uint8_t)value;
        }
    }
    return image;
}

/* Losslessly, as a row of tiles. */
static img_bytes write_file(const avifImage *const *tiles, unsigned count)
{
    avifEncoder *encoder = avifEncoderCreate();
    require(encoder);
    encoder->speed = 9;
    encoder->minQuantizer = encoder->maxQuantizer = 0;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = 0;
    avifRWData data = AVIF_DATA_EMPTY;
    img_bytes file;
    require(!avifEncoderAddImageGrid(encoder, count, 1, tiles, AVIF_ADD_IMAGE_FLAG_SINGLE));
    require(!avifEncoderFinish(encoder, &data));
    require(img_bytes_copy(&file, (img_span){ data.data, data.size }) && file.data);
    avifRWDataFree(&data);
    avifEncoderDestroy(encoder);
    return file;
}

/* `part` of the tile is at column `left` of the picture. */
static void assert_as_libavif_shows(const img_image *got, uint32_t left, const avifImage *tile,
                                    img_rect part)
{
    uint16_t pixels[SIDE][SIDE][4];
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, tile);
    rgb.depth = 16;
    rgb.pixels = (uint8_t *)pixels;
    rgb.rowBytes = sizeof *pixels;
    require(!avifImageYUVToRGB(tile, &rgb));
    double bias = 0;
    for (uint32_t i = 0; i < part.width * part.height; i++) {
        const uint32_t x = i % part.width, y = i / part.width;
        for (unsigned c = 0; c < 4; c++) {
            const double error = (test_pixel(got, left + x, y) >> (24 - 8 * c) & 255) -
                                 pixels[part.y + y][part.x + x][c] / 257.0;
            require(error > -0.51 && error < 0.51);
            bias += error / (4 * part.width * part.height);
        }
    }
    require(bias > -0.05 && bias < 0.05);
}

static void samples_are_rounded_to_the_nearest(void **state)
{
    (void)state;
    static const struct {
        unsigned depth, format, matrix, range;
    } cases[] = {
        { 8, AVIF_PIXEL_FORMAT_YUV420, 6, AVIF_RANGE_FULL },
        { 10, AVIF_PIXEL_FORMAT_YUV420, 9, AVIF_RANGE_LIMITED },
        { 12, AVIF_PIXEL_FORMAT_YUV422, 1, AVIF_RANGE_LIMITED },
        { 10, AVIF_PIXEL_FORMAT_YUV444, 0, AVIF_RANGE_FULL },
        { 8, AVIF_PIXEL_FORMAT_YUV444, 8, AVIF_RANGE_FULL },
        { 8, AVIF_PIXEL_FORMAT_YUV444, 12, AVIF_RANGE_FULL },
        { 10, AVIF_PIXEL_FORMAT_YUV400, 6, AVIF_RANGE_LIMITED },
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        avifImage *image = noise(&(test_random){ i + 1 }, cases[i].depth, cases[i].format);
        image->colorPrimaries = AVIF_COLOR_PRIMARIES_SMPTE432;
        image->matrixCoefficients = cases[i].matrix;
        image->yuvRange = cases[i].range;
        const img_bytes file = write_file(&(const avifImage *){ image }, 1);
        const img_image got = test_decode(test_span(file));
        assert_as_libavif_shows(&got, 0, image, (img_rect){ 0, 0, SIDE, SIDE });
        avifImageDestroy(image);
        free(file.data);
        free(got.data);
    }
}

static void a_grid_is_put_together(void **state)
{
    (void)state;
    test_random random = { 1 };
    avifImage *left = noise(&random, 8, AVIF_PIXEL_FORMAT_YUV444),
              *right = noise(&random, 8, AVIF_PIXEL_FORMAT_YUV444);
    const img_bytes file = write_file((const avifImage *[]){ left, right }, 2);
    const img_image got = test_decode(test_span(file));
    assert_as_libavif_shows(&got, 0, left, (img_rect){ 0, 0, SIDE, SIDE });
    assert_as_libavif_shows(&got, SIDE, right, (img_rect){ 0, 0, SIDE, SIDE });
    avifImageDestroy(left);
    avifImageDestroy(right);
    free(file.data);
    free(got.data);
}

static void a_decoder_is_reserved_for_every_tile(void **state)
{
    (void)state;
    enum { TILES = 24, DAV1D_BYTES = 400 << 10 };
    avifImage *tile = noise(&(test_random){ 1 }, 8, AVIF_PIXEL_FORMAT_YUV400);
    const avifImage *tiles[TILES];
    for (size_t i = 0; i < TILES; i++)
        tiles[i] = tile;
    const img_bytes file = write_file(tiles, TILES);
    const img_heif_tiles found = img_heif_tiles_read(test_span(file));
    require(found.count == 2 * TILES && found.size.width == SIDE && found.size.height == SIDE);
    img_probe probe = test_probe(test_span(file));
    assert_true(probe.decoder_bytes > (size_t)found.count * DAV1D_BYTES);
    img_probe_clear(&probe);
    avifImageDestroy(tile);
    free(file.data);
}

static void a_tile_is_held_to_the_size_that_was_reserved(void **state)
{
    (void)state;
    avifImage *tile = avifImageCreate(4 * SIDE, 4 * SIDE, 8, AVIF_PIXEL_FORMAT_YUV400);
    require(tile && !avifImageAllocatePlanes(tile, AVIF_PLANES_YUV));
    memset(tile->yuvPlanes[0], 99, (size_t)tile->height * tile->yuvRowBytes[0]);
    const img_bytes file = write_file((const avifImage *[]){ tile, tile }, 2);
    /* Now the tiles say 128 a side, and the grid 256 by 128. */
    uint8_t *own = memmem(file.data, file.size, "ispe\0\0\0\0\0\0\1\0\0\0\1\0", 16);
    uint8_t *whole = memmem(file.data, file.size, "ispe\0\0\0\0\0\0\2\0\0\0\1\0", 16);
    uint8_t *grid = memmem(file.data, file.size, "\0\0\0\1\2\0\1\0", 8);
    require(own && whole && grid);
    memcpy(own + 8, (uint8_t[]){ 0, 0, 0, 128, 0, 0, 0, 128 }, 8);
    memcpy(whole + 8, (uint8_t[]){ 0, 0, 1, 0, 0, 0, 0, 128 }, 8);
    memcpy(grid + 4, (uint8_t[]){ 1, 0, 0, 128 }, 4);
    test_assert_damaged(test_span(file), "AVIF");
    avifImageDestroy(tile);
    free(file.data);
}

static void boxes_crop_and_give_the_orientation(void **state)
{
    (void)state;
    /* By quarter turns anticlockwise, then: no mirror, top for bottom, left for right. */
    static const unsigned wanted[4][3] = { { 1, 4, 2 }, { 8, 5, 7 }, { 3, 2, 4 }, { 6, 7, 5 } };
    avifImage *image = noise(&(test_random){ 1 }, 8, AVIF_PIXEL_FORMAT_YUV420);
    image->clap = (avifCleanApertureBox){ 41, 1, 30, 1, -15, 2, 3, 1 };
    for (unsigned i = 0; i < 12; i++) {
        image->irot.angle = i / 3;
        image->imir = (avifImageMirror){ i % 3 == 2 };
        image->transformFlags =
            AVIF_TRANSFORM_CLAP | AVIF_TRANSFORM_IROT | (i % 3 ? AVIF_TRANSFORM_IMIR : 0);
        const img_bytes file = write_file(&(const avifImage *){ image }, 1);
        img_probe probe = test_probe(test_span(file));
        assert_int_equal(probe.orientation, wanted[i / 3][i % 3]);
        require(probe.size.width == 41 && probe.size.height == 30 && !probe.icc.size);
        const img_image got = test_decode(test_span(file));
        assert_as_libavif_shows(&got, 0, image, (img_rect){ 4, 20, 41, 30 });

        test_random random = { i + 1 };
        for (unsigned round = 0; round < 300; round++) {
            uint8_t *changed = file.data + test_between(&random, 0, 500), was = *changed;
            *changed = (uint8_t)test_next(&random);
            const img_heif_item item =
                img_heif_item_read(test_span(file), (img_size){ SIDE, SIDE });
            require((uint64_t)item.crop.x + item.crop.width <= item.size.width);
            require((uint64_t)item.crop.y + item.crop.height <= item.size.height);
            img_bytes copy;
            require(img_bytes_copy(&copy, (img_span){ file.data, 600 }));
            img_heif_cancel_transforms(copy);
            assert_int_equal(img_heif_item_read(test_span(copy), item.size).orientation, 1);
            free(copy.data);
            *changed = was;
        }
        img_probe_clear(&probe);
        free(file.data);
        free(got.data);
    }
    avifImageDestroy(image);
}

/* libheif reads AVIF too, which lets the HEIC reader be tested with no HEVC encoder. */
static void the_heic_reader_leaves_alpha_as_it_is_stored(void **state)
{
    (void)state;
#if IMG_WITH_HEIC
    avifImage *image = noise(&(test_random){ 1 }, 8, AVIF_PIXEL_FORMAT_YUV444);
    image->matrixCoefficients = 0;
    image->irot.angle = 2;
    image->transformFlags = AVIF_TRANSFORM_IROT;
    const img_bytes file = write_file(&(const avifImage *){ image }, 1);
    /* libavif gives alpha no turn of its own, so its pixi box becomes one. */
    uint8_t *box = memmem(file.data, file.size, "pixi\0\0\0\0\1", 9);
    require(box);
    memcpy(box, (const uint8_t[]){ 'i', 'r', 'o', 't', 2 }, 5);

    img_probe probe = { test_span(file), .model = IMG_RGB };
    img_error error;
    const img_image got =
        test_plain_picture(&(test_random){ 1 }, IMG_RGB, true, (img_size){ SIDE, SIDE });
    require(!img_heic_probe(&probe, &error) && probe.alpha && probe.orientation == 3);
    const img_status status = img_heic_decode(&probe, &got, &error);
    if (!status)
        assert_as_libavif_shows(&got, 0, image, (img_rect){ 0, 0, SIDE, SIDE });
    img_probe_clear(&probe);
    avifImageDestroy(image);
    free(file.data);
    free(got.data);
    if (status != IMG_UNSUPPORTED) { /* libheif may have no plugin for AV1 */
        assert_int_equal(status, IMG_OK);
        return;
    }
#endif
    skip();
}

static void a_frame_larger_than_its_container_says_is_reserved_for(void **state)
{
    (void)state;
    avifImage *image = noise(&(test_random){ 1 }, 8, AVIF_PIXEL_FORMAT_YUV420);
    const img_bytes file = write_file(&(const avifImage *){ image }, 1);
    uint8_t *box = memmem(file.data, file.size, "ispe", 4);
    require(box);
    box[11] = box[15] = 8; /* the width and the height */
    uint64_t claimed;
    assert_true(img_heif_largest_claim(test_span(file), &claimed));
    assert_int_equal(claimed, img_heif_padded_area((img_size){ SIDE, SIDE }));
    avifImageDestroy(image);
    free(file.data);
}

static void color_codes_become_a_profile(void **state)
{
    (void)state;
    static const struct {
        unsigned primaries, transfer;
        uint32_t coded, srgb;
    } cases[] = {
        { 12, 13, 0xEA3323, 0xFF0000 }, /* Display P3 */
        { 9, 13, 0x9BF654, 0x00FF00 },  /* BT.2020 */
        { 9, 16, 0x6C6C6C, 0x7D7D7D },  /* 42 nits of PQ */
        { 9, 18, 0xBFBFBF, 0xE0E0E0 },  /* HLG's reference white */
        { 1, 8, 0x808080, 0xBCBCBC },   /* linear */
        { 1, 1, 0x808080, 0x808080 },   /* television */
    };
    avifImage *image = noise(&(test_random){ 1 }, 8, AVIF_PIXEL_FORMAT_YUV420);
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        image->colorPrimaries = cases[i].primaries;
        image->transferCharacteristics = cases[i].transfer;
        const img_bytes file = write_file(&(const avifImage *){ image }, 1);
        test_assert_profile_maps(test_span(file), cases[i].coded, cases[i].srgb);
        free(file.data);
    }
    avifImageDestroy(image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_rounded_to_the_nearest),
        cmocka_unit_test(a_grid_is_put_together),
        cmocka_unit_test(a_decoder_is_reserved_for_every_tile),
        cmocka_unit_test(a_tile_is_held_to_the_size_that_was_reserved),
        cmocka_unit_test(boxes_crop_and_give_the_orientation),
        cmocka_unit_test(the_heic_reader_leaves_alpha_as_it_is_stored),
        cmocka_unit_test(a_frame_larger_than_its_container_says_is_reserved_for),
        cmocka_unit_test(color_codes_become_a_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
