/* The scheduler and the speed model, on simulated devices of one lane each. */
#include "engine/jobs/schedule.h"

#include <math.h>

#include "tests/support/support.h"

enum { DEVICES = 2, ROWS = 1024 };

#define OVERHEAD 100e-6
#define LARGE 0.2 /* costs are seconds on a device of rate 1 */
#define SMALL 0.5e-3

typedef struct {
    double rate;
    double next_delay; /* added to its next band */
    double jitter;     /* its bands take this much more and less than their mean, by turns */
    ce_speed speed;
    double band_cost, band_seconds, band_end, predicted_end; /* no cost: idle */
    size_t bands, rows, trials, trial_rows;
} device;

typedef struct {
    device devices[DEVICES];
    double now, clock;
} machine;

static ce_field field_of(const machine *m)
{
    ce_field field = { .count = DEVICES, .clock = m->clock };
    for (unsigned i = 0; i < DEVICES; i++) {
        const device *d = &m->devices[i];
        const bool idle = d->band_cost == 0;
        field.runners[i] = (ce_runner){
            &d->speed, 1, idle ? 0 : fmax(d->predicted_end - m->now, 0), idle, idle, 1
        };
    }
    return field;
}

static ce_work job_of(double cost, size_t rows, size_t waiting)
{
    const size_t bytes = (size_t)(cost * 1e9);
    return (ce_work){ cost, bytes, rows, .grain = 1, .left = rows, .fitting = rows, waiting, 0 };
}

/* Offers the first job in line, and then the last, as the dispatcher does. */
static bool offer(machine *m, unsigned index, ce_work *work)
{
    device *d = &m->devices[index];
    if (d->band_cost > 0 || !work->waiting)
        return false;
    const ce_field field = field_of(m);
    ce_decision decision = ce_schedule(&field, index, work);
    const bool from_back = !decision.rows && work->waiting > 1;
    if (from_back) {
        ce_work last = job_of(work->cost, work->rows, work->waiting);
        last.ahead = work->cost * (double)(work->waiting - 1);
        decision = ce_schedule(&field, index, &last);
    }
    if (!decision.rows)
        return false;

    d->band_cost = work->cost * (double)decision.rows / (double)work->rows;
    d->band_seconds = OVERHEAD + d->band_cost / d->rate * (1 + d->jitter) + d->next_delay;
    d->jitter = -d->jitter;
    d->band_end = m->now + d->band_seconds;
    d->predicted_end = m->now + ce_schedule_seconds(&field, index, work, d->band_cost);
    d->next_delay = 0;
    d->bands++;
    d->rows += decision.rows;
    if (decision.trial) {
        ce_speed_begin_trial(&d->speed, d->band_cost, m->clock);
        d->trials++;
        d->trial_rows += decision.rows;
    }
    if (!from_back)
        work->left -= decision.rows;
    work->waiting -= from_back || !work->left;
    work->left = work->left ? work->left : work->rows;
    return true;
}

static bool finish_next_band(machine *m)
{
    device *next = NULL;
    for (device *d = m->devices; d < m->devices + DEVICES; d++) {
        if (d->band_cost > 0 && (!next || d->band_end < next->band_end))
            next = d;
    }
    if (!next)
        return false;
    m->now = next->band_end;
    m->clock += next->band_seconds;
    ce_speed_learn(&next->speed, next->band_cost, next->band_seconds, m->clock);
    next->band_cost = 0;
    return true;
}

/* Returns the seconds that they take. */
static double run(machine *m, ce_work work)
{
    const double start = m->now;
    do {
        while (offer(m, 0, &work) || offer(m, 1, &work))
            continue;
    } while (finish_next_band(m));
    assert_int_equal(work.waiting, 0);
    return m->now - start;
}

static void run_each(machine *m, ce_work work, unsigned times)
{
    while (times--)
        run(m, work);
}

static void forget_counts(machine *m)
{
    for (device *d = m->devices; d < m->devices + DEVICES; d++)
        d->bands = d->rows = d->trials = d->trial_rows = 0;
}

static machine settled(double first_rate, double second_rate, ce_work work)
{
    machine m = { .devices = { { .rate = first_rate }, { .rate = second_rate } } };
    run_each(&m, work, 5);
    forget_counts(&m);
    return m;
}

