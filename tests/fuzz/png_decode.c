/* Whatever the bytes, the quick way gives libpng's pixels or leaves the file to it. */
#include "imaging/codecs/png/chunks.h"
#include "imaging/codecs/png/read.h"
#include "tests/fuzz/target.h"

enum { MAX_PIXELS = 1 << 20 };

/* Or hardly a change would get past them. */
static void mend_checksums(img_bytes file)
{
    img_span rest = img_png_chunks_of(img_span_of(file));
    for (img_png_chunk chunk; img_png_next_chunk(&rest, &chunk);) {
        const uint32_t sum = libdeflate_crc32(0, chunk.type.data, 4 + chunk.data.size);
        memcpy(file.data + (rest.data - file.data) - 4,
               (uint8_t[]){ sum >> 24, sum >> 16, sum >> 8, sum }, 4);
    }
}

static void compare(const img_probe *probe)
{
    const img_layout layout =
        img_layout_make(probe->model, probe->alpha, probe->size, (img_size){ 1, 1 });
    const img_image whole = { layout, malloc(layout.bytes) };
    const img_image by_rows = { layout, malloc(layout.bytes) };
    img_error error;
    require(whole.data && by_rows.data);
    const bool quick = img_png_decode_whole(probe, &whole);
    if (!img_png_decode_by_rows(probe, &by_rows, &error) && quick)
        test_assert_same_image(&whole, &by_rows);
    free(whole.data);
    free(by_rows.data);
}

void test_fuzz_seed(void)
{
    test_random random = { 1 };
    for (unsigned i = 0; i < 16; i++) {
        const img_size size = { 1 + 3 * i, 40 - 2 * i };
        const img_image picture =
            test_picture(&random, img_layout_make(i & 1, i & 2, size, (img_size){ 1, 1 }));
        const img_encoding encoding = { IMG_PNG, .effort = 5, .progressive = i > 12 };
        img_bytes file;
        img_error error;
        require(!img_encode(&picture, &encoding, (img_span){ 0 }, &file, &error));
        test_fuzz_add_and_free(file);
        free(picture.data);
    }
}

void test_fuzz_one(img_span input)
{
    img_bytes file;
    img_probe probe;
    img_error error;
    if (!IMG_HAS(input, 0, IMG_PNG_SIGNATURE) || !img_bytes_copy(&file, input))
        return;
    mend_checksums(file);
    if (!img_probe_read(&probe, img_span_of(file), &error)) {
        if (img_round_up(probe.size.width, IMG_PITCH_ALIGN) * probe.size.height <= MAX_PIXELS)
            compare(&probe);
        img_probe_clear(&probe);
    }
    free(file.data);
}
