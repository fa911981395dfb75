/* HEIC, against libheif's own rendering. Its encoder is often not installed, so these tests use
 * the public images. */
#include <libheif/heif.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/heif/heif.h"
#include "tests/codecs/files.h"

static void compare_with_libheif(const char *path, img_span file, void *user)
{
    (void)user;
    const img_image got = test_decode(file);
    struct heif_context *context = heif_context_alloc();
    struct heif_image_handle *handle = NULL;
    struct heif_image *image = NULL;
    require(!heif_context_read_from_memory_without_copy(context, file.data, file.size, NULL).code);
    require(!heif_context_get_primary_image_handle(context, &handle).code);
    require(
        !heif_decode_image(handle, &image, heif_colorspace_RGB, heif_chroma_interleaved_RGBA, NULL)
             .code);

    const img_plane *plane = &got.layout.planes[0];
    require((int)plane->width == heif_image_get_width(image, heif_channel_interleaved));
    require((int)plane->height == heif_image_get_height(image, heif_channel_interleaved));
    int pitch = 0;
    const uint8_t *wanted = heif_image_get_plane_readonly(image, heif_channel_interleaved, &pitch);
    double error = 0;
    for (uint32_t y = 0; y < plane->height; y++) {
        for (uint32_t i = 0; i < 4 * plane->width; i++)
            error += abs((int)(test_pixel(&got, i / 4, y) >> (24 - i % 4 * 8) & 255) -
                         wanted[(size_t)y * pitch + i]);
    }
    /* libheif repeats chroma, where we interpolate it. */
    error /= 4.0 * plane->width * plane->height;
    if (error > 2)
        fail_msg("%s is off by %.2f on average", path, error);
    heif_image_release(image);
    heif_image_handle_release(handle);
    heif_context_free(context);
    free(got.data);
}

static void public_files_are_read(void **state)
{
    (void)state;
    test_each_image("heic/*.hei?", compare_with_libheif, NULL);
}

/* 64 x 64 pixels of Y 128, Cb 107 and Cr 65. Its stream says BT.601 in full range, and its colr box
 * BT.709 in limited range. */
static const char video_green[] =
    "\0\0\0\34ftypheic\0\0\0\0mif\61heicmiaf\0\0\1Emeta\0\0\0\0\0\0\0\41hdlr\0\0\0\0\0\0\0\0pict"
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\16pitm\0\0\0\0\0\1\0\0\0\42iloc\0\0\0\0D\100\0\1\0\1\0\0\0"
    "\0\1i\0\1\0\0\0\0\0\0\0\32\0\0\0\43iinf\0\0\0\0\0\1\0\0\0\25infe\2\0\0\0\0\1\0\0hvc\61\0\0\0"
    "\0\305iprp\0\0\0\247ipco\0\0\0xhvcC\1\3p\0\0\0\0\0\0\0\0\0\36\360\0\374\375\370\370\0\0\17\3"
    "\40\0\1\0\30\100\1\14\1\377\377\3p\0\0\3\0\220\0\0\3\0\0\3\0\36\272\2\100\41\0\1\0\53B\1\1\3"
    "p\0\0\3\0\220\0\0\3\0\0\3\0\36\240\40\201\5\226\352I\51\256n\4\4\14\10\0\0\3\0\10\0\0\3\0\10"
    "\100\42\0\1\0\7D\1\301r\260\42\100\0\0\0\24ispe\0\0\0\0\0\0\0\100\0\0\0\100\0\0\0\23colrnclx"
    "\0\1\0\15\0\1\0\0\0\0\26ipma\0\0\0\0\0\0\0\1\0\1\3\201\2\3\0\0\0\42mdat\0\0\0\26\50\1\257\6"
    "\70\133W\377\377\376\306\337\377\377\221\373\220\374BR\63\360";

static void assert_color(img_span file, uint32_t wanted)
{
    const img_image got = test_decode(file);
    test_assert_pixel_near(&got, 9, 9, wanted, 2);
    free(got.data);
}

static void the_matrix_and_the_range_are_applied_once(void **state)
{
    (void)state;
    assert_color(TEST_BYTES(video_green), 0x11A856FF);
    uint8_t unboxed[sizeof video_green - 1];
    memcpy(unboxed, video_green, sizeof unboxed);
    *(char *)memmem(unboxed, sizeof unboxed, "colr", 4) = 'x';
    assert_color((img_span){ unboxed, sizeof unboxed }, 0x28B45BFF);
}

