/* Jobs over several devices: broadcast, switching devices, lanes, and statistics. */
#include <CL/cl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "tests/engine/rig.h"
#include "tests/engine/shim.h"

enum { JOBS = 100 };

static rig open_rig(void **state, ce_engine_params params)
{
    params.always_copy = true;
    return rig_open(state, params);
}

static ce_job_stats finish_with_stats(ce_job *job, ce_status wanted)
{
    assert_int_equal(ce_wait(job, -1, NULL), wanted);
    const ce_job_stats stats = ce_job_get_stats(job);
    ce_job_release(&job);
    return stats;
}

static void read_input(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    const addition *add = items->user;
    ce_window(band, add->from, add->source, CE_IN);
}

static void a_broadcast_prepares_every_device_once(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ 0 });
    const unsigned count = ce_device_count(r.engine);
    addition add;
    addition_create(&add, &r, &(test_random){ 1 }, 64, 8);
    ce_buffer_destroy(&add.from);
    add.from = rig_buffer(&r, (ce_buffer_params){ 512, .life = CE_CACHED });
    add.direct = true;
    memset(ce_buffer_data(add.from, CE_OUT), 3, 512);

    const ce_job_params each = { .record = read_input, .user = &add, .each = true };
    const ce_job_stats stats = finish_with_stats(rig_submit(&r, each), CE_OK);
    assert_true(stats.bands == count && stats.devices == CE_ON(count) - 1);
    assert_int_equal(rig_totals(&r).uploaded, count * 512);
    for (unsigned i = 0; i < JOBS; i++)
        rig_run_on(&r, i % count, addition_job(&add));
    assert_true(addition_is_right(&add));
    assert_int_equal(rig_totals(&r).uploaded, count * 512);
    addition_destroy(&add);
    rig_close(&r);
}

static void a_job_follows_devices_that_are_switched_off_and_on(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ 0 });
    addition add;
    addition_create(&add, &r, &(test_random){ 2 }, 64, 8);
    for (unsigned i = 1; i < ce_device_count(r.engine); i++)
        ce_device_enable(r.engine, i, false);
    gate held;
    gate_close(&held, &r, 0);
    ce_job_params params = addition_job(&add);
    ce_job *anywhere = rig_submit(&r, params);
    ce_job *each =
        rig_submit(&r, (ce_job_params){ .record = read_input, .user = &add, .each = true });
    params.devices = CE_ON(0);
    ce_job *pinned = rig_submit(&r, params);

    ce_device_enable(r.engine, 1, true);
    ce_device_enable(r.engine, 0, false);
    assert_false(ce_device_get_stats(r.engine, 0).enabled);
    assert_int_equal(finish_with_stats(anywhere, CE_OK).rows[1], 8);
    assert_int_equal(finish_with_stats(each, CE_NO_DEVICE).bands, 0);
    ce_error error;
    assert_int_equal(rig_finish(pinned, &error), CE_NO_DEVICE);
    assert_mentions(error.text, "is off");
    assert_int_equal(ce_run(r.engine, &params, NULL), CE_NO_DEVICE);
    gate_open(&held);
    assert_true(addition_is_right(&add));
    addition_destroy(&add);
    rig_close(&r);
}

static void a_broadcast_goes_on_without_a_device_that_is_switched_off(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ .devices = "portable" });
    addition add;
    addition_create(&add, &r, &(test_random){ 9 }, 64, 8);
    gate held;
    gate_close(&held, &r, 0);
    ce_job *each =
        rig_submit(&r, (ce_job_params){ .record = read_input, .user = &add, .each = true });
    ce_device_enable(r.engine, 0, false);
    assert_int_equal(finish_with_stats(each, CE_OK).devices, CE_ON(1));
    gate_open(&held);
    addition_destroy(&add);
    rig_close(&r);
}

static void count_done(void *user, const ce_error *error)
{
    ((addition *)user)->largest_batch += error->status ? 0 : 1000;
}

static void jobs_keep_their_own_arguments_while_devices_come_and_go(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ .memory_limit = 1 << 20 });
    const unsigned count = ce_device_count(r.engine);
    test_random random = { 3 };
    addition adds[JOBS];
    ce_job *jobs[JOBS];
    for (unsigned i = 0; i < JOBS; i++) {
        addition_create(&adds[i], &r, &random, 200, test_between(&random, 1, 900));
        adds[i].direct = true;
        ce_job_params job = addition_job(&adds[i]);
        job.bytes = 2000 * job.rows;
        job.done = count_done;
        jobs[i] = rig_submit(&r, job);
    }
    for (unsigned i = 0; i < JOBS; i++) {
        ce_device_enable(r.engine, i % count, false);
        const ce_job_stats stats = finish_with_stats(jobs[i], CE_OK);
        ce_device_enable(r.engine, i % count, true);
        size_t rows = 0;
        for (unsigned device = 0; device < count; device++)
            rows += stats.rows[device];
        assert_int_equal(rows, adds[i].source.rows);
        assert_true(addition_is_right(&adds[i]) && adds[i].largest_batch / 1000 == 1);
        addition_destroy(&adds[i]);
    }
    rig_close(&r);
}

