/* Animated GIFs, from file to file. */
#include <stdio.h>
#include <stdlib.h>

#include "imaging/codecs/animation/player.h"
#include "imaging/codecs/bytes.h"
#include "tests/animation/clips.h"
#include "tests/imaging/rig.h"

static img_bytes make_gif(uint64_t seed, img_size size, unsigned frames)
{
    test_clip clip;
    const img_bytes file = test_make_gif(&(test_random){ seed }, size, frames, false, &clip);
    free(clip.pixels);
    return file;
}

static unsigned frames_of(img_bytes file)
{
    const test_clip clip = test_play(file);
    free(clip.pixels);
    return clip.frames;
}

static unsigned frames_made(const test_rig *rig, img_bytes file, const char *query)
{
    img_result *result = test_rig_run(rig, file, query);
    const unsigned frames = frames_of(result->outputs->file);
    img_result_destroy(&result);
    return frames;
}

static void assert_refused(const test_rig *rig, img_bytes file, const char *query,
                           img_status status, const char *naming)
{
    img_result *result;
    img_error error;
    assert_int_equal(test_rig_try(rig, file, query, &result, &error), status);
    if (!strstr(error.text, naming))
        fail_msg("\"%s\" does not name %s", error.text, naming);
}

/* The counts of frames go round every ring, and end anywhere in a batch. */
static void frames_delays_and_loops_survive(void **state)
{
    test_random random = { 1 };
    for (unsigned i = 0; i < 30; i++) {
        const img_size size = { test_between(&random, 1, 70), test_between(&random, 1, 20) };
        test_clip wanted;
        const img_bytes file = test_make_gif(&random, size, i ? 1 + i : 120, i % 2, &wanted);
        img_result *result = test_rig_run(*state, file, i % 3 ? "" : "progressive");
        const test_clip got = test_play(result->outputs->file);
        test_assert_same_clip(&got, &wanted);
        img_result_destroy(&result);
        free(got.pixels);
        free(wanted.pixels);
        free(file.data);
    }
}

static void a_frame_holds_only_what_changed(void **state)
{
    test_clip clip;
    const img_bytes file =
        test_make_gif(&(test_random){ 2 }, (img_size){ 40, 30 }, 30, true, &clip);
    img_result *result = test_rig_run(*state, file, "");
    img_probe probe;
    img_error error;
    require(!img_probe_read(&probe, img_span_of(result->outputs->file), &error) && !probe.alpha);
    img_frame frame;
    require(img_gif_frames.next(&probe.frame_data, &frame));
    for (unsigned i = 1; i < clip.frames; i++) {
        uint32_t left = 40, top = 30, right = 0, bottom = 0;
        for (uint32_t at = 0; at < 40 * 30; at++) {
            if (test_clip_frame(&clip, i)[at] == test_clip_frame(&clip, i - 1)[at])
                continue;
            left = IMG_MIN(left, at % 40);
            top = IMG_MIN(top, at / 40);
            right = IMG_MAX(right, at % 40 + 1);
            bottom = at / 40 + 1;
        }
        require(img_gif_frames.next(&probe.frame_data, &frame) && frame.disposal == IMG_KEEP);
        assert_int_equal(img_rect_area(frame.place), right ? (right - left) * (bottom - top) : 1);
    }
    img_result_destroy(&result);
    free(clip.pixels);
    free(file.data);
}

