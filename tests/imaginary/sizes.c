/* The sizes of imaginary's calls, as the planner makes them of their recipes. */
#include "server/imaginary/sizes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/plan.h"
#include "tests/imaginary/calls.h"

#define PIPELINE "/pipeline?operations="
#define NEXTCLOUD(operation)                                                       \
    PIPELINE "[{\"operation\":\"autorotate\"},{\"operation\":\"" operation         \
             "\",\"params\":{\"width\":256,\"height\":256,\"stripmeta\":\"true\"," \
             "\"type\":\"jpeg\",\"norotation\":\"true\",\"quality\":\"80\"}}]&key="

static img_plan *plan_of(const img_recipe *recipe, const img_probe *probe)
{
    img_plan *plan;
    img_error error;
    if (img_plan_create(&plan, probe, NULL, recipe, UINT64_MAX, &error))
        fail_msg("%s", error.text);
    return plan;
}

static img_size size_of(const char *target, img_size source, unsigned orientation)
{
    const img_probe probe = test_jpeg_probe(source, orientation);
    img_recipe recipe = test_must_translate(target, &probe);
    recipe.outputs->encoding.format = IMG_PNG; /* which has room for any size */
    img_plan *plan = plan_of(&recipe, &probe);
    const img_size size = plan->outputs->size;
    img_plan_destroy(&plan);
    img_recipe_clear(&recipe);
    return size;
}

typedef struct {
    const char *target;
    img_size wanted;
} sizing;

static void check_sizes(img_size source, unsigned orientation, const sizing *cases, size_t count)
{
    for (const sizing *each = cases; each < cases + count; each++) {
        const img_size got = size_of(each->target, source, orientation);
        if (got.width != each->wanted.width || got.height != each->wanted.height)
            fail_msg("%s gives %ux%u", each->target, got.width, got.height);
    }
}

static void a_large_picture(void **state)
{
    static const sizing cases[] = {
        { "/resize?width=300", { 300, 225 } },
        { "/resize?height=100", { 133, 100 } },
        { "/resize?width=302", { 302, 227 } },
        { "/resize?width=-299.5", { 300, 225 } },
        { "/resize?width=300&height=300", { 300, 300 } },
        { "/resize?width=300&height=300&gravity=smart", { 300, 225 } },
        { "/resize?width=300&nocrop=false", { 300, 3000 } },
        { "/resize?width=300&nocrop=true", { 300, 225 } },
        { "/resize?width=300&rotate=90", { 300, 400 } },
        { "/resize?width=100&aspectratio=16:9", { 100, 54 } },
        { "/resize?height=100&aspectratio=16:9", { 176, 100 } },
        { "/resize?width=100&height=10&aspectratio=16:9", { 100, 10 } },
        { "/resize?width=100&aspectratio=0:9", { 100, 75 } },
        { "/fit?width=300&height=300", { 300, 225 } },
        { "/fit?width=1000&height=100", { 133, 100 } },
        { "/crop?width=500", { 500, 3000 } },
        { "/crop?height=500", { 4000, 500 } },
        { "/crop?width=5000", { 4000, 3000 } },
        { "/crop?width=300&height=300", { 300, 300 } },
        { "/smartcrop?width=300&height=100", { 300, 100 } },
        { "/enlarge?width=5000&height=100", { 5000, 100 } },
        { "/enlarge?width=300&height=300&nocrop=true", { 300, 225 } },
        { "/thumbnail?width=100", { 100, 75 } },
        { "/thumbnail?width=90&height=200", { 90, 200 } },
        { "/extract?areawidth=30&areaheight=20", { 30, 20 } },
        { "/extract?width=400&left=370&top=280&areawidth=30&areaheight=20", { 30, 20 } },
        { "/rotate?rotate=90", { 3000, 4000 } },
        { "/rotate?rotate=179", { 3000, 4000 } },
        { "/rotate?rotate=45", { 4000, 3000 } },
        { "/rotate?rotate=360", { 3000, 4000 } },
        { "/rotate?rotate=90&width=300&height=300", { 225, 300 } },
        { "/autorotate?width=10", { 4000, 3000 } },
        { "/flip?width=50&height=50", { 50, 50 } },
        { "/convert?type=png&width=50&height=50&embed=true", { 50, 50 } },
        { "/blur?minampl=0.5&height=30", { 40, 30 } },
        { NEXTCLOUD("fit") "&width=9", { 256, 192 } },
        { NEXTCLOUD("smartcrop"), { 256, 256 } },
        { PIPELINE "[{\"operation\":\"crop\",\"params\":{\"width\":500}},"
                   "{\"operation\":\"resize\",\"params\":{\"height\":600.9}}]",
          { 100, 600 } },
        { PIPELINE "[{\"operation\":\"extract\",\"ignore_failure\":true,\"params\":{\"rotate\":90,"
                   "\"areawidth\":3001,\"areaheight\":1}},"
                   "{\"operation\":\"resize\",\"params\":{\"width\":\"399.5\"}}]",
          { 400, 300 } },
    };
    (void)state;
    check_sizes((img_size){ 4000, 3000 }, 1, cases, IMG_COUNT(cases));
}

