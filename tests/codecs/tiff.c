/* TIFF, from files that libtiff writes. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

#include "imaging/codecs/bytes.h"
#include "tests/codecs/files.h"

enum { WIDTH = 37, HEIGHT = 35, TILE = 16 };
enum { ENTRY_BYTES = 12, VALUE_AT = 8 }; /* of a directory */

/* The picture is `samples`, except for a last pixel whose samples are 0. */
typedef struct {
    uint32_t photometric, channels, bits;
    uint32_t samples[5];
    uint32_t wanted;
    uint16_t extra, format, compression;
    bool profiled;
    const char *software;
} sample;

typedef struct {
    bool tiled, planar, big_endian;
} storage;

/* A sample of 64 bits is given as a float's 32. */
static void put_sample(uint8_t *row, size_t index, unsigned bits, uint32_t value)
{
    float real;
    memcpy(&real, &value, 4);
    if (bits == 64)
        memcpy(row + 8 * index, &(double){ real }, 8);
    else if (bits == 32)
        memcpy(row + 4 * index, &value, 4);
    else if (bits == 24)
        memcpy(row + 3 * index, &value, 3);
    else if (bits == 16)
        memcpy(row + 2 * index, &(uint16_t){ value }, 2);
    for (size_t i = 0, at = index * bits; bits < 16 && i < bits; i++, at++)
        row[at / 8] |= (value >> (bits - 1 - i) & 1) << (7 - at % 8);
}

static void write_block(TIFF *tiff, const sample *s, storage how, img_rect at, unsigned plane)
{
    uint8_t block[TILE * WIDTH * 5 * 4] = { 0 };
    const size_t channels = how.planar ? 1 : s->channels;
    const size_t pitch = img_div_up(at.width * channels * s->bits, 8);
    for (size_t y = 0; y < at.height; y++) {
        for (size_t i = 0; i < at.width * channels; i++) {
            if (at.y + y != HEIGHT - 1 || at.x + i / channels != WIDTH - 1)
                put_sample(block + y * pitch, i, s->bits, s->samples[plane + i % channels]);
        }
    }
    require(0 < (how.tiled ? TIFFWriteTile(tiff, block, at.x, at.y, 0, plane)
                           : TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, at.y, plane), block,
                                                   pitch * at.height)));
}

static void write_fields(TIFF *tiff, const sample *s, storage how)
{
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, WIDTH);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, HEIGHT);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, s->channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, s->bits);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, s->photometric);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, s->format ? s->format : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 how.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, s->compression ? s->compression : COMPRESSION_LZW);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, 3);
    TIFFSetField(tiff, how.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TILE);
    if (how.tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
    if (s->extra)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &s->extra);
    if (s->software)
        TIFFSetField(tiff, TIFFTAG_SOFTWARE, s->software);
    if (s->profiled)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, 256, (uint8_t[256]){ 0 });
    if (s->photometric == PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, (uint16_t[256]){ [2] = 0xFFFF },
                     (uint16_t[256]){ [2] = 0x8080 }, (uint16_t[256]){ 0 });
    if (s->photometric == PHOTOMETRIC_YCBCR) {
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
        TIFFSetField(tiff, TIFFTAG_REFERENCEBLACKWHITE, (float[]){ 0, 255, 128, 255, 128, 255 });
    }
}

static img_bytes write_file(const sample *s, storage how)
{
    const int fd = memfd_create("tiff", 0);
    TIFF *tiff = TIFFFdOpen(dup(fd), "test", how.big_endian ? "wb" : "wl");
    require(tiff);
    write_fields(tiff, s, how);
    for (unsigned plane = 0; plane < (how.planar ? s->channels : 1); plane++) {
        for (uint32_t y = 0; y < HEIGHT; y += TILE) {
            const img_size block = how.tiled ? (img_size){ TILE, TILE }
                                             : (img_size){ WIDTH, IMG_MIN(TILE, HEIGHT - y) };
            for (uint32_t x = 0; x < WIDTH; x += block.width)
                write_block(tiff, s, how, (img_rect){ x, y, block.width, block.height }, plane);
        }
    }
    TIFFClose(tiff);
    const size_t size = lseek(fd, 0, SEEK_END);
    const img_bytes file = { malloc(size), size };
    require(file.data && pread(fd, file.data, size, 0) == (ssize_t)size);
    close(fd);
    return file;
}

static const sample black_fax = {
    PHOTOMETRIC_MINISWHITE, 1, 1, { 1 }, .compression = COMPRESSION_CCITTFAX4
};