static void one_frame_can_be_picked(void **state)
{
    test_clip clip;
    const img_bytes file = test_make_gif(&(test_random){ 3 }, (img_size){ 21, 9 }, 6, false, &clip);
    for (unsigned i = 0; i < clip.frames; i++) {
        char query[32];
        snprintf(query, sizeof query, "frame=%u&format=%s", i, i % 2 ? "gif" : "png");
        img_result *result = test_rig_run(*state, file, query);
        const test_clip got = test_play(result->outputs->file);
        assert_int_equal(got.frames, 1);
        assert_memory_equal(got.pixels, test_clip_frame(&clip, i), sizeof *got.pixels * 21 * 9);
        img_result_destroy(&result);
        free(got.pixels);
    }
    assert_int_equal(frames_made(*state, file, "frames=1"), 1);
    assert_int_equal(frames_made(*state, file, "frames=4"), 4);
    assert_int_equal(frames_made(*state, file, "frames=7"), 6);
    assert_refused(*state, file, "frame=6", IMG_BAD_OPTION, "last is frame 5");

    img_result *still = test_rig_run(*state, file, "format=auto&frame=2");
    assert_int_equal(still->outputs->format, IMG_PNG);
    assert_int_equal(frames_made(*state, still->outputs->file, "frame=0"), 1);
    assert_refused(*state, still->outputs->file, "frame=1", IMG_BAD_OPTION, "last is frame 0");
    img_result_destroy(&still);
    free(clip.pixels);
    free(file.data);
}

static void outputs_of_both_kinds_share_a_request(void **state)
{
    const img_bytes file = make_gif(4, (img_size){ 50, 40 }, 20);
    img_result *all = test_rig_run(*state, file, "width=30,17&format=jpeg,gif,png&trim");
    require(all->count == 6);
    for (size_t i = 0; i < all->count; i++) {
        char query[64];
        snprintf(query, sizeof query, "width=%d&format=%s&trim%s", i < 3 ? 30 : 17,
                 img_format_get(all->outputs[i].format)->name, i % 3 == 1 ? "" : "&frame=0");
        img_result *alone = test_rig_run(*state, file, query);
        require(alone->outputs->file.size == all->outputs[i].file.size);
        assert_memory_equal(alone->outputs->file.data, all->outputs[i].file.data,
                            all->outputs[i].file.size);
        img_result_destroy(&alone);
    }
    assert_int_equal(frames_of(all->outputs[4].file), 20);
    img_result_destroy(&all);
    free(file.data);
}

static void a_cut_file_is_an_error_unless_tolerated(void **state)
{
    const img_bytes file = make_gif(5, (img_size){ 30, 30 }, 40);
    const img_bytes half = { file.data, file.size / 2 };
    assert_refused(*state, half, "", IMG_DAMAGED, "tolerant");
    assert_in_range(frames_made(*state, half, "tolerant"), 10, 30);
    assert_int_equal(frames_made(*state, half, "format=png"), 1);

    /* Codes that are too wide leave the blocks whole, so only decoding finds this. */
    img_probe probe;
    img_error error;
    img_frame frame;
    require(!img_probe_read(&probe, img_span_of(file), &error));
    for (unsigned i = 0; i <= 29; i++)
        require(img_gif_frames.next(&probe.frame_data, &frame));
    require(frame.place.x < 30 && frame.place.y < 30);
    file.data[frame.data.data - file.data + 9 + (frame.data.data[8] & 0x80 ? 48 : 0)] = 13;
    assert_refused(*state, file, "", IMG_DAMAGED, "frame 29");
    assert_int_equal(frames_made(*state, file, "tolerant"), 40);
    free(file.data);
}

static void limits_name_their_settings(void **state)
{
    (void)state;
    test_rig rig = test_rig_create((ce_engine_params){ 0 },
                                   (img_pipeline_params){ .max_frames = 12, .max_pixels = 1000 });
    const img_bytes long_one = make_gif(6, (img_size){ 10, 10 }, 13);
    const img_bytes large = make_gif(6, (img_size){ 20, 20 }, 11);
    const img_bytes fitting = make_gif(6, (img_size){ 10, 10 }, 12);
    assert_refused(&rig, long_one, "", IMG_TOO_MANY_FRAMES, "max-frames");
    assert_refused(&rig, long_one, "frame=12", IMG_TOO_MANY_FRAMES, "max-frames");
    assert_int_equal(frames_made(&rig, long_one, "format=png"), 1);
    assert_refused(&rig, large, "width=5", IMG_TOO_MANY_PIXELS, "max-pixels");
    assert_refused(&rig, fitting, "width=20&enlarge", IMG_TOO_MANY_PIXELS, "max-pixels");
    assert_int_equal(frames_made(&rig, fitting, ""), 12);
    test_rig_destroy(&rig);
    free(long_one.data);
    free(large.data);
    free(fitting.data);
}

