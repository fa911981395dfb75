/* Between the queues and the devices: gathers the scheduler's numbers, and acts on its decisions.
 */
#include <math.h>

#include "engine/engine.h"

/* A CPU gains little from batching large jobs, and their scratch would add up. */
#define LARGEST_SHARED_BATCH (16 * CE_MIB)
#define OVERDUE 0.25 /* a late band is expected to need this much of its time so far again */

typedef struct {
    ce_queue *queue;
    ce_piece *piece;
    ce_decision decision;
    double seconds; /* predicted for the rows of that piece */
} plan;

void ce_load_advance(ce_load *load, double now)
{
    if (load->in_flight) {
        load->busy_seconds += now - load->updated_at;
        load->served += (now - load->updated_at) / load->in_flight;
    }
    load->updated_at = now;
}

/* What is in flight, and what is queued for this device alone. */
static double backlog_of(ce_context *device, double now)
{
    double seconds = 0;
    ce_load_advance(&device->load, now);
    for (unsigned lane = 0; lane < device->lane_count; lane++) {
        const ce_flight *flight = &device->flights[lane];
        const double served = device->load.served - flight->served_at_start;
        if (flight->count)
            seconds += fmax(flight->predicted - served, (served - flight->predicted) * OVERDUE);
    }
    const unsigned index = device->info.index;
    for (const ce_queue *queue = device->engine->queues; queue; queue = queue->next) {
        if (queue->cost > 0 && (queue->devices & device->engine->enabled) == CE_ON(index))
            seconds += ce_speed_predict(&queue->kind->on_device[index], queue->cost);
    }
    return seconds;
}

/* The runners are the mask's devices, in order. */
static void survey(ce_engine *engine, const ce_kind *kind, ce_mask devices, ce_field *field)
{
    const double now = ce_now();
    field->count = 0;
    field->clock = engine->work_clock;
    for (; devices; devices &= devices - 1) {
        ce_context *device = &engine->devices[ce_first_device(devices)];
        const ce_device_info *info = &device->info;
        const double backlog = backlog_of(device, now);
        field->runners[field->count++] = (ce_runner){
            .speed = &kind->on_device[info->index],
            .power = info->power,
            .backlog = backlog,
            .idle = !device->load.in_flight && backlog == 0,
            .free_lanes = device->lane_count - device->load.in_flight,
            .overlap = info->shares_memory ? 1 : device->lane_count,
        };
    }
}

static unsigned runner_of(ce_mask devices, unsigned index)
{
    return (unsigned)__builtin_popcountll(devices & (CE_ON(index) - 1));
}

static ce_work work_of(const ce_job_params *params)
{
    const size_t rows = CE_MAX(params->rows, 1);
    return (ce_work){ params->cost, params->bytes, rows, params->grain, rows, rows, .waiting = 1 };
}

static double most_cost(const ce_context *device, const ce_job *job)
{
    return job->params.band_cost > 0 ? job->params.band_cost * device->info.power : INFINITY;
}

static plan consider(const ce_context *device, const ce_field *field, ce_queue *queue,
                     ce_piece *piece)
{
    const ce_job *job = piece->job;
    ce_work work = work_of(&job->params);
    work.left = piece->end - piece->begin;
    work.waiting = queue->count;
    if (piece != TAILQ_FIRST(&queue->pieces))
        work.ahead = queue->cost - ce_piece_cost(piece);
    if (work.bytes > device->info.band_memory)
        work.fitting =
            (size_t)((double)work.rows * (double)device->info.band_memory / (double)work.bytes);
    work.fitting = CE_MIN(work.fitting, job->row_limit);
    const double brief = (double)work.rows * most_cost(device, job) / work.cost;
    if (brief < (double)work.fitting)
        work.fitting = (size_t)brief;

    const unsigned self = runner_of(queue->devices & job->engine->enabled, device->info.index);
    const ce_decision decision = ce_schedule(field, self, &work);
    const double cost = work.cost * (double)decision.rows / (double)work.rows;
    return (plan){ queue, piece, decision,
                   decision.rows ? ce_schedule_seconds(field, self, &work, cost) : 0 };
}