static size_t first_percent(const machine *m)
{
    const size_t rows = m->devices[0].rows + m->devices[1].rows;
    require(rows);
    return 100 * m->devices[0].rows / rows;
}

static void a_large_job_is_shared_by_speed(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, ROWS, 1);
    machine m = settled(3, 1, work);
    assert_true(run(&m, work) < 1.08 * LARGE / 4);
    assert_in_range(first_percent(&m), 70, 80);

    m = settled(1, 3, work);
    assert_true(run(&m, work) < 1.08 * LARGE / 4);
    assert_in_range(first_percent(&m), 20, 30);
}

static void one_outlier_changes_little(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, ROWS, 1);
    machine m = settled(1, 1, work);
    const double before = ce_speed_predict(&m.devices[0].speed, LARGE / 4);
    m.devices[0].next_delay = 9 * LARGE / 4;
    run(&m, work);
    assert_float_equal(ce_speed_predict(&m.devices[0].speed, LARGE / 4), before, before * 0.02);
    forget_counts(&m);
    run(&m, work);
    assert_in_range(first_percent(&m), 47, 53);
}

static void an_erratic_device_loses_work_to_a_steady_one(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, 1, 1);
    for (unsigned erratic = 0; erratic < DEVICES; erratic++) {
        machine m = { .devices = { { .rate = 1 }, { .rate = 1 } } };
        m.devices[erratic].jitter = -0.6;
        run_each(&m, work, 20);
        forget_counts(&m);
        run_each(&m, work, 1000);
        assert_in_range(m.devices[erratic].bands, 1, 50);
    }
}

static void small_jobs_stay_whole_and_go_to_the_earliest(void **state)
{
    (void)state;
    const ce_work work = job_of(SMALL, ROWS, 1);
    machine m = settled(1, 3, work);
    run_each(&m, work, 100);
    assert_int_equal(m.devices[0].bands, 0);
    assert_int_equal(m.devices[1].bands, 100);

    ce_field field = field_of(&m);
    field.runners[1].backlog = SMALL;
    assert_int_equal(ce_schedule(&field, 0, &work).rows, ROWS);
    assert_int_equal(ce_schedule(&field, 1, &work).rows, 0);
}

static void a_pool_of_jobs_is_shared_by_speed(void **state)
{
    (void)state;
    const ce_work pool = job_of(LARGE, 1, 200);
    machine m = settled(3, 1, pool);
    assert_true(run(&m, pool) < 1.03 * 200 * LARGE / 4);
    assert_in_range(first_percent(&m), 70, 80);
}

static void ready_jobs_are_batched_and_spread_over_lanes(void **state)
{
    (void)state;
    const machine m = settled(1, 0.01, job_of(SMALL, 1, 1));
    static const size_t cases[][3] = {
        /* ready, free lanes, taken */
        { 1, 4, 1 }, { 7, 4, 7 }, { 20, 4, 8 }, { 80, 4, 20 }, { 40, 1, 40 }, { 900, 2, 64 },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ce_field field = field_of(&m);
        field.runners[0].free_lanes = cases[i][1];
        const ce_work work = job_of(SMALL, 1, cases[i][0]);
        assert_int_equal(ce_schedule(&field, 0, &work).jobs, cases[i][2]);
    }
}

static void a_far_slower_device_only_gets_rare_minimal_trials(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, ROWS, 1);
    machine m = settled(1, 0.01, work);
    const device *slow = &m.devices[1];
    const double start = m.now;
    for (int i = 0; i < 2000; i++)
        assert_true(run(&m, work) < 1.005 * LARGE);
    assert_int_equal(slow->bands, slow->trials);
    assert_in_range(slow->trial_rows, 2, 20 * ROWS / 64);
    assert_in_range(slow->trial_rows, slow->trials, slow->trials * ROWS / 256);
    assert_true(m.now - start < 1.01 * 2000 * LARGE);
}

static size_t trials_in_many_jobs(double rate)
{
    const ce_work work = job_of(10e-3, 1, 1);
    machine m = settled(1, rate, work);
    const double start = m.now;
    run_each(&m, work, 100000);
    assert_true(m.now - start < 1.03 * 100000 * 10e-3);
    return m.devices[1].trials;
}

static void the_slower_a_device_the_rarer_its_trials(void **state)
{
    (void)state;
    const size_t slower = trials_in_many_jobs(0.01);
    assert_true(slower > 0 && trials_in_many_jobs(0.1) > 5 * slower);
}

