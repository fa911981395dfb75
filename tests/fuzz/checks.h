/* What several targets require. */
#ifndef TEST_FUZZ_CHECKS_H
#define TEST_FUZZ_CHECKS_H

#include "imaging/codecs/codec.h"
#include "tests/fuzz/target.h"

enum { TEST_FUZZ_MAX_OUTPUTS = 8 };

/* Its values are in their ranges, its names are safe and distinct, and it can be planned. */
void test_fuzz_check_recipe(const img_recipe *);

/* Sniffs, probes, plans and decodes. The file is refused with a reason, or every sample of a
 * picture is written. Files of any other `format` than that, unless it is IMG_FORMAT_OF_INPUT, are
 * ignored. */
void test_fuzz_check_file(img_span file, img_format format);

#endif