static void a_small_picture(void **state)
{
    static const sizing cases[] = {
        { "/resize?width=300", { 200, 100 } },
        { "/resize?width=300&height=300", { 200, 100 } },
        { "/resize?width=300&height=50", { 300, 50 } },
        { "/resize?width=200&height=300", { 200, 300 } },
        { "/resize?width=300&force=true", { 300, 150 } },
        { "/fit?width=300&height=300", { 200, 100 } },
        { "/crop?width=300&height=300", { 200, 100 } },
        { "/crop?width=150&height=300", { 150, 300 } },
        { "/enlarge?width=300&height=300", { 300, 300 } },
        { "/enlarge?width=300&height=300&nocrop=true", { 300, 150 } },
        { "/thumbnail?width=400", { 400, 200 } },
        { "/zoom?factor=2", { 600, 300 } },
        { "/zoom?factor=1&areawidth=10&areaheight=10", { 400, 200 } },
        { "/zoom?factor=1&left=390&areawidth=10", { 10, 100 } },
        { "/zoom?factor=1&top=1&areawidth=10&areaheight=10&nocrop=false", { 200, 100 } },
        { "/zoom?factor=3&width=50", { 50, 25 } },
    };
    (void)state;
    check_sizes((img_size){ 200, 100 }, 1, cases, IMG_COUNT(cases));
}

static void a_portrait_photo(void **state)
{
    static const sizing cases[] = {
        { "/resize?width=300", { 300, 400 } },
        { "/resize?width=300&norotation=true", { 300, 225 } },
        { "/fit?width=400&height=200", { 150, 200 } },
        { "/rotate?rotate=180", { 4000, 3000 } },
        { "/autorotate?norotation=true", { 3000, 4000 } },
        { NEXTCLOUD("fit"), { 192, 256 } },
        { PIPELINE "[{\"operation\":\"flip\"},{\"operation\":\"flop\"}]", { 3000, 4000 } },
        { PIPELINE "[{\"operation\":\"crop\",\"params\":{\"width\":500,\"norotation\":true}},"
                   "{\"operation\":\"autorotate\"}]",
          { 3000, 500 } },
        { PIPELINE "[{\"operation\":\"flip\",\"params\":{\"stripmeta\":true,\"norotation\":true}},"
                   "{\"operation\":\"autorotate\"}]",
          { 4000, 3000 } },
    };
    (void)state;
    check_sizes((img_size){ 4000, 3000 }, 6, cases, IMG_COUNT(cases));
}

/* Nextcloud sends no autorotate for a HEIC, and still says norotation. */
static void a_heif_is_always_upright(void **state)
{
    const img_probe probe = {
        .format = IMG_HEIC, .size = { 400, 300 }, .model = IMG_RGB, .orientation = 6
    };
    (void)state;
    img_recipe recipe = test_must_translate("/fit?width=100&height=100&norotation=true", &probe);
    img_plan *plan = plan_of(&recipe, &probe);
    assert_int_equal(plan->outputs->size.width, 75);
    assert_int_equal(plan->outputs->encoding.format, IMG_JPEG);
    img_plan_destroy(&plan);
    img_recipe_clear(&recipe);
}