/* In a little-endian file. */
static uint8_t *entry_of(img_bytes file, unsigned tag)
{
    uint8_t *entry = file.data + img_le32(file.data + 4) + 2;
    while (img_le16(entry) != tag)
        entry += ENTRY_BYTES;
    return entry;
}

static img_bytes second_strip(img_bytes file)
{
    const uint8_t *offsets = file.data + img_le32(entry_of(file, TIFFTAG_STRIPOFFSETS) + VALUE_AT);
    const uint32_t start = img_le32(offsets + 4);
    return (img_bytes){ file.data + start, img_le32(offsets + 8) - start };
}

static uint32_t first_pixel(img_bytes file, uint32_t y)
{
    const img_image image = test_decode(test_span(file));
    const uint32_t pixel = test_pixel(&image, 0, y);
    free(image.data);
    return pixel;
}

static void every_kind_is_read_however_it_is_stored(void **state)
{
    (void)state;
    enum {
        STRAIGHT = EXTRASAMPLE_UNASSALPHA,
        PREMULTIPLIED = EXTRASAMPLE_ASSOCALPHA,
        REAL = SAMPLEFORMAT_IEEEFP
    };
    static const sample samples[] = {
        { PHOTOMETRIC_MINISWHITE, 1, 1, { 1 }, .wanted = 0x000000FF },
        { PHOTOMETRIC_MINISBLACK, 1, 4, { 3 }, .wanted = 0x333333FF },
        { PHOTOMETRIC_MINISBLACK, 1, 12, { 2048 }, .wanted = 0x808080FF },
        { PHOTOMETRIC_MINISBLACK, 2, 16, { 0x20FF, 0x8080 }, 0x21212180, .extra = STRAIGHT },
        { PHOTOMETRIC_MINISBLACK, 1, 16, { 0x4000 }, 0xBFBFBFFF, .format = SAMPLEFORMAT_INT },
        { PHOTOMETRIC_MINISBLACK, 1, 16, { 0x3400 }, 0x404040FF, .format = REAL },
        { PHOTOMETRIC_MINISBLACK, 1, 64, { 0x3E800000 }, 0x404040FF, .format = REAL },
        { PHOTOMETRIC_PALETTE, 1, 2, { 2 }, .wanted = 0xFF8000FF },
        { PHOTOMETRIC_RGB, 3, 8, { 10, 20, 30 }, .wanted = 0x0A141EFF },
        { PHOTOMETRIC_RGB, 4, 8, { 10, 20, 51, 51 }, 0x3264FF33, .extra = PREMULTIPLIED },
        { PHOTOMETRIC_RGB,
          3,
          32,
          { 0x3F000000, 0x40000000, 0xBF000000 },
          0xBCFF00FF,
          .format = REAL },
        { PHOTOMETRIC_RGB, 4, 8, { 10, 20, 30, 40 }, .wanted = 0x0A141E28 }, /* as from OpenCV */
        { PHOTOMETRIC_RGB, 3, 24, { 0x1000FF, 0x8080FF, 0xFFFF00 }, .wanted = 0x1080FFFF },
        { PHOTOMETRIC_RGB,
          4,
          16,
          { 0x3400, 0x3000, 0, 0x3400 },
          0xFFBB0040,
          .extra = PREMULTIPLIED,
          .format = REAL },
        /* These colours are lcms2's. */
        { PHOTOMETRIC_CIELAB, 3, 8, { 255, 0, 0 }, .wanted = 0xFFFFFFFF },
        { PHOTOMETRIC_CIELAB, 3, 16, { 0xFFFF, 0xFFF0, 0x10 }, .wanted = 0xFFFFFFFF },
        { PHOTOMETRIC_CIELAB,
          4,
          16,
          { 0x8080, 0x1400, 0xD800, 0x3333 },
          0x7C6DBC33,
          .extra = STRAIGHT },
        { PHOTOMETRIC_ICCLAB, 3, 8, { 128, 148, 88 }, .wanted = 0x7C6DBCFF },
        { PHOTOMETRIC_CIELAB, 4, 8, { 128, 0, 0, 128 }, 0xFFFFFF80, .extra = PREMULTIPLIED },
        { PHOTOMETRIC_CIELAB, 4, 8, { 32, 5, 0xF6, 64 }, 0x7C6DBB40, .extra = PREMULTIPLIED },
        /* Planes of CMYK hold the paper that shows. */
        { PHOTOMETRIC_SEPARATED, 4, 8, { 255, 55, 0, 0 }, .wanted = 0x00C8FFFF },
        { PHOTOMETRIC_SEPARATED, 5, 8, { 255, 55, 0, 0, 51 }, 0xCCF4FFFF, .extra = STRAIGHT },
        { PHOTOMETRIC_YCBCR, 3, 8, { 100, 128, 178 }, .wanted = 0xAA4064FF },
        { PHOTOMETRIC_YCBCR, 3, 8, { 100, 128, 178 }, 0xAA4064FF, .compression = COMPRESSION_JPEG },
    };
    for (size_t i = 0; i < 8 * IMG_COUNT(samples); i++) {
        const sample *s = &samples[i / 8];
        const img_bytes file = write_file(s, (storage){ i & 1, i & 2, i & 4 });
        const img_image image = test_decode(test_span(file));
        test_assert_pixel_near(&image, 0, 0, s->wanted, s->compression ? 2 : 0);
        test_assert_pixel_near(&image, WIDTH - 6, HEIGHT - 1, s->wanted, s->compression ? 2 : 0);
        assert_int_not_equal(test_pixel(&image, WIDTH - 1, HEIGHT - 1), s->wanted);
        img_probe probe = test_probe(test_span(file));
        assert_int_equal(probe.orientation, 3);
        img_probe_clear(&probe);
        test_assert_damaged((img_span){ file.data, file.size / 2 }, "cut short");
        if (i % 19 == 0)
            test_assert_survives_damage(&(test_random){ i + 1 }, test_span(file));
        free(image.data);
        free(file.data);
    }
}