static void reserved_colour_codes_are_ignored(void **state)
{
    (void)state;
    for (size_t code = 0; code < 3; code++) {
        uint8_t odd[sizeof video_green - 1];
        memcpy(odd, video_green, sizeof odd);
        ((uint8_t *)memmem(odd, sizeof odd, "nclx", 4))[5 + 2 * code] = 99;
        assert_true(img_heif_has_reserved_codes((img_span){ odd, sizeof odd }));
        const img_image got = test_decode((img_span){ odd, sizeof odd });
        assert_int_equal(got.layout.planes[0].width, 64);
        free(got.data);
    }
    assert_false(img_heif_has_reserved_codes(TEST_BYTES(video_green)));
}

static void a_file_with_no_picture_is_damaged(void **state)
{
    (void)state;
    test_assert_damaged(TEST_BYTES("\0\0\0\030ftypheic\0\0\0\0mif1heic\0\0\1\0meta\0\0\0\0"),
                        "cut short");
}

/* A sequence parameter set's 26 bytes, as far as its size of 4096 x 2048. */
#define PARAMETERS "\x42\1\1\1\x60\0\0\3\0\x90\0\0\3\0\0\3\0\x96\xa0\0\x80\x08\0\x80\x10\0"
/* Item 1 is the 30 bytes of the idat box, in two extents. */
#define FILE_WITH_ITEM(type, data)                                                       \
    "\0\0\0\0meta\0\0\0\0"                                                               \
    "\0\0\0\x22iinf\0\0\0\0\0\1\0\0\0\x14infe\2\0\0\0\0\1\0\0" type                      \
    "\0\0\0\x28iloc\1\0\0\0\x44\0\0\1\0\1\0\1\0\0\0\2\0\0\0\0\0\0\0\7\0\0\0\7\0\0\0\x17" \
    "\0\0\0\0idat" data

static void sizes_inside_the_items_are_found(void **state)
{
    (void)state;
    const img_span files[] = {
        TEST_BYTES("\0\0\0\0meta\0\0\0\0\0\0\0\0iprp\0\0\0\0ipco\0\0\0\0hvcC"
                   "twenty-two bytes first\1\x21\0\1\0\x1a" PARAMETERS),
        TEST_BYTES(FILE_WITH_ITEM("hvc1", "\0\0\0\x1a" PARAMETERS)),
        TEST_BYTES(FILE_WITH_ITEM("grid", "\0\0\0\0\x10\0\x08\0")),
        TEST_BYTES(FILE_WITH_ITEM("iovl", "\0\1the fill\0\0\x10\0\0\0\x08\0")),
    };
    for (size_t i = 0; i < IMG_COUNT(files); i++) {
        uint64_t area;
        require(img_heif_largest_claim(files[i], &area));
        assert_int_equal(area, (4096 + 64) * (2048 + 64));
    }
}

static void an_item_in_a_missing_box_claims_nothing(void **state)
{
    (void)state;
    img_span file = TEST_BYTES(FILE_WITH_ITEM("grid", ""));
    file.size -= strlen("size"
                        "idat");
    uint64_t area;
    require(img_heif_largest_claim(file, &area));
    assert_true(area <= img_heif_padded_area((img_size){ 0, 0 }));
}

static void an_empty_av1_item_is_kept_from_libheif(void **state)
{
    (void)state;
    uint64_t area;
    assert_false(img_heif_largest_claim(TEST_BYTES(FILE_WITH_ITEM("av01", "")), &area));
    assert_true(img_heif_largest_claim(TEST_BYTES(FILE_WITH_ITEM("av01", "\x12\0")), &area));
}

static void understate_size(const char *path, img_span file, void *user)
{
    (void)path, (void)user;
    uint8_t *copy = malloc(file.size), *end = copy + file.size;
    require(copy);
    memcpy(copy, file.data, file.size);
    for (uint8_t *at = copy; (at = memmem(at, end - at, "ispe", 4)); at += 16)
        memcpy(at + 8, (uint8_t[]){ 0, 0, 0, 8, 0, 0, 0, 8 }, 8);
    img_probe honest = test_probe(file), lying = test_probe((img_span){ copy, file.size });
    require(lying.size.height == 8 && lying.decoder_bytes >= honest.decoder_bytes);
    img_probe_clear(&honest);
    img_probe_clear(&lying);
    free(copy);
}

static void an_understated_size_saves_no_memory(void **state)
{
    (void)state;
    test_each_image("heic/*.hei?", understate_size, NULL);
}

