/* What devices keep between jobs, what they give up, and what may be written. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/device/transfer.h"
#include "tests/engine/rig.h"
#include "tests/engine/shim.h"

enum { SIZE = 8192, COUNT = 4 };

static const ce_region all = { 0, SIZE / 8, 8, SIZE / 8 };

static addition adding(const rig *r, ce_buffer *from, ce_buffer *to, uint32_t amount)
{
    return (addition){ r, from, to, all, all, amount, .direct = true };
}

/* The value of every byte of a buffer, as one device sees it. */
static uint8_t value_on(const rig *r, unsigned device, ce_buffer *buffer)
{
    addition copy = adding(r, buffer, rig_buffer(r, (ce_buffer_params){ .size = SIZE }), 0);
    rig_run_on(r, device, addition_job(&copy));
    const uint8_t *bytes = ce_buffer_data(copy.to, CE_IN), value = *bytes;
    assert_memory_equal(bytes, bytes + 1, SIZE - 1);
    ce_buffer_destroy(&copy.to);
    return value;
}

static void increase_on(const rig *r, unsigned device, ce_buffer *buffer, uint32_t amount)
{
    addition update = adding(r, buffer, buffer, amount);
    rig_run_on(r, device, addition_job(&update));
}

/* Three of the four buffers fit. */
static void check_eviction(void **state, ce_engine_params params, const char *limit)
{
    static const char *const names[COUNT] = { "zero", "one", "two", "three" };
    static const struct {
        int buffer;
        bool uploads;
    } uses[] = { { 0, true },  { 1, true },  { 2, true }, { 0, false }, { 3, true },
                 { 0, false }, { 2, false }, { 1, true }, { 3, true } };
    log_book book = { .level = CE_LOG_WARNING };
    params.always_copy = true;
    params.log = write_down;
    params.log_user = &book;
    rig r = rig_open(state, params);
    ce_buffer *buffers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        buffers[i] = rig_buffer(&r, (ce_buffer_params){ SIZE, .life = CE_CACHED, names[i] });
        memset(ce_buffer_data(buffers[i], CE_OUT), i, SIZE);
    }
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        const uint64_t before = rig_totals(&r).uploaded;
        assert_int_equal(value_on(&r, 0, buffers[uses[i].buffer]), uses[i].buffer);
        assert_int_equal(rig_totals(&r).uploaded - before, uses[i].uploads ? SIZE : 0);
    }
    const ce_device_stats stats = ce_device_get_stats(r.engine, 0);
    assert_true(stats.evictions == 3 && stats.memory_peak - 1 <= params.memory_limit - 1);
    assert_mentions(book.text, "evicting buffer one (8 KiB)");
    assert_mentions(book.text, limit);
    assert_null(strstr(book.text, "buffer three"));
    for (int i = 0; i < COUNT; i++)
        ce_buffer_destroy(&buffers[i]);
    rig_close(&r);
}

static void the_least_recently_used_buffer_makes_way(void **state)
{
    check_eviction(state, (ce_engine_params){ .max_buffers = 3 }, "max_buffers");
    check_eviction(state, (ce_engine_params){ .memory_limit = 14 * SIZE, .lanes = 1 },
                   "memory limit");
}

/* Each round sends a buffer up on the device's thread, and brings it back on this one. */
static void *go_up_and_down(void *user)
{
    enum { ROUNDS = 200, LARGE = 1 << 20 };
    const rig *r = user;
    ce_buffer *buffer = rig_buffer(r, (ce_buffer_params){ LARGE, .life = CE_RESIDENT });
    const ce_region whole = { 0, LARGE / 8, 8, LARGE / 8 };
    addition update = { r, buffer, buffer, whole, whole, 1, .direct = true };
    for (int round = 0; round < ROUNDS; round++) {
        memset(ce_buffer_data(buffer, CE_OUT), round, LARGE);
        rig_run_on(r, 0, addition_job(&update));
        require(((uint8_t *)ce_buffer_data(buffer, CE_IN))[LARGE - 1] == round + 1);
    }
    ce_buffer_destroy(&buffer);
    return NULL;
}