static void an_unspecified_channel_is_alpha_only_from_graphicsmagick(void **state)
{
    (void)state;
    static const char magick[] = "GraphicsMagick 1.3.40", photoshop[] = "Adobe Photoshop 25.0";
    static const sample samples[] = {
        { PHOTOMETRIC_RGB, 4, 8, { 10, 20, 30, 40 }, .wanted = 0x0A141EFF },
        { PHOTOMETRIC_RGB, 4, 8, { 10, 20, 30, 40 }, 0x0A141EFF, .software = photoshop },
        { PHOTOMETRIC_RGB, 4, 8, { 10, 20, 30, 40 }, 0x0A141E28, .software = magick },
        { PHOTOMETRIC_MINISBLACK, 2, 8, { 10, 40 }, 0x0A0A0A28, .software = magick },
        { PHOTOMETRIC_PALETTE, 2, 8, { 2, 40 }, 0xFF800028, .software = magick },
    };
    for (size_t i = 0; i < IMG_COUNT(samples); i++) {
        sample s = samples[i];
        s.extra = EXTRASAMPLE_UNASSALPHA;
        const img_bytes file = write_file(&s, (storage){ 0 });
        entry_of(file, TIFFTAG_EXTRASAMPLES)[VALUE_AT] = EXTRASAMPLE_UNSPECIFIED;
        assert_int_equal(first_pixel(file, 0), s.wanted);
        free(file.data);
    }
}

static void floats_of_24_bits_are_refused(void **state)
{
    (void)state;
    const sample s = { PHOTOMETRIC_RGB, 3, 24, { 0x282828 }, .format = SAMPLEFORMAT_IEEEFP };
    const img_bytes file = write_file(&s, (storage){ 0 });
    img_error error;
    assert_int_equal(img_probe_read(&(img_probe){ 0 }, test_span(file), &error), IMG_UNSUPPORTED);
    assert_non_null(strstr(error.text, "24-bit floats"));
    free(file.data);
}

static void a_fax_is_black_on_white_unless_it_says(void **state)
{
    (void)state;
    const img_bytes file = write_file(&black_fax, (storage){ 0 });
    ++*entry_of(file, TIFFTAG_PHOTOMETRIC); /* to Threshholding */
    assert_int_equal(first_pixel(file, 0), 0x000000FF);
    free(file.data);
}

static void rows_that_a_fax_leaves_out_are_white(void **state)
{
    (void)state;
    const img_bytes file = write_file(&black_fax, (storage){ 0 });
    memcpy(second_strip(file).data, (uint8_t[]){ 0x80, 0x08, 0, 0x80 }, 4); /* a row, and EOFB */
    assert_int_equal(first_pixel(file, TILE - 1), 0x000000FF);
    assert_int_equal(first_pixel(file, 2 * TILE - 1), 0xFFFFFFFF);
    free(file.data);
}

