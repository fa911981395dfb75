/* What happens when OpenCL fails, or memory runs short. */
#include <stdio.h>
#include <unistd.h>

#include "tests/engine/rig.h"
#include "tests/engine/shim.h"

static void a_failed_band_runs_elsewhere(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ 0 });
    const int devices = (int)ce_device_count(r.engine);
    addition add;
    addition_create(&add, &r, &(test_random){ 2 }, 50, 20);
    ce_job_params job = addition_job(&add);
    job.rows = 0;
    ce_error error;

    shim.fail_launches = devices;
    assert_int_equal(ce_run(r.engine, &job, &error), CE_DEVICE);
    assert_mentions(error.text, "clEnqueueNDRangeKernel failed with CL_OUT_OF_RESOURCES");
    assert_int_equal(shim.fail_launches, 0);

    shim.fail_launches = devices - 1;
    assert_ok(ce_run(r.engine, &job, &error), &error);
    assert_true(addition_is_right(&add));

    addition_destroy(&add);
    rig_close(&r);
}

/* Two launches, of which the second fails the first time. */
static void record_and_break(ce_band *band, const ce_item *items, size_t count)
{
    const bool first_time = !((addition *)items->user)->largest_batch;
    addition_record(band, items, count);
    addition_record(band, items, count);
    shim.spared_launches = shim.fail_launches = first_time;
}

static void an_update_runs_again_only_if_its_input_is_untouched(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .devices = "portable" });
    addition add;
    addition_create(&add, &r, &(test_random){ 4 }, 50, 20);
    addition update = { &r, add.to, add.to, add.source, add.source, .amount = 1 };
    const ce_job_params job = { .record = record_and_break, .user = &update };
    const ce_status status = ce_run(r.engine, &job, NULL);
    if (ce_device(r.engine, 0)->shares_memory) {
        assert_int_equal(status, CE_DEVICE);
    } else {
        assert_int_equal(status, CE_OK);
        assert_int_equal(*(uint8_t *)ce_buffer_data(add.to, CE_IN), RIG_UNTOUCHED + 2);
    }
    addition_destroy(&add);
    rig_close(&r);
}

/* Makes a device's commands fail, and has jobs fail there until the engine gives it up. */
static void lose_device(const rig *r, unsigned device)
{
    addition add;
    addition_create(&add, r, &(test_random){ 5 }, 50, 20);
    ce_job_params job = addition_job(&add);
    job.devices = CE_ON(device);
    shim.dead = ce_device(r->engine, device)->id;
    for (int i = 0; i < 5; i++)
        assert_int_equal(ce_run(r->engine, &job, NULL), CE_DEVICE);
    addition_destroy(&add);
}

static void a_dead_devices_work_is_redone_and_it_is_switched_off(void **state)
{
    log_book book = { .level = CE_LOG_ERROR };
    rig r = rig_open(state, (ce_engine_params){ "cpu", .log = write_down, .log_user = &book });
    addition add;
    addition_create(&add, &r, &(test_random){ 6 }, 100, 100);
    const unsigned dead = ce_device(r.engine, 1)->units > ce_device(r.engine, 0)->units;
    shim.dead = ce_device(r.engine, dead)->id;
    static const char *const kinds[] = { "a", "b", "c", "d",
                                         "e" }; /* new work goes to the larger */
    for (int i = 0; i < 5; i++) {
        assert_true(ce_device_get_stats(r.engine, dead).enabled);
        ce_error error;
        ce_job_params job = addition_job(&add);
        job.kind = kinds[i];
        job.rows = 0;
        add.amount++;
        assert_ok(ce_run(r.engine, &job, &error), &error);
        assert_true(addition_is_right(&add));
    }
    const ce_device_stats stats = ce_device_get_stats(r.engine, dead);
    assert_true(!stats.enabled && stats.failures == 5 && !stats.bands);

    ce_program *later;
    ce_error error;
    assert_ok(ce_program_create(&later, r.engine,
                                &(ce_program_params){ .source = "kernel void k(void) {}" }, &error),
              &error);
    ce_program_destroy(&later);

    shim.dead = NULL;
    ce_device_enable(r.engine, dead, true);
    rig_run_on(&r, dead, addition_job(&add));
    addition_destroy(&add);
    rig_close(&r);
    assert_mentions(book.text, "5 jobs in a row failed");
}

static void a_split_job_survives_a_dead_device(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .memory_limit = 1 << 20 });
    addition add;
    addition_create(&add, &r, &(test_random){ 7 }, 1000, 1000);
    ce_job_params job = addition_job(&add);
    job.bytes = 20 << 20;
    for (unsigned dead = 0; dead < ce_device_count(r.engine); dead++) {
        ce_error error;
        shim.dead = ce_device(r.engine, dead)->id;
        add.amount++;
        assert_ok(ce_run(r.engine, &job, &error), &error);
        assert_true(addition_is_right(&add) && ce_device_get_stats(r.engine, dead).enabled);
    }
    shim.dead = NULL;
    addition_destroy(&add);
    rig_close(&r);
}

