/* The size arithmetic, on worked examples and by properties. */
#include "server/imgproxy/sizes.h"

#include <math.h>
#include <stdlib.h>

#include "tests/imgproxy/shared.h"

#define PHOTO      \
    {              \
        4000, 3000 \
    }
#define SMALL    \
    {            \
        200, 100 \
    }

static srv_imgproxy_order order_of(const char *options)
{
    srv_imgproxy_settings settings = TEST_SETTINGS("IMGPROXY_ALLOW_SECURITY_OPTIONS=1");
    const srv_imgproxy_order order = test_order(&settings, options);
    srv_imgproxy_settings_clear(&settings);
    return order;
}

static srv_imgproxy_sizes sizes_of(img_size picture, const char *options)
{
    const srv_imgproxy_order order = order_of(options);
    srv_imgproxy_sizes sizes;
    require(srv_imgproxy_sizes_of(&order, picture, &sizes));
    return sizes;
}

static void results_have_imgproxys_sizes(void **state)
{
    static const struct {
        img_size picture;
        const char *options;
        img_size result;
    } cases[] = {
        { PHOTO, "", PHOTO },
        { PHOTO, "rs:fit:300:300", { 300, 225 } },
        { PHOTO, "rs:fill:300:400", { 300, 400 } },
        { PHOTO, "rs:auto:300:200", { 300, 200 } },
        { PHOTO, "rs:auto:200:300", { 200, 150 } },
        { PHOTO, "rs:force:300:0", { 300, 3000 } },
        { PHOTO, "w:300/dpr:2/pd:10", { 640, 490 } },
        { PHOTO, "c:0.5:0.5/w:100", { 100, 75 } },
        { PHOTO, "c:100.9:9000", { 100, 3000 } },
        { PHOTO, "h:300/z:2:0.5", { 800, 150 } },
        { PHOTO, "w:1/h:1/rt:fit", { 1, 1 } },
        { PHOTO, "mrd:1000", { 1000, 750 } },
        { PHOTO, "w:800/pd:100/mrd:500", { 500, 400 } },
        { { 3000, 4000 }, "w:300", { 300, 400 } },
        { { 2560, 1697 }, "w:1280", { 1280, 849 } },
        { { 4000, 2 }, "w:100", { 100, 1 } },
        { SMALL, "rs:fill:300:300", SMALL },
        { SMALL, "rs:fill:300:300:1", { 300, 300 } },
        { SMALL, "rs:fill-down:300:300", { 100, 100 } },
        { SMALL, "rs:fill-down:800:200", { 200, 50 } },
        { SMALL, "rs:force:400:50", { 200, 25 } },
        { SMALL, "rs:fit:300:300/ex:1", { 300, 300 } },
        { SMALL, "rs:fit:300:300/exar:1", { 200, 200 } },
        { SMALL, "rs:fit:900:100/exar:1", { 900, 100 } },
        { SMALL, "w:300/ex:1", { 300, 100 } },
        { SMALL, "w:150/dpr:2/pd:10", { 226, 126 } },
        { SMALL, "z:2", SMALL },
        { SMALL, "z:2/el:1", { 400, 200 } },
        { SMALL, "mw:400", { 400, 200 } },
        { SMALL, "w:100/mh:80", { 100, 80 } },
        { SMALL, "w:99999999999999999999", SMALL },
        { SMALL, "pd:1:2", { 204, 102 } },
        { SMALL, "pd:1:2:3", { 204, 104 } },
        { SMALL, "pd::2::5", { 207, 100 } },
        { SMALL, "pd:5/pd::20", { 240, 110 } },
        { SMALL, "rs:fit:300:300::::", SMALL },
        { SMALL, "w:100/wm:1:ce:0:0:0.5::", { 100, 50 } },
    };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const img_size got = sizes_of(cases[i].picture, cases[i].options).result;
        if (got.width != cases[i].result.width || got.height != cases[i].result.height)
            fail_msg("%s gives %ux%u", cases[i].options, got.width, got.height);
    }
}

static void places_follow_gravity(void **state)
{
    static const uint32_t slacks[] = { 0, 1, 2, 3, 4, 5, 6, 100, 102 };
    static const uint32_t centred[] = { 0, 1, 2, 2, 2, 3, 4, 50, 52 };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(slacks); i++)
        assert_int_equal(sizes_of((img_size){ 10 + slacks[i], 9 }, "c:10").crop.x, centred[i]);

    const img_size photo = PHOTO, small = SMALL;
    assert_int_equal(sizes_of(photo, "rs:fill:300:400").resized.width, 533);
    assert_int_equal(sizes_of(photo, "rs:fill:300:400").window.x, 117);
    assert_int_equal(sizes_of(photo, "rs:fill:300:400/g:ea:10").window.x, 223);
    assert_int_equal(sizes_of(photo, "rs:fill:150:200/dpr:2/g:we:10").window.x, 20);
    assert_int_equal(sizes_of(photo, "rs:fill:300:400/g:we:0.1").window.x, 53);
    assert_int_equal(sizes_of(photo, "rs:fill:300:400/g:we:-5").window.x, 0);
    assert_int_equal(sizes_of(photo, "rs:fill:300:400/g:fp:0.4:0.5").window.x, 63);
    assert_int_equal(sizes_of(photo, "c:100:100/dpr:2/g:so:0:7").crop.y, 2893);
    assert_int_equal(sizes_of(photo, "c:100:100:no/g:so:0:7").crop.y, 0);
    assert_int_equal(sizes_of(small, "s:300:300:0:1:soea:4:6/pd:1").margins.right, 5);
    assert_int_equal(sizes_of(small, "s:300:300:0:1:soea:4:6/pd:1").margins.top, 195);
    assert_int_equal(sizes_of(small, "s:50:50/exar:1:no").margins.bottom, 25);
}