static void the_faster_device_does_more_and_the_statistics_say_so(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ .devices = "portable" });
    test_random random = { 4 };
    addition adds[JOBS];
    ce_job *jobs[JOBS];
    for (unsigned i = 0; i < JOBS; i++)
        addition_create(&adds[i], &r, &random, 64, 64);
    shim.slow = ce_device(r.engine, 0)->id;
    ce_job_params job = { .record = addition_record, .user = &adds[0] };
    for (unsigned i = 0; i < 12; i++)
        rig_run_on(&r, i % 2, job);
    for (unsigned i = 0; i < JOBS; i++) {
        job.user = &adds[i];
        jobs[i] = rig_submit(&r, job);
    }
    for (unsigned i = 0; i < JOBS; i++) {
        assert_int_equal(finish_with_stats(jobs[i], CE_OK).bands, 1);
        assert_true(addition_is_right(&adds[i]));
        addition_destroy(&adds[i]);
    }
    shim.slow = NULL;
    const ce_device_stats slow = ce_device_get_stats(r.engine, 0),
                          fast = ce_device_get_stats(r.engine, 1);
    assert_true(slow.items < fast.items && slow.items + fast.items == JOBS + 12);
    assert_true(fabs(slow.share - (double)slow.items / (JOBS + 12)) < 1e-9 &&
                fabs(slow.share + fast.share - 1) < 1e-9);
    assert_true(slow.speed > 0 && slow.speed < 0.9 && fabs(fast.speed - 1) < 1e-9);
    rig_close(&r);
}

static void busy_time_is_divided_into_computing_and_copying(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ 0 });
    addition add;
    addition_create(&add, &r, &(test_random){ 5 }, 512, 512);
    for (unsigned device = 0; device < ce_device_count(r.engine); device++) {
        ce_job_params job = { .record = read_input, .user = &add };
        for (int i = 0; i < 2; i++)
            rig_run_on(&r, device, job);
        ce_device_stats stats = ce_device_get_stats(r.engine, device);
        assert_true(stats.copy_seconds > 0 && stats.compute_seconds < 1e-9);

        job.record = addition_record;
        for (int i = 0; i < 500 && stats.compute_seconds < 1e-9; i++) {
            rig_run_on(&r, device, job);
            usleep(10000); /* only a band now and then is timed */
            stats = ce_device_get_stats(r.engine, device);
        }
        assert_true(stats.copy_seconds > 0 && stats.compute_seconds >= 1e-9);
        assert_true(fabs(stats.copy_seconds + stats.compute_seconds - stats.busy_seconds) < 1e-9);
    }
    addition_destroy(&add);
    rig_close(&r);
}

static void a_jobs_waiting_is_told_apart_from_its_running(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ .workers = 1 });
    const unsigned places[] = { CE_WORKERS, 0 };
    for (int i = 0; i < 2; i++) {
        gate held;
        gate_close(&held, &r, places[i]);
        ce_job *behind = rig_submit(&r, (ce_job_params){ .after = &held.job, .after_count = 1 });
        const double from = ce_now();
        usleep(2000);
        const double span = ce_now() - from;
        const ce_job_stats busy = ce_job_get_stats(held.job), idle = ce_job_get_stats(behind);
        assert_true(busy.queued <= busy.start && busy.start <= from && !busy.end);
        assert_true(busy.running >= span && fabs(busy.waiting - (busy.start - busy.queued)) < 1e-6);
        assert_true(idle.waiting >= span && !idle.running && !idle.start);
        gate_open(&held);
        const ce_job_stats over = finish_with_stats(behind, CE_OK);
        assert_true(over.queued + span <= over.start && over.start <= over.end &&
                    over.end <= ce_now());
        assert_true(fabs(over.waiting - (over.end - over.queued)) < 1e-6);
    }
    rig_close(&r);
}