static void threads_fetch_from_one_device_at_once(void **state)
{
    pthread_t threads[COUNT];
    rig r = rig_open(state, (ce_engine_params){ 0 });
    alarm(120); /* the fault shows as stale bytes, or as a deadlock */
    for (int i = 0; i < COUNT; i++)
        require(!pthread_create(&threads[i], NULL, go_up_and_down, &r));
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
    alarm(0);
    rig_close(&r);
}

static void each_device_has_its_own_private_state(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ 0 });
    ce_buffer *private = rig_buffer(&r, (ce_buffer_params){ SIZE, .life = CE_PRIVATE });
    for (unsigned round = 0; round < 3; round++) {
        for (unsigned device = 0; device < ce_device_count(r.engine); device++) {
            assert_int_equal(value_on(&r, device, private), round * (device + 1));
            increase_on(&r, device, private, device + 1);
        }
    }
    assert_null(ce_buffer_data(private, CE_IN));
    ce_buffer_destroy(&private);
    rig_close(&r);
}

static void lanes_take_turns_at_private_state_whether_or_not_it_fits(void **state)
{
    enum { JOBS = 60 };
    for (int fits = 0; fits < 2; fits++) {
        rig r = rig_open(state, (ce_engine_params){ .lanes = 4, .memory_limit = 64 * SIZE });
        ce_buffer *private =
            rig_buffer(&r, (ce_buffer_params){ fits ? SIZE : 64 * SIZE, .life = CE_PRIVATE });
        addition update = adding(&r, private, private, 1);
        ce_job_params job = addition_job(&update);
        job.batch = false;
        job.each = true;
        ce_job *jobs[JOBS];
        for (int i = 0; i < JOBS; i++)
            jobs[i] = rig_submit(&r, job);
        for (int i = 0; i < JOBS; i++)
            assert_int_equal(rig_finish(jobs[i], NULL), CE_OK);
        for (unsigned device = 0; device < ce_device_count(r.engine); device++)
            assert_int_equal(value_on(&r, device, private), JOBS);
        ce_buffer_destroy(&private);
        rig_close(&r);
    }
}

static void private_state_survives_eviction_on_disk_or_in_memory(void **state)
{
    const folder place = folder_create();
    const char *const folders[] = { place.path, NULL, "/dev/null/none" };
    for (int way = 0; way < 3; way++) {
        rig r = rig_open(
            state,
            (ce_engine_params){ .max_buffers = 1, .always_copy = true, .cache_dir = folders[way] });
        ce_buffer *buffers[COUNT];
        for (int i = 0; i < COUNT; i++)
            buffers[i] = rig_buffer(&r, (ce_buffer_params){ SIZE, .life = CE_PRIVATE });
        for (unsigned i = 0; i < 2 * COUNT; i++)
            increase_on(&r, 0, buffers[i % COUNT], i % COUNT + 1);
        const ce_device_stats stats = ce_device_get_stats(r.engine, 0);
        assert_int_equal(stats.evictions, 2 * COUNT - 1);
        assert_int_equal(stats.spilled, way ? 0 : stats.evictions * SIZE);
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(value_on(&r, 0, buffers[i]), 2 * (i + 1));
        for (int i = 0; i < COUNT; i++)
            ce_buffer_destroy(&buffers[i]);
        rig_close(&r);
    }
    folder_remove(&place);
}

static void buffers_in_use_are_not_evicted(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .max_buffers = 1 });
    const ce_buffer_params resident = { SIZE, .life = CE_RESIDENT };
    addition add = adding(&r, rig_buffer(&r, resident), rig_buffer(&r, resident), 9);
    test_fill(&(test_random){ 1 }, ce_buffer_data(add.from, CE_OUT), SIZE);
    rig_run_on(&r, 0, addition_job(&add));
    assert_true(addition_is_right(&add));
    assert_int_equal(ce_device_get_stats(r.engine, 0).evictions, 0);
    addition_destroy(&add);
    rig_close(&r);
}

/* Even a blocking write may return before the bytes are there, as Intel's driver does. */
static void an_upload_ends_before_its_band_starts(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .always_copy = true });
    const ce_buffer_params resident = { SIZE, .life = CE_RESIDENT };
    addition add = adding(&r, rig_buffer(&r, resident), rig_buffer(&r, resident), 9);
    test_fill(&(test_random){ 1 }, ce_buffer_data(add.from, CE_OUT), SIZE);
    shim.hasty_commands = 0;
    rig_run_on(&r, 0, addition_job(&add));
    assert_int_equal(shim.hasty_commands, 0);
    assert_true(addition_is_right(&add));
    addition_destroy(&add);
    rig_close(&r);
}