static bool goes_before(const ce_queue *a, const ce_queue *b)
{
    if (a->continuation != b->continuation)
        return a->continuation;
    return TAILQ_FIRST(&a->pieces)->turn < TAILQ_FIRST(&b->pieces)->turn;
}

/* A device too slow for the first in line may still be in time for the last. */
static plan make_plan(ce_context *device)
{
    plan best = { 0 };
    for (ce_queue *queue = device->engine->queues; queue; queue = queue->next) {
        const ce_mask devices = queue->devices & device->engine->enabled;
        if (!queue->count || !(devices & CE_ON(device->info.index)) ||
            (best.queue && !goes_before(queue, best.queue)))
            continue;
        ce_field field;
        survey(device->engine, queue->kind, devices, &field);
        plan next = consider(device, &field, queue, TAILQ_FIRST(&queue->pieces));
        if (!next.decision.rows && queue->count > 1)
            next = consider(device, &field, queue, TAILQ_LAST(&queue->pieces, ce_pieces));
        if (next.decision.rows)
            best = next;
    }
    return best;
}

ce_mask ce_dispatch_to_wake(ce_engine *engine)
{
    ce_mask woken = 0;
    for (unsigned i = 0; i < engine->device_count; i++) {
        ce_context *device = &engine->devices[i];
        if (device->listening && make_plan(device).queue) {
            device->listening = false;
            woken |= CE_ON(i);
        }
    }
    return woken;
}

static void board(ce_flight *flight, ce_piece *piece)
{
    flight->pieces[flight->count++] = piece;
    flight->cost += ce_piece_cost(piece);
}

static void fill_batch(const ce_context *device, ce_flight *flight, const plan *chosen,
                       bool from_front)
{
    const ce_device_info *info = &device->info;
    const ce_piece *first = flight->pieces[0];
    const size_t most = CE_MIN(chosen->decision.jobs, first->batch_limit);
    size_t room =
        info->shares_memory ? CE_MIN(info->band_memory, LARGEST_SHARED_BATCH) : info->band_memory;
    room -= CE_MIN(room, first->job->params.bytes);
    struct ce_pieces *pieces = &chosen->queue->pieces;
    while (flight->count < most && chosen->queue->count) {
        ce_piece *piece = from_front ? TAILQ_FIRST(pieces) : TAILQ_LAST(pieces, ce_pieces);
        const ce_job_params *params = &piece->job->params;
        if (piece->batch_limit <= flight->count || params->record != first->job->params.record ||
            params->bytes > room ||
            flight->cost + ce_piece_cost(piece) > most_cost(device, first->job))
            return;
        room -= params->bytes;
        ce_queue_remove(chosen->queue, piece);
        board(flight, piece);
    }
}

static bool take_off(ce_context *device, ce_flight *flight, const plan *chosen)
{
    const bool from_front = chosen->piece == TAILQ_FIRST(&chosen->queue->pieces);
    ce_piece *piece = ce_queue_take(chosen->queue, chosen->piece, chosen->decision.rows);
    if (!piece)
        return false;
    flight->cost = 0;
    board(flight, piece);
    fill_batch(device, flight, chosen, from_front);
    if (piece != chosen->piece && piece->job->params.cost > most_cost(device, piece->job))
        ce_queue_send_back(chosen->queue, chosen->piece);

    ce_speed *speed = &chosen->queue->kind->on_device[device->info.index];
    flight->predicted = speed->known ? ce_speed_predict(speed, flight->cost)
                                     : chosen->seconds * (double)flight->count;
    if (chosen->decision.trial)
        ce_speed_begin_trial(speed, flight->cost, device->engine->work_clock);
    ce_load_advance(&device->load, ce_now());
    flight->served_at_start = device->load.served;
    device->load.in_flight++;
    for (size_t i = 0; i < flight->count; i++)
        ce_job_note_start(flight->pieces[i]->job, device->load.updated_at);
    return true;
}

