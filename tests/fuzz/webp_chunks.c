/* A WebP's chunks lie in the file, and its frames give every sample. */
#include "imaging/codecs/webp/chunks.h"
#include "tests/codecs/files.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/seeds.h"

/* One lossless pixel, at a place on a canvas of 4 x 3. */
#define FRAME(x, flags)                                       \
    "ANMF\x26\0\0\0" x "\0\0\0\0\0\0\0\0\0\0\0\x64\0\0" flags \
    "VP8L\x0d\0\0\0\x2f\0\0\0\x10\x07\x10\x11\x11\x88\x88\xfe\x07\0"

void test_fuzz_seed(void)
{
    test_fuzz_add_encoded(IMG_WEBP);
    test_fuzz_add(TEST_BYTES("RIFF\xae\0\0\0WEBPVP8X\x0a\0\0\0\x12\0\0\0\3\0\0\2\0\0"
                             "ANIM\6\0\0\0\0\0\0\0\2\0" FRAME("\0", "\0") FRAME("\1", "\1")
                                 FRAME("\0", "\2")));
    test_fuzz_add_public("webp/*.webp");
}

void test_fuzz_one(img_span file)
{
    img_span rest = file, data;
    img_take(&rest, IMG_WEBP_RIFF_BYTES);
    require(test_lies_in(img_webp_find_picture(rest), file));
    while (img_webp_next_chunk(&rest, &data))
        require(test_lies_in(data, file) && data.data + data.size <= rest.data);
    test_fuzz_check_file(file, IMG_WEBP);
}