static void a_reused_address_never_finds_a_stale_copy(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ 0 });
    uint8_t *page = aligned_alloc(4096, 4096);
    require(page);
    const ce_region byte = { 0, 1, 1, 1 };
    addition add = { &r, .to = rig_buffer(&r, (ce_buffer_params){ .size = 1 }), byte, byte,
                     .direct = true };
    assert_int_equal((uintptr_t)ce_buffer_data(add.to, CE_IN) % CE_ALIGN, 0);
    for (unsigned i = 0; i < 5000; i++) {
        *page = (uint8_t)i;
        add.from = rig_buffer(&r, (ce_buffer_params){ 1, page, .life = CE_CACHED });
        assert_ptr_equal(ce_buffer_data(add.from, CE_IN), page);
        rig_run_on(&r, 0, addition_job(&add));
        assert_true(addition_is_right(&add));
        ce_buffer_destroy(&add.from);
    }
    free(page);
    addition_destroy(&add);
    rig_close(&r);
}

static void regions_overlap_only_where_they_share_a_byte(void **state)
{
    (void)state;
    test_random random = { 1 };
    for (int i = 0; i < 20000; i++) {
        ce_region regions[2];
        uint8_t marks[128] = { 0 };
        for (int side = 0; side < 2; side++) {
            const size_t bytes = test_between(&random, 1, 6), rows = test_between(&random, 1, 5);
            const size_t pitch = rows > 1 ? bytes + test_between(&random, 1, 9) : bytes;
            regions[side] = (ce_region){ test_between(&random, 0, 40), bytes, rows, pitch };
            for (size_t at = 0; at < rows * bytes; at++)
                marks[regions[side].offset + at / bytes * pitch + at % bytes]++;
        }
        assert_int_equal(ce_regions_overlap(regions[0], regions[1]),
                         memchr(marks, 2, sizeof marks) != NULL);
    }
}

typedef struct {
    ce_buffer *buffer;
    ce_region regions[2];
} outputs;

static void record_outputs(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    const outputs *self = items->user;
    for (int i = 0; i < 2; i++)
        ce_window(band, self->buffer, self->regions[i], CE_OUT);
}

static void overlapping_outputs_are_rejected_in_a_band_and_between_bands(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .memory_limit = 1 << 20 });
    outputs self = { rig_buffer(&r, (ce_buffer_params){ SIZE, .name = "result" }),
                     { { 0, 16, 8, 32 }, { 16, 16, 8, 32 } } };
    ce_job_params job = { .record = record_outputs, .user = &self };
    ce_error error;
    assert_ok(ce_run(r.engine, &job, &error), &error);

    job.rows = 100;
    job.bytes = 100 << 20;
    assert_int_equal(ce_run(r.engine, &job, &error), CE_INVALID);
    assert_mentions(error.text, "write the same bytes of buffer result");

    job.rows = job.bytes = 0;
    self.regions[1].bytes++;
    assert_int_equal(ce_run(r.engine, &job, &error), CE_INVALID);
    assert_mentions(error.text, "from bytes 0 and 16 of buffer result overlap");
    ce_buffer_destroy(&self.buffer);
    rig_close(&r);
}

int main(void)
{
    rig_want_two_devices();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recently_used_buffer_makes_way),
        cmocka_unit_test(threads_fetch_from_one_device_at_once),
        cmocka_unit_test(each_device_has_its_own_private_state),
        cmocka_unit_test(lanes_take_turns_at_private_state_whether_or_not_it_fits),
        cmocka_unit_test(private_state_survives_eviction_on_disk_or_in_memory),
        cmocka_unit_test(buffers_in_use_are_not_evicted),
        cmocka_unit_test(an_upload_ends_before_its_band_starts),
        cmocka_unit_test(a_reused_address_never_finds_a_stale_copy),
        cmocka_unit_test(regions_overlap_only_where_they_share_a_byte),
        cmocka_unit_test(overlapping_outputs_are_rejected_in_a_band_and_between_bands),
    };
    return rig_run_both_ways(tests, sizeof tests / sizeof *tests);
}
