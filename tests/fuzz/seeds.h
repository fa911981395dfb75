/* Small files for the targets that read images. */
#ifndef TEST_FUZZ_SEEDS_H
#define TEST_FUZZ_SEEDS_H

#include "imaging/recipe.h"

void test_fuzz_add_jpegs(unsigned count);
void test_fuzz_add_gifs(unsigned count);
void test_fuzz_add_bmps(void);

/* From our own encoder, if this build has one, with and without alpha and metadata. */
void test_fuzz_add_encoded(img_format);

/* The small ones among the public images, where those are at hand. */
void test_fuzz_add_public(const char *pattern);

#endif