/* libtiff calls these strips decoded. */
static void damage_that_a_codec_passes_over_is_refused(void **state)
{
    (void)state;
    const img_bytes fax = write_file(&black_fax, (storage){ 0 });
    memcpy(second_strip(fax).data, (uint8_t[]){ 0x90, 0x08, 0 }, 3); /* a row, and no run's code */
    test_assert_damaged(test_span(fax), "Bad code word");
    free(fax.data);

    const sample s = { PHOTOMETRIC_RGB, 3, 8, { 10, 20, 30 }, .compression = COMPRESSION_JPEG };
    const img_bytes file = write_file(&s, (storage){ 0 }), strip = second_strip(file);
    memcpy(strip.data + strip.size - 10, (uint8_t[]){ 0xFF, 0xD9 }, 2);
    test_assert_damaged(test_span(file), "Corrupt JPEG data");

    img_probe probe = test_probe(test_span(file));
    probe.tolerant = true;
    const img_image image = test_plain_picture(&(test_random){ 1 }, IMG_RGB, false, probe.size);
    require(!img_decode(&probe, &image, &(img_error){ 0 }));
    test_assert_pixel_near(&image, 0, 2 * TILE, 0x0A141EFF, 2);
    img_probe_clear(&probe);
    free(image.data);
    free(file.data);
}

/* libtiff writes these after the pixels and the directory. */
static void a_cut_palette_or_profile_is_damage(void **state)
{
    (void)state;
    static const sample samples[] = { { PHOTOMETRIC_PALETTE, 1, 8, { 2 }, .profiled = false },
                                      { PHOTOMETRIC_SEPARATED, 4, 8, { 2 }, .profiled = true } };
    for (const sample *s = samples; s < samples + IMG_COUNT(samples); s++) {
        const img_bytes file = write_file(s, (storage){ 0 });
        free(test_decode(test_span(file)).data);
        test_assert_damaged((img_span){ file.data, file.size - 100 },
                            s->profiled ? "profile is missing" : "palette is missing");
        free(file.data);
    }
}

/* The directory comes first, and then one strip, packed as runs of a row each. */
static void tolerant_shows_the_top_of_a_cut_strip(void **state)
{
    (void)state;
    const img_span file = TEST_BYTES("II*\0\x08\0\0\0\x07\0"
                                     "\0\1\3\0\1\0\0\0\x10\0\0\0"   /* 16 wide */
                                     "\1\1\3\0\1\0\0\0\x08\0\0\0"   /* 8 high */
                                     "\2\1\3\0\1\0\0\0\x08\0\0\0"   /* 8 bits */
                                     "\3\1\3\0\1\0\0\0\5\x80\0\0"   /* PackBits */
                                     "\6\1\3\0\1\0\0\0\1\0\0\0"     /* grey */
                                     "\x11\1\4\0\1\0\0\0\x62\0\0\0" /* the strip's place */
                                     "\x17\1\4\0\1\0\0\0\x10\0\0\0" /* and its bytes */
                                     "\0\0\0\0\xf1\1\xf1\2\xf1\3\xf1\4\xf1\5");
    test_assert_damaged(file, "cut short");
    img_probe probe = test_probe(file);
    probe.tolerant = true;
    const img_image image = test_plain_picture(&(test_random){ 1 }, IMG_GRAY, false, probe.size);
    require(!img_decode(&probe, &image, &(img_error){ 0 }));
    for (uint32_t y = 0; y < 8; y++)
        assert_int_equal(img_row(&image, 0, y)[15], y < 5 ? y + 1 : 128);
    img_probe_clear(&probe);
    free(image.data);
}

static void what_is_written_reads_back(void **state)
{
    static const char profile[] = "not a real profile, which a codec does not read";
    const img_encoding encoding = { .format = IMG_TIFF };
    test_random random = { 7 };
    (void)state;
    for (unsigned kind = 0; kind < 4; kind++) {
        const img_image image = test_plain_picture(&random, kind & 1 ? IMG_RGB : IMG_GRAY, kind & 2,
                                                   (img_size){ 601, 223 });
        test_fill(&random, image.data, image.layout.bytes);
        const img_bytes file = test_encode(&image, encoding, TEST_BYTES(profile));
        assert_true(file.size * 5 / 4 <= img_encoder_bytes(&image.layout, &encoding));
        test_assert_decodes_to(test_span(file), &image);
        img_probe probe = test_probe(test_span(file));
        require(probe.icc.size == strlen(profile));
        assert_memory_equal(probe.icc.data, profile, probe.icc.size);
        img_probe_clear(&probe);
        free(file.data);
        free(image.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_read_however_it_is_stored),
        cmocka_unit_test(an_unspecified_channel_is_alpha_only_from_graphicsmagick),
        cmocka_unit_test(floats_of_24_bits_are_refused),
        cmocka_unit_test(a_fax_is_black_on_white_unless_it_says),
        cmocka_unit_test(rows_that_a_fax_leaves_out_are_white),
        cmocka_unit_test(damage_that_a_codec_passes_over_is_refused),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_cut_palette_or_profile_is_damage),
        cmocka_unit_test(tolerant_shows_the_top_of_a_cut_strip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
