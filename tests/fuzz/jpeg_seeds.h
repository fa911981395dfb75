/* JPEGs of every kind, for the targets that read them. */
#ifndef TEST_FUZZ_JPEG_SEEDS_H
#define TEST_FUZZ_JPEG_SEEDS_H

#include "tests/fuzz/target.h"
#include "tests/jpeg/edits.h"
#include "tests/jpeg/fixtures.h"

static inline void test_fuzz_add_jpegs(unsigned count)
{
    test_random random = { 1 };
    for (unsigned i = 0; i < count; i++) {
        test_jpeg_spec spec = test_jpeg_random_spec(&random, i % 4 ? 32 : 128);
        spec.progressive = i % 3 == 1;
        spec.arithmetic = i % 32 == 2;
        img_bytes file = test_jpeg_make(&random, &spec);
        if (i % 8 == 3) {
            insert_segment(&file, 2, APP0 + 2, "ICC_PROFILE\0\2\2b", 15);
            insert_segment(&file, 2, APP0 + 2, "ICC_PROFILE\0\1\2a", 15);
            insert_segment(&file, 2, APP0 + 1, "Exif\0\0II", 8);
        }
        test_fuzz_add_and_free(file);
    }
}

#endif
