/* The life of a job: order, failure, cancellation, admission and placement. */
#include <string.h>
#include <unistd.h>

#include "tests/engine/rig.h"

typedef struct {
    char letters[48];
    atomic_uint count;
} diary;

typedef struct step {
    diary *diary;
    char letter;
    ce_status result, ended_with;
    unsigned endings;
    const rig *rig;
    struct step *then; /* submitted from `done` */
} step;

static ce_status run_step(void *user)
{
    const step *self = user;
    self->diary->letters[self->diary->count++] = self->letter;
    return self->result;
}

static void end_step(void *user, const ce_error *error);

static ce_job_params job_of(step *self)
{
    return (ce_job_params){ .kind = "step", .host = run_step, .done = end_step, .user = self };
}

static void end_step(void *user, const ce_error *error)
{
    step *self = user;
    self->endings++;
    self->ended_with = error->status;
    if (self->then) {
        const ce_job_params next = job_of(self->then);
        ce_submit(NULL, self->rig->engine, &next, NULL);
    }
}

static ce_job *submit_after(const rig *r, ce_job_params job, ce_job *const *after, size_t count)
{
    job.after = after;
    job.after_count = count;
    return rig_submit(r, job);
}

static void continuations_go_first_and_the_rest_in_order(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 1 });
    diary log = { 0 };
    step steps[6];
    for (int i = 0; i < 6; i++)
        steps[i] = (step){ &log, (char)('a' + i), .rig = &r };
    steps[0].then = &steps[3];

    gate held;
    gate_close(&held, &r, CE_WORKERS);
    ce_job *jobs[5];
    for (int i = 0; i < 3; i++)
        jobs[i] = rig_submit(&r, job_of(&steps[i]));
    jobs[3] = submit_after(&r, job_of(&steps[4]), &jobs[1], 1);
    jobs[4] = submit_after(&r, job_of(&steps[5]), &jobs[1], 1);
    assert_int_equal(ce_wait(jobs[0], 0, NULL), CE_PENDING);
    assert_int_equal(ce_wait(jobs[0], 2, NULL), CE_PENDING);
    gate_open(&held);
    for (int i = 0; i < 5; i++)
        assert_int_equal(rig_finish(jobs[i], NULL), CE_OK);
    assert_string_equal(log.letters, "adbefc");
    assert_int_equal(ce_device_get_stats(r.engine, CE_WORKERS).items, 7);
    rig_close(&r);
}

static void a_barrier_waits_for_all(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 2 });
    diary log = { 0 };
    step quick = { &log, .letter = 'q' };
    gate held;
    gate_close(&held, &r, CE_WORKERS);
    ce_job *before[] = { rig_submit(&r, job_of(&quick)), held.job };
    ce_job *barrier = submit_after(&r, (ce_job_params){ 0 }, before, 2);
    assert_int_equal(rig_finish(before[0], NULL), CE_OK);
    assert_int_equal(ce_wait(barrier, 5, NULL), CE_PENDING);
    gate_open(&held);
    assert_int_equal(rig_finish(barrier, NULL), CE_OK);
    rig_close(&r);
}

static void a_failure_reaches_what_comes_after(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 1 });
    diary log = { 0 };
    step bad = { &log, 'b', .result = CE_HOST }, early = { &log, .letter = 'e' };
    step late = early;
    gate held;
    gate_close(&held, &r, CE_WORKERS);
    ce_job *first = rig_submit(&r, job_of(&bad));
    ce_job *second = submit_after(&r, job_of(&early), &first, 1);
    gate_open(&held);

    ce_error error;
    assert_int_equal(ce_wait(second, -1, &error), CE_HOST);
    assert_mentions(error.text, "step");
    assert_int_equal(rig_finish(submit_after(&r, job_of(&late), &second, 1), NULL), CE_HOST);
    assert_string_equal(log.letters, "b");
    assert_true(bad.endings == 1 && early.endings == 1 && late.endings == 1);
    assert_int_equal(late.ended_with, CE_HOST);
    ce_job_release(&first);
    ce_job_release(&second);
    rig_close(&r);
}

static void cancelled_jobs_end_once_and_never_run(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 1 });
    diary log = { 0 };
    step queued = { &log, .letter = 'q' }, blocked = queued, kept = { &log, .letter = 'k' };
    gate held;
    gate_close(&held, &r, CE_WORKERS);
    ce_job *jobs[] = { rig_submit(&r, job_of(&queued)),
                       submit_after(&r, job_of(&blocked), &held.job, 1),
                       rig_submit(&r, job_of(&kept)) };
    for (int twice = 0; twice < 2; twice++) {
        ce_job_cancel(jobs[0]);
        ce_job_cancel(jobs[1]);
        ce_job_cancel(held.job);
    }
    gate_open(&held);
    assert_int_equal(rig_finish(jobs[0], NULL), CE_CANCELLED);
    assert_int_equal(rig_finish(jobs[1], NULL), CE_CANCELLED);
    assert_int_equal(ce_wait(jobs[2], -1, NULL), CE_OK);
    ce_job_cancel(jobs[2]);
    assert_int_equal(rig_finish(jobs[2], NULL), CE_OK);
    assert_string_equal(log.letters, "k");
    assert_true(queued.endings == 1 && blocked.endings == 1 && kept.endings == 1);
    rig_close(&r);
}