static void max_bytes_costs_colors(void **state)
{
    const img_bytes file = make_gif(7, (img_size){ 60, 40 }, 10);
    img_result *free_size = test_rig_run(*state, file, "width=50");
    const size_t most = free_size->outputs->file.size / 2;
    char query[64];
    snprintf(query, sizeof query, "width=50&max-bytes=%zu", most);
    img_result *held = test_rig_run(*state, file, query);
    assert_in_range(held->outputs->file.size, most / 2, most);
    assert_int_equal(frames_of(held->outputs->file), 10);
    assert_refused(*state, file, "max-bytes=100", IMG_BAD_OPTION, "max-bytes");
    assert_int_equal(frames_made(*state, file, "max-bytes=100&min-quality=10"), 10);
    img_result_destroy(&free_size);
    img_result_destroy(&held);
    free(file.data);
}

static void bytes_do_not_depend_on_batches_or_transfers(void **state)
{
    const char *query = "width=150&enlarge&blur=1&format=gif,png";
    const img_bytes file = make_gif(8, (img_size){ 64, 48 }, 30);
    test_rig tight = test_rig_create((ce_engine_params){ .always_copy = true, .workers = 3 },
                                     (img_pipeline_params){ .memory = 7 << 20 });
    img_result *wanted = test_rig_run(*state, file, query),
               *got = test_rig_run(&tight, file, query);
    test_assert_same_outputs(got, wanted);
    img_result_destroy(&wanted);
    img_result_destroy(&got);
    test_rig_destroy(&tight);
    free(file.data);
}

/* Two pixels that change colour in every frame. */
static img_bytes make_blinking(unsigned frames)
{
    static const char head[] = "GIF89a\2\0\1\0\x80\0\0\xff\0\0\0\0\xff";
    static const char frame[] = ",\0\0\0\0\2\0\1\0\x80RGBrgb\2\2\x44\x0a";
    const img_bytes file = { malloc(sizeof head + frames * sizeof frame),
                             sizeof head - 1 + frames * sizeof frame };
    require(file.data);
    uint8_t *at = mempcpy(file.data, head, sizeof head - 1);
    test_random random = { 9 };
    for (unsigned i = 0; i < frames; i++, at += sizeof frame) {
        memcpy(at, frame, sizeof frame);
        test_fill(&random, at + 10, 6);
    }
    return file;
}

static void memory_does_not_grow_with_the_frames(void **state)
{
    (void)state;
    test_rig rig =
        test_rig_create((ce_engine_params){ 0 }, (img_pipeline_params){ .memory = 5 << 20 });
    const img_bytes file = make_blinking(400);
    assert_int_equal(frames_made(&rig, file, "width=100&height=100&fit=fill&kernel=nearest"), 400);
    assert_refused(&rig, file, "width=1000&height=600&fit=fill", IMG_OVER_BUDGET, "memory");
    test_rig_destroy(&rig);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_delays_and_loops_survive),
        cmocka_unit_test(a_frame_holds_only_what_changed),
        cmocka_unit_test(one_frame_can_be_picked),
        cmocka_unit_test(outputs_of_both_kinds_share_a_request),
        cmocka_unit_test(a_cut_file_is_an_error_unless_tolerated),
        cmocka_unit_test(limits_name_their_settings),
        cmocka_unit_test(max_bytes_costs_colors),
        cmocka_unit_test(bytes_do_not_depend_on_batches_or_transfers),
        cmocka_unit_test(memory_does_not_grow_with_the_frames),
    };
    return cmocka_run_group_tests(tests, test_rig_set_up, test_rig_tear_down);
}