static void nothing_is_printed_without_a_log(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .devices = "portable" });
    FILE *capture = tmpfile();
    require(capture);
    fflush(NULL);
    const int saved[] = { dup(STDOUT_FILENO), dup(STDERR_FILENO) };
    for (int i = 0; i < 2; i++)
        dup2(fileno(capture), STDOUT_FILENO + i);
    lose_device(&r, 0);
    rig_close(&r);
    shim.dead = NULL;
    fflush(NULL);
    for (int i = 0; i < 2; i++) {
        dup2(saved[i], STDOUT_FILENO + i);
        close(saved[i]);
    }
    assert_int_equal(lseek(fileno(capture), 0, SEEK_END), 0);
    fclose(capture);
}

static void the_last_device_stays_on(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .devices = "portable" });
    for (unsigned device = 0; device < 2; device++) {
        lose_device(&r, device);
        assert_int_equal(ce_device_get_stats(r.engine, device).enabled, device);
    }
    shim.dead = NULL;
    rig_close(&r);
}

/* input -> resident -> output. The device of the first step dies before the second, if asked. */
static ce_status run_chain(addition *whole, unsigned first_device, bool dies, ce_error *error)
{
    const rig *r = whole->rig;
    ce_buffer *middle = rig_buffer(r, (ce_buffer_params){ 1000, .life = CE_RESIDENT, "middle" });
    addition first = { r, whole->from, middle, whole->source, whole->source, .amount = 0 };
    addition second = {
        r, middle, whole->to, whole->source, whole->source, .amount = whole->amount
    };
    rig_run_on(r, first_device, addition_job(&first));
    if (dies)
        lose_device(r, first_device);
    ce_job_params job = addition_job(&second);
    job.follows = middle;
    const ce_status status = ce_run(r->engine, &job, error);
    assert_int_equal(ce_buffer_data(middle, CE_IN) == NULL, dies);
    ce_buffer_destroy(&middle);
    return status;
}

static void a_lost_resident_buffer_is_named_and_the_chain_can_restart(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .always_copy = true });
    addition add;
    addition_create(&add, &r, &(test_random){ 8 }, 50, 20);
    ce_error error;
    assert_int_equal(run_chain(&add, 0, true, &error), CE_LOST);
    assert_mentions(error.text, "resident buffer middle was lost");
    assert_int_equal(ce_device_get_stats(r.engine, 1).failures, 0);
    assert_ok(run_chain(&add, 1, false, &error), &error);
    assert_true(addition_is_right(&add));
    shim.dead = NULL;
    addition_destroy(&add);
    rig_close(&r);
    assert_int_equal(shim.objects, 0);
}

static void work_goes_on_when_the_heap_is_full(void **state)
{
    enum { HEAP = 2 << 20 };
    shim.allocation = HEAP;
    rig r = rig_open(state, (ce_engine_params){ 0 });
    shim.allocation = 0;
    ce_buffer *hog = rig_buffer(&r, (ce_buffer_params){ .size = HEAP - CE_SLACK });
    addition add;
    addition_create(&add, &r, &(test_random){ 3 }, 1000, 3000);
    for (unsigned i = 0; i < ce_device_count(r.engine); i++) {
        ce_error error;
        ce_job_params job = addition_job(&add);
        job.devices = CE_ON(i);
        add.amount++;
        assert_ok(ce_run(r.engine, &job, &error), &error);
        assert_true(addition_is_right(&add));
        assert_true(ce_device_get_stats(r.engine, i).allocations > 0);
    }
    addition_destroy(&add);
    ce_buffer_destroy(&hog);
    rig_close(&r);
    assert_int_equal(shim.objects, 0);
}

int main(void)
{
    rig_want_two_devices();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_band_runs_elsewhere),
        cmocka_unit_test(an_update_runs_again_only_if_its_input_is_untouched),
        cmocka_unit_test(a_dead_devices_work_is_redone_and_it_is_switched_off),
        cmocka_unit_test(a_split_job_survives_a_dead_device),
        cmocka_unit_test(nothing_is_printed_without_a_log),
        cmocka_unit_test(the_last_device_stays_on),
        cmocka_unit_test(a_lost_resident_buffer_is_named_and_the_chain_can_restart),
        cmocka_unit_test(work_goes_on_when_the_heap_is_full),
    };
    return rig_run_both_ways(tests, sizeof tests / sizeof *tests);
}
