/* A BMP is refused with a reason, or gives every sample. */
#include "tests/fuzz/checks.h"
#include "tests/fuzz/seeds.h"

void test_fuzz_seed(void)
{
    test_fuzz_add_bmps();
}

void test_fuzz_one(img_span file)
{
    test_fuzz_check_file(file, IMG_BMP);
}