static void only_new_work_is_refused_as_busy(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 2, .max_jobs = 1 });
    diary log = { 0 };
    step refused = { &log, .letter = 'r' }, chained = { &log, .letter = 'c' };
    gate held;
    gate_close(&held, &r, CE_WORKERS);
    const ce_job_params job = job_of(&refused);
    ce_error error;
    assert_int_equal(ce_run(r.engine, &job, &error), CE_BUSY);
    assert_mentions(error.text, "max_jobs");
    assert_int_equal(refused.endings, 0);
    ce_job *next = submit_after(&r, job_of(&chained), &held.job, 1);
    gate_open(&held);
    assert_int_equal(rig_finish(next, NULL), CE_OK);
    assert_ok(ce_run(r.engine, &job, &error), &error);
    rig_close(&r);
}

static void destroying_waits_for_a_chain(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ 0 });
    diary log = { 0 };
    step steps[8];
    const rig same = r;
    for (int i = 0; i < 8; i++)
        steps[i] = (step){ &log, (char)('a' + i), .rig = &same, .then = i < 7 ? steps + i + 1 : 0 };
    ce_job *job = rig_submit(&r, job_of(steps));
    rig_close(&r);
    assert_string_equal(log.letters, "abcdefgh");
    assert_int_equal(rig_finish(job, NULL), CE_OK);
}

static ce_status nap(void *user)
{
    (void)user;
    usleep(2000);
    return CE_OK;
}

static ce_placement place(const rig *r, ce_job_params job)
{
    ce_placement placement;
    ce_error error;
    assert_ok(ce_place(r->engine, &job, &placement, &error), &error);
    return placement;
}

static void host_forecasts_learn_and_include_the_backlog(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 1 });
    const ce_job_params job = { .kind = "nap", .cost = 10, .host = nap };
    assert_true(place(&r, job).trial);
    for (int i = 0; i < 3; i++)
        assert_int_equal(ce_run(r.engine, &job, NULL), CE_OK);
    const ce_placement alone = place(&r, job);
    assert_true(alone.device == CE_WORKERS && !alone.trial && alone.seconds >= 2e-3);

    gate held;
    gate_close(&held, &r, CE_WORKERS);
    for (int i = 0; i < 9; i++)
        assert_int_equal(ce_submit(NULL, r.engine, &job, NULL), CE_OK);
    assert_float_equal(place(&r, job).seconds / alone.seconds, 10, 0.01);
    gate_open(&held);
    rig_close(&r);
}

static void device_forecasts_learn_and_include_the_backlog(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ 0 });
    const unsigned last = ce_device_count(r.engine) - 1;
    addition add;
    addition_create(&add, &r, &(test_random){ 3 }, 100, 10);
    ce_job_params job = addition_job(&add);
    job.devices = CE_ON(last);
    job.rows = 0;
    assert_true(place(&r, job).trial);
    for (int i = 0; i < 4; i++)
        assert_int_equal(ce_run(r.engine, &job, NULL), CE_OK);
    const ce_placement alone = place(&r, job);
    assert_true(alone.device == last && !alone.trial && alone.seconds > 0);

    gate held;
    gate_close(&held, &r, last);
    ce_job *queued[9];
    for (int i = 0; i < 9; i++)
        queued[i] = rig_submit(&r, job);
    assert_true(place(&r, job).seconds > 9.9 * alone.seconds);
    for (int i = 0; i < 9; i++) {
        ce_job_cancel(queued[i]);
        assert_int_equal(rig_finish(queued[i], NULL), CE_CANCELLED);
    }
    gate_open(&held);
    addition_destroy(&add);
    rig_close(&r);
}

static void a_long_chain_lets_new_work_in(void **state)
{
    rig r = rig_open(state, (ce_engine_params){ .workers = 1 });
    diary book = { 0 };
    step links[40], newcomer = { &book, .letter = 'n' };
    for (size_t i = 0; i < 40; i++)
        links[i] = (step){ &book, 'c', .rig = &r, .then = i < 39 ? &links[i + 1] : NULL };
    gate held;
    gate_close(&held, &r, CE_WORKERS);
    require(!ce_submit(NULL, r.engine, (ce_job_params[]){ job_of(links) }, NULL));
    require(!ce_submit(NULL, r.engine, (ce_job_params[]){ job_of(&newcomer) }, NULL));
    gate_open(&held);
    rig_close(&r);
    assert_int_equal(strcspn(book.letters, "n"), 17);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(continuations_go_first_and_the_rest_in_order),
        cmocka_unit_test(a_long_chain_lets_new_work_in),
        cmocka_unit_test(a_barrier_waits_for_all),
        cmocka_unit_test(a_failure_reaches_what_comes_after),
        cmocka_unit_test(cancelled_jobs_end_once_and_never_run),
        cmocka_unit_test(only_new_work_is_refused_as_busy),
        cmocka_unit_test(destroying_waits_for_a_chain),
        cmocka_unit_test(host_forecasts_learn_and_include_the_backlog),
        cmocka_unit_test(device_forecasts_learn_and_include_the_backlog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
