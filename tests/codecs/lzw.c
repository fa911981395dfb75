/* Our LZW against giflib's. */
#include <gif_lib.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/gif/lzw.h"
#include "tests/codecs/files.h"

enum { SCREEN_BYTES = 13, DESCRIPTOR_BYTES = 10 };

static int read_bytes(GifFileType *file, GifByteType *out, int size)
{
    const uint8_t *bytes = img_take(file->UserData, (size_t)size);
    if (bytes)
        memcpy(out, bytes, (size_t)size);
    return bytes ? size : 0;
}

/* Unpacks the frame at the front of `rest` both ways. Returns whether we could. What we give,
 * giflib gives too. It also makes something of codes that mean nothing, so it may give more. */
static bool frame_agrees(GifFileType *file, img_span *rest, const uint8_t *wanted)
{
    const size_t width = file->Image.Width, height = file->Image.Height;
    img_lzw *lzw = img_lzw_create((img_span){ rest->data - 1, rest->size + 1 }, (uint16_t)width);
    uint8_t *theirs = malloc(width);
    const uint8_t *ours;
    require(lzw && theirs);
    size_t y = 0;
    for (; y < height && !img_lzw_next_row(lzw, &ours); y++) {
        /* With the last row it also demands the end of the sub-blocks. */
        require(DGifGetLine(file, theirs, (int)width) || y == height - 1);
        assert_memory_equal(ours, theirs, width);
        if (wanted)
            assert_memory_equal(ours, wanted + y * width, width);
    }
    free(theirs);
    free(lzw);
    return y == height;
}

/* Returns the number of frames that we could unpack. */
static unsigned compare_frames(img_span rest, const uint8_t *wanted)
{
    int code;
    unsigned frames = 0;
    GifFileType *file = DGifOpen(&rest, read_bytes, &code);
    for (GifRecordType type; file && DGifGetRecordType(file, &type);) {
        GifByteType *block = NULL;
        if (type == EXTENSION_RECORD_TYPE && DGifGetExtension(file, &code, &block)) {
            while (block && DGifGetExtensionNext(file, &block))
                continue;
        } else if (type == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(file) && file->Image.Width &&
                   file->Image.Height && frame_agrees(file, &rest, wanted)) {
            frames++;
        } else {
            break;
        }
    }
    if (file)
        DGifCloseFile(file, NULL);
    return frames;
}

/* From noise, which fills the table again and again, to runs of thousands. */
static img_bytes random_file(test_random *random, img_size size, uint8_t **indices)
{
    const img_palette palette = { .count = 1U << test_between(random, 1, 8) };
    const size_t count = (size_t)size.width * size.height;
    const uint32_t run = 1U << test_between(random, 0, 3) * 5;
    *indices = malloc(count);
    require(*indices);
    for (size_t i = 0; i < count; i++)
        (*indices)[i] =
            i && test_next(random) % run ? (*indices)[i - 1] : test_next(random) % palette.count;
    const img_cue cue = { size, .plays = 1, .first = true, .last = true };
    const img_gif_frame frame = {
        { 0, 0, size.width, size.height }, &palette, *indices, .pitch = size.width
    };
    img_sink sink = { 0 };
    require(img_gif_write_frame(&sink, &cue, &frame));
    return img_sink_finish(&sink);
}

static void both_read_what_we_write(void **state)
{
    (void)state;
    test_random random = { 1 };
    for (unsigned i = 0; i < 1500; i++) {
        const img_size size = { test_between(&random, 1, i % 100 ? 60 : UINT16_MAX),
                                test_between(&random, 1, i % 100 == 1 ? 5000 : 20) };
        uint8_t *indices;
        const img_bytes file = random_file(&random, size, &indices);
        assert_int_equal(compare_frames(test_span(file), indices), 1);
        free(indices);
        free(file.data);
    }
}

static void damage_never_splits_them(void **state)
{
    (void)state;
    test_random random = { 2 };
    unsigned unpacked = 0;
    for (unsigned i = 0; i < 2000; i++) {
        uint8_t *indices;
        img_bytes file = random_file(&random, (img_size){ 50, i % 10 ? 8 : 200 }, &indices);
        const size_t start = SCREEN_BYTES + (6 << (file.data[10] & 7)) + DESCRIPTOR_BYTES;
        const size_t place = test_between(&random, start, file.size - 1);
        file.data[place] ^= 1 << test_next(&random) % 8;
        file.size = i % 8 ? file.size : place + 1;
        unpacked += compare_frames(test_span(file), NULL);
        free(indices);
        free(file.data);
    }
    assert_in_range(unpacked, 200, 1800);
}

static void compare_public(const char *path, img_span file, void *frames)
{
    (void)path;
    *(unsigned *)frames += compare_frames(file, NULL);
}

static void the_public_files_agree(void **state)
{
    (void)state;
    unsigned frames = 0;
    test_each_image("gif-*/*.gif", compare_public, &frames);
    assert_true(frames > 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_read_what_we_write),
        cmocka_unit_test(damage_never_splits_them),
        cmocka_unit_test(the_public_files_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