/* Fresh memory holds `dirt` meanwhile. No data if the file is refused. */
static img_image decode_on_dirt(img_span file, int dirt)
{
    img_probe probe = test_probe(file);
    img_image image = { img_layout_make(probe.model, probe.alpha, probe.size, (img_size){ 1, 1 }),
                        NULL };
    image.data = malloc(image.layout.bytes);
    require(image.data);
    img_error error;
    mallopt(M_PERTURB, dirt);
    if (img_decode(&probe, &image, &error)) {
        free(image.data);
        image.data = NULL;
    }
    mallopt(M_PERTURB, 0);
    img_probe_clear(&probe);
    return image;
}

static void damage_stream(const char *path, img_span file, void *decoded)
{
    (void)path;
    test_random random = { 1 };
    for (unsigned i = 0; file.size < 8192 && i < 100; i++) {
        uint8_t copy[8192];
        memcpy(copy, file.data, file.size);
        test_fill(&random, copy + test_between(&random, file.size / 4, file.size / 2), 8);
        const img_image first = decode_on_dirt((img_span){ copy, file.size }, 1);
        const img_image second = decode_on_dirt((img_span){ copy, file.size }, 99);
        if (first.data && second.data) {
            test_assert_same_image(&first, &second);
            ++*(unsigned *)decoded;
        }
        free(first.data);
        free(second.data);
    }
}

static void a_stream_that_ends_early_shows_no_old_memory(void **state)
{
    (void)state;
    unsigned decoded = 0;
    test_each_image("heic/*.hei?", damage_stream, &decoded);
    assert_true(decoded);
}

/* A file that is being written, with the boxes that are still open. */
typedef struct {
    uint8_t data[96 << 10];
    size_t size, open[4], depth;
} writer;

static void put(writer *out, uint32_t number, unsigned bytes)
{
    while (bytes--)
        out->data[out->size++] = (uint8_t)(number >> 8 * bytes);
}

static void put_bytes(writer *out, img_span bytes)
{
    memcpy(out->data + out->size, bytes.data, bytes.size);
    out->size += bytes.size;
}

static void begin_box(writer *out, img_span type_and_start)
{
    out->open[out->depth++] = out->size;
    put(out, 0, 4);
    put_bytes(out, type_and_start);
}

static void end_box(writer *out)
{
    const size_t end = out->size;
    out->size = out->open[--out->depth];
    put(out, end - out->size, 4);
    out->size = end;
}

static img_span box_of_video_green(const char *type)
{
    const uint8_t *at = (uint8_t *)memmem(video_green, sizeof video_green, type, 4) - 4;
    return (img_span){ at, img_be32(at) };
}

/* The grid's size, the tiles' own, their stream's parameters, a gain map's label, and then `spare`
 * more. */
static void put_properties(writer *out, uint32_t tile_width, unsigned items, unsigned spare)
{
    begin_box(out, TEST_BYTES("iprp"));
    begin_box(out, TEST_BYTES("ipco"));
    for (unsigned i = 0; i < 2 + spare; i++) {
        begin_box(out, TEST_BYTES("ispe\0\0\0\0"));
        put(out, i ? tile_width : 2 * tile_width, 4);
        put(out, 64, 4);
        end_box(out);
        if (i != 1)
            continue;
        put_bytes(out, box_of_video_green("hvcC"));
        begin_box(out, TEST_BYTES("auxC\0\0\0\0urn:com:apple:photo:2020:aux:hdrgainmap\0"));
        end_box(out);
    }
    end_box(out);
    begin_box(out, TEST_BYTES("ipma\0\0\0\0"));
    put(out, items, 4);
    for (unsigned id = 1; id <= items; id++) {
        put(out, id, 2);
        put_bytes(out, id == 1 ? TEST_BYTES("\1\1") : TEST_BYTES("\3\2\203\4"));
    }
    end_box(out);
    end_box(out);
}

