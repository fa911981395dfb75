/* A file of any format is refused with a reason, or is planned and gives every sample. */
#include "tests/codecs/files.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/seeds.h"

#define TAG(number, value) number "\1\3\0\1\0\0\0" value "\0\0\0"
/* 4 x 2 pixels. The tags from 0x111 on say where they are: in a strip, or in a tile. */
#define TIFF(count, bits, compression, photometric, rest)                                   \
    TEST_BYTES("II*\0\x28\0\0\0\x1e"                                                        \
               "0123456789abcdefghijklmnopqrstu" count "\0" TAG("\0", "\4") TAG("\1", "\2") \
                   TAG("\2", bits) TAG("\3", compression) TAG("\6", photometric) rest "\0\0\0\0")
#define STRIP(channels) \
    TAG("\x11", "\x08") TAG("\x15", channels) TAG("\x16", "\2") TAG("\x17", "\x20")
#define TILE TAG("\x42", "\x10") TAG("\x43", "\x10") TAG("\x44", "\x08") TAG("\x45", "\x20")

void test_fuzz_seed(void)
{
    test_fuzz_add_jpegs(8);
    test_fuzz_add_gifs(4);
    test_fuzz_add_bmps();
    test_fuzz_add_encoded(IMG_PNG);
    test_fuzz_add_encoded(IMG_WEBP);
    test_fuzz_add_encoded(IMG_AVIF);
    test_fuzz_add(TIFF("\x09", "\x08", "\1", "\2", STRIP("\3")));
    test_fuzz_add(TIFF("\x09", "\x08", "\1", "\5", STRIP("\4")));
    test_fuzz_add(TIFF("\x0a", "\x10", "\1", "\1", STRIP("\2") TAG("\x52", "\1")));
    test_fuzz_add(TIFF("\x09", "\1", "\1", "\0", TILE));
    static const char *const patterns[] = { "pngsuite/bas*.png", "webp/*.webp", "heic/*.hei?",
                                            "tiff/*.tif*", "avif/*.avif" };
    for (size_t i = 0; i < IMG_COUNT(patterns); i++)
        test_fuzz_add_public(patterns[i]);
}

void test_fuzz_one(img_span file)
{
    test_fuzz_check_file(file, IMG_FORMAT_OF_INPUT);
}