static void absurd_sizes_are_refused(void **state)
{
    static const char *const cases[] = { "w:9999999999/el:1", "pd:2000000000", "mh:4000000000",
                                         "dpr:1e300/z:1e300/el:1" };
    (void)state;
    for (size_t i = 0; i < IMG_COUNT(cases); i++) {
        const srv_imgproxy_order order = order_of(cases[i]);
        srv_imgproxy_sizes sizes;
        assert_false(srv_imgproxy_sizes_of(&order, (img_size)SMALL, &sizes));
    }
}

static void check_resizing(const srv_imgproxy_order *order, img_size picture,
                           const srv_imgproxy_sizes *got)
{
    const double width = got->window.width, height = got->window.height;
    const double *box = order->box;
    require(width <= box[0] && height <= box[1]);
    require(got->window.x + width <= got->resized.width);
    require(got->window.y + height <= got->resized.height);
    if (!order->enlarge)
        require(got->resized.width <= picture.width && got->resized.height <= picture.height);
    if (order->resizing != SRV_IMGPROXY_FORCE)
        require(fabs((double)got->resized.width * picture.height -
                     (double)got->resized.height * picture.width) <=
                IMG_MAX(picture.width, picture.height));

    const bool reaches = order->enlarge || (picture.width >= box[0] && picture.height >= box[1]);
    if (order->resizing == SRV_IMGPROXY_FIT)
        require(width == got->resized.width && height == got->resized.height &&
                (!reaches || width == box[0] || height == box[1]));
    else if (reaches && order->resizing != SRV_IMGPROXY_AUTO)
        require(width == box[0] && height == box[1]);
    else if (order->resizing == SRV_IMGPROXY_FILL_DOWN)
        require(fabs(width * box[1] - height * box[0]) <= fmax(box[0], box[1]));
}

static void results_keep_each_types_promise(void **state)
{
    test_random random = { 1 };
    (void)state;
    for (int i = 0; i < 50000; i++) {
        const img_size picture = { test_between(&random, 60, 900), test_between(&random, 60, 900) };
        srv_imgproxy_order order = SRV_IMGPROXY_ORDER_DEFAULTS;
        order.resizing = test_between(&random, SRV_IMGPROXY_FIT, SRV_IMGPROXY_AUTO);
        order.enlarge = test_between(&random, 0, 1);
        order.extend.on = test_between(&random, 0, 1);
        for (int axis = 0; axis < 2; axis++) {
            order.box[axis] = test_between(&random, 30, 1200);
            order.gravity.sides[axis] = (int)test_between(&random, 0, 2) - 1;
            order.gravity.offsets[axis] = (int)test_between(&random, 0, 600) - 300;
        }
        order.extend.gravity = order.gravity;
        srv_imgproxy_sizes got;
        require(srv_imgproxy_sizes_of(&order, picture, &got));
        check_resizing(&order, picture, &got);
        require(got.result.width == (order.extend.on ? order.box[0] : got.window.width));
        require(got.result.height == (order.extend.on ? order.box[1] : got.window.height));
        require(got.margins.left + got.window.width <= got.result.width);
        require(got.margins.top + got.window.height <= got.result.height);
    }
}

static img_overlay mark_of(const char *options, double dpr)
{
    const srv_imgproxy_order order = order_of(options);
    img_overlay overlay;
    srv_imgproxy_place_mark(&order.watermark, (img_size){ 40, 10 }, (img_size)SMALL, dpr, &overlay);
    return overlay;
}

static void watermarks_are_sized_and_placed(void **state)
{
    (void)state;
    assert_int_equal(mark_of("wm:1", 1).offset.x, 80);
    assert_int_equal(mark_of("wm:1", 1).offset.y, 46);
    assert_int_equal(mark_of("wm:1:soea:5:0.1", 2).offset.x, 150);
    assert_int_equal(mark_of("wm:1:soea:5:0.1", 2).offset.y, 80);
    assert_int_equal(mark_of("wm:1:we:-900", 1).offset.x, -39);
    assert_int_equal(mark_of("wm:1:we:900", 1).offset.x, 199);
    assert_int_equal(mark_of("wm:1::::0.5", 1).size.height, 25);
    assert_int_equal(mark_of("wm:1::::0", 2).size.height, 10);
    assert_int_equal(mark_of("wm:1/wms::20", 1).size.width, 80);
    assert_int_equal(mark_of("wm:1:re:3:4", 2).gap.height, 8);
    assert_int_equal(mark_of("wm:1:re:3:4", 2).offset.x, 80);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_have_imgproxys_sizes),
        cmocka_unit_test(places_follow_gravity),
        cmocka_unit_test(absurd_sizes_are_refused),
        cmocka_unit_test(results_keep_each_types_promise),
        cmocka_unit_test(watermarks_are_sized_and_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
