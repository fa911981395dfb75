#include "tests/imaginary/calls.h"

#include <stdlib.h>
#include <string.h>

/* A pipeline, if the path is unknown. */
static srv_imaginary_operation operation_of(const char *target)
{
    const size_t length = strcspn(target, "?");
    for (srv_imaginary_operation each = 0; each < SRV_OP_PIPELINE; each++) {
        const char *path = srv_imaginary_path(each);
        if (strlen(path) == length && strncmp(target, path, length) == 0)
            return each;
    }
    return SRV_OP_PIPELINE;
}

bool test_translate(const char *target, const img_probe *probe, img_recipe *out,
                    srv_problem *problem)
{
    srv_imaginary_query *query = srv_imaginary_query_read(target);
    srv_imaginary_order order = { .count = 0 };
    img_error error;
    require(query);
    *out = (img_recipe){ 0 };
    bool good = srv_imaginary_order_read(&order, operation_of(target), query, NULL, problem);
    for (size_t i = 0; i < order.count; i++)
        order.steps[i].watermark = probe->file;
    if (good && srv_imaginary_recipe(out, &order, probe, &error)) {
        *problem = srv_problem_of(&error);
        good = false;
    }
    srv_imaginary_order_clear(&order);
    free(query);
    return good;
}

img_recipe test_must_translate(const char *target, const img_probe *probe)
{
    img_recipe recipe;
    srv_problem problem;
    if (!test_translate(target, probe, &recipe, &problem))
        fail_msg("%s: %s", target, problem.detail);
    require(recipe.count == 1 && recipe.outputs);
    return recipe;
}

img_probe test_jpeg_probe(img_size size, unsigned orientation)
{
    const img_size half = { img_div_up(size.width, 2), img_div_up(size.height, 2) };
    return (img_probe){
        .format = IMG_JPEG,
        .size = size,
        .model = IMG_YCBCR,
        .frames = 1,
        .orientation = orientation,
        .jpeg = { .size = size,
                  .model = IMG_YCBCR,
                  .component_count = 3,
                  .max_h = 2,
                  .max_v = 2,
                  .components = { { .h = 2, .v = 2, .size = size },
                                  { .h = 1, .v = 1, .size = half },
                                  { .h = 1, .v = 1, .size = half } } },
    };
}
