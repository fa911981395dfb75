/* Lines of NAME=VALUE are refused with a reason, or make a recipe that can be followed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/options.h"
#include "tests/fuzz/checks.h"

void test_fuzz_seed(void)
{
    static const char *const values[] = { "",       "=3",     "=0.5",        "=1,2,3,4",
                                          "=#f80c", "=white", "=north-east", "=1.5k" };
    const img_option_info *option;
    for (size_t i = 0; (option = img_option_at(i)); i++) {
        for (size_t j = 0; j < IMG_COUNT(values); j++) {
            char text[96];
            snprintf(text, sizeof text, "width=20\n%s%s", option->name, values[j]);
            test_fuzz_add_text(text);
        }
    }
    test_fuzz_add_text(
        "width=40,8\nheight=30\nfit=cover\ngravity=0.2,1\nformat=jpg,png\nenlarge=yes");
    test_fuzz_add_text("convolve=1 2 1 2 4 2 1 2 1\nmatrix=1,0,0,0,1,0,0,0,-1e0\nkernel=nearest");
    test_fuzz_add_text("rotate=-33.3\nflip=both\nfit=contain\nwidth=9\nheight=200\ndpr=2\npad=1 2");
    test_fuzz_add_text("format=auto\nsubsampling=4:4:4\nprofile=keep\nmetadata=all\nwidht=1");
}

void test_fuzz_one(img_span input)
{
    img_options *options = img_options_create();
    require(options);
    img_error error;
    while (input.size) {
        char *line = test_fuzz_line(&input), *value = line;
        strsep(&value, "=");
        if (img_options_set(options, line, value, &error))
            require(error.status == IMG_BAD_OPTION && error.text[0]);
        free(line);
    }
    img_recipe recipe;
    if (img_options_to_recipe(options, TEST_FUZZ_MAX_OUTPUTS, &recipe, &error)) {
        require(error.status == IMG_BAD_OPTION && error.text[0]);
    } else {
        test_fuzz_check_recipe(&recipe);
        img_recipe_clear(&recipe);
    }
    img_options_destroy(&options);
}