static void resizes_are_one_pass_from_a_scaled_decode(void **state)
{
    static const char *const targets[] = { "/resize?width=256",
                                           "/fit?width=256&height=256",
                                           "/crop?width=256&height=256",
                                           "/thumbnail?width=256",
                                           NEXTCLOUD("fit"),
                                           NEXTCLOUD("smartcrop") };
    (void)state;
    for (size_t i = 0; i < 8 * IMG_COUNT(targets); i++) {
        const img_probe probe = test_jpeg_probe((img_size){ 4000, 3000 }, 1 + i % 8);
        img_recipe recipe = test_must_translate(targets[i / 8], &probe);
        img_plan *plan = plan_of(&recipe, &probe);
        assert_int_equal(plan->outputs->chain.count, 1);
        assert_in_range(plan->scale.sides[0], 1, 2);
        img_plan_destroy(&plan);
        img_recipe_clear(&recipe);
    }
}

static bool keeps_shape(img_size scaled, img_size source)
{
    const double across = (double)scaled.width * source.height;
    const double down = (double)scaled.height * source.width;
    return fabs(across - down) <= IMG_MAX(source.width, source.height) / 2.0 || scaled.width == 1 ||
           scaled.height == 1;
}

static void check_frame(srv_imaginary_operation operation, img_size in, img_size box,
                        const srv_imaginary_frame *frame)
{
    const img_size scaled = frame->scaled, window = frame->window;
    const bool grows = operation == SRV_OP_ENLARGE || operation == SRV_OP_THUMBNAIL;
    const bool small = in.width < box.width && in.height < box.height;
    if (operation == SRV_OP_FIT) {
        assert_true(window.width <= IMG_MIN(box.width, in.width + in.width / in.height + 1));
        assert_true(window.height <= box.height);
        assert_true(small || window.width == box.width || window.height == box.height);
    } else {
        assert_memory_equal(&window, small && !grows ? &in : &box, sizeof window);
    }
    assert_true(operation == SRV_OP_THUMBNAIL || keeps_shape(scaled, in));
    assert_true(scaled.width == window.width || scaled.height == window.height);
    if (operation == SRV_OP_RESIZE) {
        assert_true(scaled.width <= window.width && scaled.height <= window.height);
        assert_int_equal(-frame->origin.x, (window.width - scaled.width) / 2);
    } else {
        assert_in_range(frame->origin.x, 0, scaled.width - window.width);
        assert_in_range(frame->origin.y, 0, scaled.height - window.height);
    }
}

static void any_box_is_met(void **state)
{
    static const srv_imaginary_operation operations[] = { SRV_OP_RESIZE, SRV_OP_FIT, SRV_OP_CROP,
                                                          SRV_OP_ENLARGE, SRV_OP_THUMBNAIL };
    test_random random = { 11 };
    (void)state;
    for (unsigned i = 0; i < 5000; i++) {
        const uint32_t most = i % 2 ? 12 : 900;
        const img_size in = { test_between(&random, 1, most), test_between(&random, 1, most) };
        const img_size box = { test_between(&random, 1, most), test_between(&random, 1, most) };
        const srv_imaginary_step step = {
            operations[test_between(&random, 0, IMG_COUNT(operations) - 1)],
            .params = { box.width, box.height, .gravity = test_between(&random, 0, SRV_WEST) },
        };
        srv_imaginary_frame frame;
        img_error error;
        require(srv_imaginary_frame_of(&frame, &step, in, &error) == IMG_OK);
        check_frame(step.operation, in, box, &frame);

        char target[80];
        snprintf(target, sizeof target, "%s?width=%u&height=%u", srv_imaginary_path(step.operation),
                 box.width, box.height);
        const img_size planned = size_of(target, in, 1);
        assert_memory_equal(&planned, &frame.window, sizeof planned);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_picture),
        cmocka_unit_test(a_small_picture),
        cmocka_unit_test(a_portrait_photo),
        cmocka_unit_test(a_heif_is_always_upright),
        cmocka_unit_test(resizes_are_one_pass_from_a_scaled_decode),
        cmocka_unit_test(any_box_is_met),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