ce_taking ce_dispatch_take(ce_context *device, ce_flight *flight)
{
    ce_engine *engine = device->engine;
    ce_lock(engine);
    plan chosen = make_plan(device);
    while (chosen.queue && !take_off(device, flight, &chosen))
        chosen = make_plan(device);
    device->listening = !chosen.queue;
    engine->changed = true; /* what it declined, it left to another */
    const bool stopping = engine->stopping;
    ce_unlock(engine);
    return chosen.queue ? CE_TOOK_BAND : stopping ? CE_TOOK_LEAVE : CE_TOOK_NOTHING;
}

static ce_placement forecast(const ce_field *field, const ce_work *work, ce_speed *const *speeds)
{
    bool trial;
    const unsigned runner = ce_schedule_whole(field, work, &trial);
    const double seconds =
        field->runners[runner].backlog + ce_schedule_seconds(field, runner, work, work->cost);
    /* Only this caller is told of the trial, or all who ask meanwhile would follow. */
    if (trial)
        ce_speed_begin_trial(speeds[runner], work->cost, field->clock);
    return (ce_placement){ runner, seconds, trial || !speeds[runner]->known };
}

static ce_placement place_on_workers(ce_engine *engine, ce_kind *kind, const ce_work *work)
{
    ce_speed *speed = &kind->on_workers;
    ce_field field;
    field.count = 1;
    field.clock = engine->work_clock;
    field.runners[0] = (ce_runner){ speed, 1, ce_workers_backlog(&engine->workers), .idle = true };
    ce_placement placement = forecast(&field, work, &speed);
    placement.device = CE_WORKERS;
    return placement;
}

static ce_placement place_on_devices(ce_engine *engine, ce_kind *kind, ce_mask mask,
                                     const ce_work *work)
{
    ce_field field;
    ce_context *devices[CE_MAX_DEVICES];
    ce_speed *speeds[CE_MAX_DEVICES];
    survey(engine, kind, mask, &field);
    const double now = ce_now();
    double quickest = INFINITY;
    for (unsigned i = 0; i < field.count; i++, mask &= mask - 1) {
        ce_runner *runner = &field.runners[i];
        devices[i] = &engine->devices[ce_first_device(mask)];
        speeds[i] = &kind->on_device[ce_first_device(mask)];
        runner->backlog = fmax(runner->backlog, devices[i]->promised_until - now);
        runner->idle |= field.count == 1;
        quickest = fmin(quickest, ce_schedule_seconds(&field, i, work, work->cost));
    }
    ce_placement placement = forecast(&field, work, speeds);

    /* A job is submitted some time after it is placed. Until then a slower device would seem free
     * to all who ask, and get far more than it can take. */
    const unsigned runner = placement.device;
    if (!placement.trial && ce_schedule_seconds(&field, runner, work, work->cost) > quickest)
        devices[runner]->promised_until = now + placement.seconds;
    placement.device = devices[runner]->info.index;
    return placement;
}

ce_status ce_place(ce_engine *engine, const ce_job_params *given, ce_placement *out,
                   ce_error *error)
{
    const ce_job_params params = ce_job_defaults(given);
    const ce_work work = work_of(&params);
    ce_lock(engine);
    ce_status status = ce_job_check(engine, &params, error);
    ce_kind *kind = status ? NULL : ce_kind_find(engine, params.kind);
    if (!kind)
        status = status ? status : CE_OUT_OF_MEMORY(error);
    else if (params.record)
        *out = place_on_devices(engine, kind, ce_job_devices(engine, &params, 0) & engine->enabled,
                                &work);
    else
        *out = place_on_workers(engine, kind, &work);
    ce_unlock(engine);
    return status;
}
