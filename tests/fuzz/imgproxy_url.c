/* Whatever the URL, it is refused with a reason or becomes a recipe that the planner can judge. The
 * input is a line with the source's width and height, then the path. */
#include <stdlib.h>

#include "imaging/options.h"
#include "imaging/plan.h"
#include "server/imgproxy/call.h"
#include "server/imgproxy/recipe.h"
#include "server/imgproxy/sizes.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add_text(
        "4000 3000\n_/rs:fill:300:400:1:1:soea:4:0.5/g:fp:0.2:1/dpr:2/z:1.5:2/pd:1:2/"
        "plain/x://a-b.c/d%20e@png");
    test_fuzz_add_text("200 100\n_/c:0.5:30:sm/rot:270/fl:1:1/exar:1:no/s:90:900/mw:50/mh:70/"
                       "mrd:64/t:9:fff:1:1/bG9jYWw6/Ly8vYQ.gif");
    test_fuzz_add_text(
        "9 7000\n_/pr:a:b/wm:0.5:re:3:0.1:2/bg:1:2:3/bl:2/sh:1/pix:4/a:9:2:0/fq:jpg:5/"
        "fn:YS5i:1/rt:fill-down/w%3A70000/el:1/f:webp/plain/local:/a");
}

static void check_sizes(const srv_imgproxy_order *order, img_size picture)
{
    srv_imgproxy_sizes s;
    if (!srv_imgproxy_sizes_of(order, picture, &s))
        return;
    require(img_rect_area(s.crop) && img_rect_area(s.window));
    require(img_rect_area(img_rect_clip(s.crop, picture)) == img_rect_area(s.crop));
    require(img_rect_area(img_rect_clip(s.window, s.resized)) == img_rect_area(s.window));
    require((uint64_t)s.margins.left + s.window.width + s.margins.right == s.result.width);
    require((uint64_t)s.margins.top + s.window.height + s.margins.bottom == s.result.height);
}

static void check_recipe(const srv_imgproxy_settings *settings, const srv_imgproxy_order *order,
                         img_size picture)
{
    const img_probe probe = { .format = IMG_PNG,
                              .size = picture,
                              .model = IMG_RGB,
                              .frames = 1,
                              .orientation = 1 + picture.width % 8 };
    const srv_imgproxy_job job = { settings, order,
                                   .input = srv_imgproxy_input_of(&probe, order->auto_rotate) };
    const img_image mark = { .layout = img_layout_make(IMG_RGB, true, settings->watermark.size,
                                                       (img_size){ 1, 1 }) };
    img_recipe recipe;
    img_plan *plan = NULL;
    img_error error;
    img_status status = srv_imgproxy_recipe(&job, &recipe, &error);
    if (!status) {
        recipe.outputs->overlay.planes = recipe.outputs->overlay.file.size ? &mark : NULL;
        status = img_plan_create(&plan, &probe, NULL, &recipe, 1 << 28, &error);
    }
    require(status == IMG_OK || status == IMG_TOO_MANY_PIXELS);
    img_plan_destroy(&plan);
    img_recipe_clear(&recipe);
}

void test_fuzz_one(img_span input)
{
    static char *const environment[] = { "IMGPROXY_ALLOW_SECURITY_OPTIONS=1",
                                         "IMGPROXY_PRESETS=a=w:9/pr:b,b=pr:a/h:9",
                                         "IMGPROXY_URL_REPLACEMENTS=x://*-*.*/=s3://${3}/${1}",
                                         NULL };
    srv_imgproxy_settings settings;
    img_error error;
    require(!srv_imgproxy_settings_read(&settings, environment, &error));
    settings.watermark = (srv_imgproxy_picture){ { calloc(1, 1), 1 }, { 40, 10 } };

    char *line = test_fuzz_line(&input), *path = test_fuzz_text(input), *rest;
    img_size picture = { .width = 1 + strtoul(line, &rest, 10) % 16000 };
    picture.height = 1 + strtoul(rest, NULL, 10) % 16000;
    srv_imgproxy_call call = { .order = settings.defaults };
    srv_problem problem;
    if (srv_imgproxy_call_read(&call, &settings, (img_text){ path, strlen(path) }, &problem)) {
        require(*call.source);
        check_sizes(&call.order, picture);
        if (!call.order.format || srv_imgproxy_is_written(call.order.format))
            check_recipe(&settings, &call.order, picture);
    } else {
        require((problem.status == 403 || problem.status == 404) && *problem.detail);
    }
    free(call.source);
    free(line);
    free(path);
    srv_imgproxy_settings_clear(&settings);
}
