/* Whatever the bytes, our decoder gives libjpeg's result or leaves the file to it. */
#include <stdlib.h>

#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/jpeg/decoding.h"

enum { MAX_PIXELS = 1 << 19 };

void test_fuzz_seed(void)
{
    test_fuzz_add_jpegs(96);
}

void test_fuzz_one(img_span file)
{
    img_jpeg_header header;
    img_error error;
    if (img_jpeg_header_read(&header, NULL, file, &error) ||
        (size_t)header.size.width * header.size.height > MAX_PIXELS)
        return;
    free(test_jpeg_decode(file, test_jpeg_random_scale(&(test_random){ file.size })).image.data);
}
