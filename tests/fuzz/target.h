/* A fuzz target is one file that defines the first two functions, and a line in CMakeLists.txt. */
#ifndef TEST_FUZZ_TARGET_H
#define TEST_FUZZ_TARGET_H

#include "imaging/error.h"
#include "tests/support/support.h"

/* Passes some good inputs to the functions below. */
void test_fuzz_seed(void);

/* Must `require` what holds whatever the input. */
void test_fuzz_one(img_span);

void test_fuzz_add(img_span);
void test_fuzz_add_text(const char *);
void test_fuzz_add_and_free(img_bytes);

/* The input up to its first zero byte, as a string to free. */
char *test_fuzz_text(img_span);

/* The same up to the first newline, taking that line off the input. */
char *test_fuzz_line(img_span *input);

bool test_lies_in(img_span part, img_span whole);

#endif
