#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

int LLVMFuzzerInitialize(const int *count, char **const *arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Seeds go to the folder that this names. It is unset to replay an input. */
static const char SEEDS[] = "IMGCL_FUZZ_SEEDS";

int LLVMFuzzerInitialize(const int *count, char **const *arguments)
{
    (void)count;
    (void)arguments;
    /* Outside a test, cmocka would otherwise exit without saying which check failed. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    if (getenv(SEEDS))
        test_fuzz_seed();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    test_fuzz_one((img_span){ data, size });
    return 0;
}

void test_fuzz_add(img_span seed)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%08lx", getenv(SEEDS), crc32_z(0, seed.data, seed.size));
    FILE *out = fopen(path, "wb");
    require(out && fwrite(seed.data, 1, seed.size, out) == seed.size && fclose(out) == 0);
}

void test_fuzz_add_text(const char *seed)
{
    test_fuzz_add((img_span){ (const uint8_t *)seed, strlen(seed) });
}

void test_fuzz_add_and_free(img_bytes seed)
{
    test_fuzz_add((img_span){ seed.data, seed.size });
    free(seed.data);
}

char *test_fuzz_text(img_span input)
{
    char *text = strndup(input.size ? (const char *)input.data : "", input.size);
    require(text);
    return text;
}

char *test_fuzz_line(img_span *input)
{
    const uint8_t *end = input->size ? memchr(input->data, '\n', input->size) : NULL;
    const img_span line = { input->data, end ? (size_t)(end - input->data) : input->size };
    *input = end ? (img_span){ end + 1, input->size - line.size - 1 } : (img_span){ line.data, 0 };
    return test_fuzz_text(line);
}

bool test_lies_in(img_span part, img_span whole)
{
    return !part.size ||
           (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}