/* Item 1 is a grid of items 2 and 3. All but it are video_green's picture, said to be so wide. */
static img_span write_grid(writer *out, uint32_t tile_width, unsigned items, unsigned spare,
                           img_span references)
{
    const img_span stream = img_after(box_of_video_green("mdat"), 8);
    put_bytes(out, box_of_video_green("ftyp"));
    begin_box(out, TEST_BYTES("meta\0\0\0\0"));
    put_bytes(out, box_of_video_green("hdlr"));
    put_bytes(out, box_of_video_green("pitm"));
    begin_box(out, TEST_BYTES("iloc\1\0\0\0\x44\0"));
    put(out, items, 2);
    for (unsigned id = 1; id <= items; id++) {
        put(out, id, 2);
        put_bytes(out, TEST_BYTES("\0\1\0\0\0\1")); /* one extent, in idat */
        put(out, id == 1 ? 0 : 8, 4);
        put(out, id == 1 ? 8 : stream.size, 4);
    }
    end_box(out);
    begin_box(out, TEST_BYTES("iinf\0\0\0\0"));
    put(out, items, 2);
    for (unsigned id = 1; id <= items; id++) {
        begin_box(out, TEST_BYTES("infe\2\0\0\0"));
        put(out, id, 2);
        put_bytes(out, id == 1 ? TEST_BYTES("\0\0grid\0") : TEST_BYTES("\0\0hvc1\0"));
        end_box(out);
    }
    end_box(out);
    begin_box(out, TEST_BYTES("iref\0\0\0\0"));
    put_bytes(out, references);
    put_bytes(out, TEST_BYTES("\0\0\0\20dimg\0\1\0\2\0\2\0\3"));
    end_box(out);
    put_properties(out, tile_width, items, spare);
    begin_box(out, TEST_BYTES("idat\0\0\0\1"));
    put(out, 2 * tile_width << 16 | 64, 4);
    put_bytes(out, stream);
    end_box(out);
    end_box(out);
    return (img_span){ out->data, out->size };
}

static void a_file_may_have_many_items_and_properties(void **state)
{
    (void)state;
    const img_image got = test_decode(write_grid(&(writer){ 0 }, 64, 1300, 200, TEST_BYTES("")));
    test_assert_pixel_near(&got, 127, 63, 0x28B45BFF, 2);
    free(got.data);
}

static void a_grid_with_gaps_shows_no_old_memory(void **state)
{
    (void)state;
    writer out = { 0 };
    const img_span file = write_grid(&out, 100, 3, 0, TEST_BYTES(""));
    const img_image first = decode_on_dirt(file, 1), second = decode_on_dirt(file, 99);
    bool same = !first.data == !second.data;
    for (uint32_t x = 0; same && first.data && x < 200; x++)
        same = test_pixel(&first, x, 9) == test_pixel(&second, x, 9);
    free(first.data);
    free(second.data);
    if (!same)
        fail_msg("this libheif lacks the fix for CVE-2026-47247: update it");
}

#define TO_BOTH(type, from) "\0\0\0\20" type "\0" from "\0\2\0\4\0\1"

/* Item 4 is the HDR version, 5 the EXIF and 6 a gain map. */
static void ties_to_an_iphones_hdr_version_are_set_aside(void **state)
{
    (void)state;
    const img_span cases[] = {
        TEST_BYTES(TO_BOTH("cdsc", "\5")),
        TEST_BYTES(TO_BOTH("auxl", "\6") "\0\0\0\20dimg\0\4\0\2\0\1\0\6" TO_BOTH("cdsc", "\5")),
        TEST_BYTES("\0\0\0\16auxl\0\6\0\1\0\4" TO_BOTH("cdsc", "\5")),
        TEST_BYTES(TO_BOTH("cdsc", "\5") TO_BOTH("thmb", "\6")),
    };
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        writer out = { 0 };
        const img_span file = write_grid(&out, 64, 6, 0, cases[i]);
        memmove(memmem(out.data, out.size, "\4\0\0hvc1", 7), "\4\0\0tmap", 7);
        memmove(memmem(out.data, out.size, "\5\0\0hvc1", 7), "\5\0\0Exif", 7);
        assert_color(file, 0x28B45BFF);
        img_probe probe = test_probe(file);
        assert_true(probe.exif_copy.size);
        img_probe_clear(&probe);

        /* A newer libheif never needed the change, and must take it too. */
        assert_true(img_heif_detach_others((img_bytes){ out.data, out.size }));
        assert_false(img_heif_detach_others((img_bytes){ out.data, out.size }));
        assert_color(file, 0x28B45BFF);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(public_files_are_read),
        cmocka_unit_test(the_matrix_and_the_range_are_applied_once),
        cmocka_unit_test(reserved_colour_codes_are_ignored),
        cmocka_unit_test(a_file_with_no_picture_is_damaged),
        cmocka_unit_test(sizes_inside_the_items_are_found),
        cmocka_unit_test(an_empty_av1_item_is_kept_from_libheif),
        cmocka_unit_test(an_item_in_a_missing_box_claims_nothing),
        cmocka_unit_test(an_understated_size_saves_no_memory),
        cmocka_unit_test(a_stream_that_ends_early_shows_no_old_memory),
        cmocka_unit_test(a_file_may_have_many_items_and_properties),
        cmocka_unit_test(a_grid_with_gaps_shows_no_old_memory),
        cmocka_unit_test(ties_to_an_iphones_hdr_version_are_set_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