static void an_inflated_first_sample_is_soon_corrected(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, 1, 1);
    machine m = { .devices = { { .rate = 3, .next_delay = 2 }, { .rate = 1 } } };
    run_each(&m, work, 50);
    forget_counts(&m);
    run_each(&m, work, 50);
    assert_true(first_percent(&m) >= 96);
}

static void tiny_first_jobs_do_not_decide_for_large_ones(void **state)
{
    (void)state;
    machine m = { .devices = { { .rate = 50, .next_delay = 1e-3 }, { .rate = 1 } } };
    run_each(&m, job_of(1e-6, 1, 1), 2);
    run_each(&m, job_of(LARGE, 1, 1), 4);
    forget_counts(&m);
    run_each(&m, job_of(LARGE, 1, 1), 50);
    assert_true(first_percent(&m) >= 96);
}

static void a_device_that_recovers_gets_its_share_back(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, ROWS, 1);
    machine m = settled(1, 0.01, work);
    run_each(&m, work, 100);
    m.devices[1].rate = 3;
    run_each(&m, work, 200);
    forget_counts(&m);
    run(&m, work);
    assert_in_range(first_percent(&m), 20, 30);
}

static void bands_keep_to_the_grain_and_to_memory(void **state)
{
    (void)state;
    test_random random = { 1 };
    for (int i = 0; i < 2000; i++) {
        ce_work work = job_of(1e-5 * test_between(&random, 1, 5000), test_between(&random, 1, 999),
                              test_between(&random, 1, 3));
        machine m = settled(test_between(&random, 1, 40), test_between(&random, 1, 40), work);
        work.grain = test_between(&random, 1, 32);
        work.fitting = test_between(&random, 0, 999);
        const ce_field field = field_of(&m);
        size_t taken = 0;
        for (unsigned self = 0; self < DEVICES; self++) {
            const size_t rows = ce_schedule(&field, self, &work).rows;
            assert_true(rows == work.left || (rows < work.left && rows % work.grain == 0));
            assert_true(rows <= work.fitting || rows <= work.grain);
            taken += rows;
        }
        assert_true(taken > 0);
    }
}

static void a_device_that_copies_gets_bands_to_overlap(void **state)
{
    (void)state;
    const ce_work work = job_of(LARGE, ROWS, 1);
    const machine m = settled(1, 1, work);
    ce_field field = field_of(&m);
    field.count = 1;
    assert_int_equal(ce_schedule(&field, 0, &work).rows, ROWS);
    field.runners[0].overlap = 4;
    assert_int_equal(ce_schedule(&field, 0, &work).rows, ROWS / 16);
}

static void overhead_and_rate_are_both_learned(void **state)
{
    (void)state;
    ce_speed speed = { 0 };
    for (int i = 0; i < 10; i++) {
        ce_speed_learn(&speed, 1e3, 1e-3 + 1e3 * 1e-8, 0);
        ce_speed_learn(&speed, 1e6, 1e-3 + 1e6 * 1e-8, 0);
    }
    assert_float_equal(ce_speed_predict(&speed, 1e5), 2e-3, 1e-5);
    assert_float_equal(ce_speed_predict(&speed, 2e6), 22e-3, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_job_is_shared_by_speed),
        cmocka_unit_test(one_outlier_changes_little),
        cmocka_unit_test(an_erratic_device_loses_work_to_a_steady_one),
        cmocka_unit_test(small_jobs_stay_whole_and_go_to_the_earliest),
        cmocka_unit_test(a_pool_of_jobs_is_shared_by_speed),
        cmocka_unit_test(ready_jobs_are_batched_and_spread_over_lanes),
        cmocka_unit_test(a_far_slower_device_only_gets_rare_minimal_trials),
        cmocka_unit_test(the_slower_a_device_the_rarer_its_trials),
        cmocka_unit_test(an_inflated_first_sample_is_soon_corrected),
        cmocka_unit_test(tiny_first_jobs_do_not_decide_for_large_ones),
        cmocka_unit_test(a_device_that_recovers_gets_its_share_back),
        cmocka_unit_test(bands_keep_to_the_grain_and_to_memory),
        cmocka_unit_test(a_device_that_copies_gets_bands_to_overlap),
        cmocka_unit_test(overhead_and_rate_are_both_learned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