static void a_job_keeps_its_params_and_reads_the_latest_data(void **state)
{
    rig r = open_rig(state, (ce_engine_params){ .workers = 1 });
    addition add;
    addition_create(&add, &r, &(test_random){ 6 }, 64, 8);
    gate held;
    gate_close(&held, &r, CE_WORKERS);
    ce_job_params params = addition_job(&add);
    params.after = &held.job;
    params.after_count = 1;
    ce_job *job;
    require(ce_submit(&job, r.engine, &params, NULL) == CE_OK);
    memset(&params, 0xFF, sizeof params);
    memset(ce_buffer_data(add.from, CE_OUT), 77, 512);
    gate_open(&held);
    finish_with_stats(job, CE_OK);
    assert_true(addition_is_right(&add));
    addition_destroy(&add);
    rig_close(&r);
}

typedef struct {
    addition add;
    size_t next_row;
    bool ascends;
} band_log;

static void record_in_order(ce_band *band, const ce_item *items, size_t count)
{
    band_log *self = items->user;
    self->ascends &= items->begin == self->next_row;
    self->next_row = items->end;
    addition_record(band, items, count);
}

static void large_data_streams_through_in_ascending_bands(void **state)
{
    enum { LIMIT = 1 << 20, ROWS = 4099 };
    rig r = open_rig(state, (ce_engine_params){ .memory_limit = LIMIT });
    band_log self = { .ascends = true };
    addition_create(&self.add, &r, &(test_random){ 7 }, 1024, ROWS);
    ce_job_params job = addition_job(&self.add);
    job.record = record_in_order;
    job.grain = 16;
    job.bytes = 3 * 1024 * ROWS;
    rig_run_on(&r, 0, job);
    assert_true(self.ascends && self.next_row == ROWS && addition_is_right(&self.add));
    assert_in_range(ce_device_get_stats(r.engine, 0).memory_peak, 1, LIMIT);
    addition_destroy(&self.add);
    rig_close(&r);
}

/* A band that stays on its lane until the host completes an event. */
typedef struct {
    cl_event event;
    sem_t enqueued;
} snag;

static int await_host(void *user, void *queue, void *const *memories)
{
    (void)memories;
    snag *self = user;
    cl_context context = NULL;
    cl_int code =
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), (void *)&context, NULL);
    self->event = clCreateUserEvent(context, &code);
    shim.objects++;
    code = clEnqueueBarrierWithWaitList(queue, 1, &self->event, NULL);
    sem_post(&self->enqueued);
    return code;
}

static void record_snag(ce_band *band, const ce_item *items, size_t count)
{
    (void)count;
    ce_native(band, "snag", await_host, items->user, NULL, 0);
}

static void lanes_overlap_unless_that_is_switched_off(void **state)
{
    for (int none = 0; none < 2; none++) {
        rig r = open_rig(
            state, (ce_engine_params){ "most-units", .lanes = 2,
                                       .overlap = none ? CE_OVERLAP_NONE : CE_OVERLAP_LANES });
        addition add;
        addition_create(&add, &r, &(test_random){ 8 }, 64, 8);
        rig_run_on(&r, 0, addition_job(&add)); /* loading a kernel may wait for every queue */
        add.amount++;
        snag self;
        sem_init(&self.enqueued, 0, 0);
        ce_job *first = rig_submit(&r, (ce_job_params){ .record = record_snag, .user = &self });
        sem_wait(&self.enqueued);
        ce_job *second = rig_submit(&r, addition_job(&add));
        const ce_status meanwhile = ce_wait(second, none ? 100 : 60000, NULL);
        clSetUserEventStatus(self.event, CL_COMPLETE);
        const ce_job_stats held = finish_with_stats(first, CE_OK),
                           passing = finish_with_stats(second, CE_OK);
        assert_int_equal(meanwhile, none ? CE_PENDING : CE_OK);
        assert_true(none ? held.end <= passing.start : passing.end <= held.end);
        assert_true(addition_is_right(&add));
        clReleaseEvent(self.event);
        sem_destroy(&self.enqueued);
        addition_destroy(&add);
        rig_close(&r);
    }
}

int main(void)
{
    rig_want_two_devices();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broadcast_prepares_every_device_once),
        cmocka_unit_test(a_job_follows_devices_that_are_switched_off_and_on),
        cmocka_unit_test(a_broadcast_goes_on_without_a_device_that_is_switched_off),
        cmocka_unit_test(jobs_keep_their_own_arguments_while_devices_come_and_go),
        cmocka_unit_test(the_faster_device_does_more_and_the_statistics_say_so),
        cmocka_unit_test(busy_time_is_divided_into_computing_and_copying),
        cmocka_unit_test(a_jobs_waiting_is_told_apart_from_its_running),
        cmocka_unit_test(a_job_keeps_its_params_and_reads_the_latest_data),
        cmocka_unit_test(large_data_streams_through_in_ascending_bands),
        cmocka_unit_test(lanes_overlap_unless_that_is_switched_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
