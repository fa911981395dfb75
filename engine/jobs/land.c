/* What comes back from a device: its totals, another try after a failure, and giving it up. */
#include "engine/engine.h"

enum { MOST_STRIKES = 5 };

static void switch_device(ce_engine *engine, unsigned index, bool on)
{
    engine->enabled = on ? engine->enabled | CE_ON(index) : engine->enabled & ~CE_ON(index);
    engine->changed = true;
    ce_queues_reroute(engine);
}

void ce_device_enable(ce_engine *engine, unsigned index, bool on)
{
    if (index >= engine->device_count)
        return;
    ce_lock(engine);
    engine->devices[index].strikes = 0;
    switch_device(engine, index, on);
    ce_unlock(engine);
}

/* A driver also refuses launches that are the caller's mistake. */
static bool is_device_fault(const ce_error *error)
{
    const int code = error->cl_code;
    return error->status == CE_DEVICE &&
           (code > CL_INVALID_KERNEL || code < CL_INVALID_GLOBAL_OFFSET);
}

/* Says whether to give the device up. A job is one strike, however many of its bands fail. */
static bool strike(ce_context *device, const ce_job *job)
{
    device->failures++;
    device->strikes += !device->strikes || device->last_struck != job->sequence;
    device->last_struck = job->sequence;
    const ce_mask self = CE_ON(device->info.index), enabled = device->engine->enabled;
    return device->strikes >= MOST_STRIKES && enabled & self && enabled != self;
}

static void learn(ce_context *device, const ce_flight *flight, const ce_outcome *outcome)
{
    ce_kind *kind = flight->pieces[0]->job->kind;
    ce_speed *speed = &kind->on_device[device->info.index];
    if (outcome->cold) {
        ce_speed_void_trial(speed);
        return;
    }
    const double seconds = device->load.served - flight->served_at_start;
    device->load.timed_compute += outcome->compute_seconds;
    device->load.timed_copy += outcome->copy_seconds;
    kind->bands++;
    kind->cost += flight->cost;
    kind->seconds += seconds;
    device->engine->work_clock += seconds;
    ce_speed_learn(speed, flight->cost, seconds, device->engine->work_clock);
}

static void credit(ce_context *device, const ce_flight *flight)
{
    ce_load *load = &device->load;
    load->bands++;
    load->items += flight->count;
    load->cost += flight->cost;
    device->strikes = 0;
    for (size_t i = 0; i < flight->count; i++) {
        const ce_item item = ce_piece_item(flight->pieces[i]);
        ce_progress *progress = &flight->pieces[i]->job->progress;
        load->rows += item.end - item.begin;
        progress->rows[device->info.index] += item.end - item.begin;
        progress->devices |= CE_ON(device->info.index);
        progress->bands++;
        if (flight->pieces[i]->job->params.ran_on)
            *flight->pieces[i]->job->params.ran_on |= CE_ON(device->info.index);
    }
}

static void account(ce_context *device, const ce_flight *flight, const ce_outcome *outcome)
{
    const double now = ce_now();
    ce_load_advance(&device->load, now);
    device->load.in_flight--;
    for (size_t i = 0; i < flight->count; i++)
        ce_job_note_stop(flight->pieces[i]->job, now);
    if (outcome->error.status)
        return;
    credit(device, flight);
    learn(device, flight, outcome);
}

/* Changes what a failed piece may do next time. False if nothing is left to try. */
static bool find_another_way(const ce_context *device, ce_piece *piece, size_t batched,
                             const ce_outcome *outcome)
{
    ce_job *job = piece->job;
    const ce_status status = outcome->error.status;
    const size_t rows = piece->end - piece->begin;
    if (outcome->spoils_input || job->error.status)
        return false;
    piece->batch_limit = status == CE_NO_MEMORY ? (batched + 1) / 2 : 1;
    if (batched > 1)
        return true;
    if (status == CE_NO_MEMORY && rows > job->params.grain) {
        job->row_limit = CE_MIN(job->row_limit, (rows + 1) / 2);
        return true;
    }
    piece->ruled_out |= CE_ON(device->info.index);
    const ce_mask others = ce_usable(job->engine, job->params.devices) & ~piece->ruled_out;
    return others && (status == CE_NO_MEMORY || status == CE_DEVICE);
}

void ce_dispatch_land(ce_context *device, ce_flight *flight, const ce_outcome *outcome)
{
    ce_engine *engine = device->engine;
    ce_job *ended[CE_MAX_BATCH];
    size_t first_ended = CE_MAX_BATCH;

    ce_lock(engine);
    account(device, flight, outcome);
    const bool gives_up =
        is_device_fault(&outcome->error) && strike(device, flight->pieces[0]->job);
    /* Backwards, so that pieces that go back to the front of a queue keep their order. */
    for (size_t i = flight->count; i--;) {
        ce_piece *piece = flight->pieces[i];
        ce_job *job = piece->job;
        ce_job_heed_cancellation(job);
        if (outcome->error.status && find_another_way(device, piece, flight->count, outcome)) {
            ce_queue_add(piece, true);
        } else {
            ce_job_fail(job, &outcome->error);
            ce_piece_drop(piece);
        }
        if (!job->pieces) {
            job->stage = CE_ENDING;
            ended[--first_ended] = job;
        }
    }
    flight->count = 0;
    device->listening = false; /* it looks next anyway */
    if (gives_up) {
        device->given_up = true;
        switch_device(engine, device->info.index, false);
    }
    ce_unlock(engine);

    if (gives_up)
        ce_log(engine, CE_LOG_ERROR, "switching off %s: %d jobs in a row failed there",
               device->info.name, MOST_STRIKES);
    if (first_ended == CE_MAX_BATCH)
        return;
    for (size_t i = first_ended; i < CE_MAX_BATCH; i++)
        ce_job_announce(ended[i]);
    ce_lock(engine);
    for (size_t i = first_ended; i < CE_MAX_BATCH; i++)
        ce_job_conclude(ended[i]);
    ce_unlock(engine);
}
