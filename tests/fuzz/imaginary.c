/* A target is refused as the client's mistake, or becomes a recipe that the planner can follow. */
#include <stdlib.h>
#include <string.h>

#include "imaging/plan.h"
#include "imaging/text/font.h"
#include "server/text.h"
#include "tests/fuzz/target.h"
#include "tests/imaginary/calls.h"

void test_fuzz_seed(void)
{
    static const char *const targets[] = {
        "/resize?width=30&height=3e1&extend=mirror&nocrop=f&background=1,2,3&colorspace=bw",
        "/fit?width=99&height=7&norotation=1&type=auto&sign=%41+b",
        "/smartcrop?height=20&aspectratio=16:9&rotate=90&flop=true&force=0",
        "/enlarge?width=900&height=9&gravity=south&embed=t&type=png&compression=9&palette=1",
        "/extract?left=3&top=4&areawidth=5&areaheight=6&width=50&sigma=2.5&minampl=1",
        "/zoom?factor=3&left=1&areaheight=9&type=webp&quality=200&interlace=true&speed=3",
        "/watermark?text=a+b%0A%C3%A9&font=sans+9px&dpi=9&margin=3&textwidth=9&opacity=.5",
        ("/pipeline?operations=[{\"operation\":\"autorotate\"},{\"operation\":\"crop\",\"ignore_"
         "failure\":"
         "true,\"params\":{\"width\":\"9\",\"height\":7.5,\"stripmeta\":true}},{\"operation\":"
         "\"convert\","
         "\"params\":{\"type\":\"gif\"}},{\"operation\":\"watermarkImage\",\"params\":{\"image\":"
         "\"x\"}}]"),
    };
    for (size_t i = 0; i < IMG_COUNT(targets); i++)
        test_fuzz_add_text(targets[i]);
}

static char *canonical(const char *target)
{
    srv_imaginary_query *query = srv_imaginary_query_read(target);
    require(query);
    char *text = srv_text_written_by(srv_imaginary_query_write, query), *again;
    require(text && asprintf(&again, "?%s", text) > 0);
    free(text);
    free(query);
    return again;
}

static void check_plan(const img_recipe *recipe, const img_probe *probe)
{
    require(recipe->count == 1 && recipe->step_count <= IMG_MAX_STEPS);
    for (size_t i = 0; i < recipe->step_count; i++)
        recipe->steps[i].caption.font = img_font_find();
    img_plan *plan = NULL;
    img_error error;
    const img_status status = img_plan_create(&plan, probe, NULL, recipe, 1 << 24, &error);
    require(!status || status == IMG_TOO_MANY_PIXELS || error.option);
    require(status || (plan->outputs->size.width && plan->outputs->size.height));
    img_plan_destroy(&plan);
}

void test_fuzz_one(img_span input)
{
    char *target = test_fuzz_text(input);
    char *once = canonical(target), *twice = canonical(once);
    require(strcmp(once, twice) == 0);

    const img_probe probe = test_jpeg_probe((img_size){ 301, 200 }, 1 + input.size % 8);
    img_recipe recipe;
    srv_problem problem;
    if (test_translate(target, &probe, &recipe, &problem))
        check_plan(&recipe, &probe);
    else
        require(problem.status == MHD_HTTP_BAD_REQUEST && *problem.detail);
    img_recipe_clear(&recipe);
    free(twice);
    free(once);
    free(target);
}
