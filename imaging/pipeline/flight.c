/* The chain of jobs that takes one request from its file to its callback. Read it from the end. */
#include <stdlib.h>

#include "imaging/jpeg/device/encode.h"
#include "imaging/pipeline/animation.h"

/* The most that a request holds, outside the budget, for its metadata while it waits in line. */
enum { MOST_UNCOUNTED_BYTES = 64 << 10 };

static void start_attempt(img_flight *);
static void plan_again(void *flight);

static ce_engine *engine_of(const img_flight *flight)
{
    return flight->pipeline->params.engine;
}

void img_flight_end_stage(img_flight *flight, img_stage stage)
{
    const double now = ce_now();
    flight->result->seconds[stage] += now - flight->stage_start;
    flight->stage_start = now;
}

void img_flight_continue(const img_flight *flight, const ce_job_params *job)
{
    ce_job_params own = *job;
    own.cancellation = flight->request.cancellation;
    own.ran_on = &flight->result->devices;
    ce_error error;
    if (ce_submit(NULL, engine_of(flight), &own, &error))
        job->done(job->user, &error);
}

bool img_job_failed(img_error *error, const ce_error *cause)
{
    if (cause->status && !error->status)
        img_fail_engine(error, cause);
    return error->status != IMG_OK;
}

/* Finishing */

/* Returns the share of the memory that is kept. */
static img_share end_attempt(img_flight *flight, size_t kept)
{
    img_pipeline *pipeline = flight->pipeline;
    ce_buffer_destroy(&flight->attempt.input);
    ce_buffer_destroy(&flight->attempt.output);
    pipeline->pooled -= flight->attempt.pooled;
    const bool stuck = !pipeline->params.results_drain && !(flight->leg && flight->leg->keeps);
    return img_budget_keep(pipeline->budget, &flight->claim, kept, stuck);
}

static void try_again(img_flight *flight)
{
    end_attempt(flight, 0);
    start_attempt(flight);
}

static void forget_plan(img_flight *flight)
{
    img_icc_release(flight->pipeline->profiles, &flight->icc);
    img_plan_destroy(&flight->plan);
    img_probe_clear(&flight->probe);
}

void img_flight_finish(img_flight *flight)
{
    img_result *result = flight->result;
    for (; result->error.status && result->count; result->count--)
        free(result->outputs[result->count - 1].file.data);

    size_t file_bytes = 0;
    for (size_t i = 0; i < result->count; i++)
        file_bytes += result->outputs[i].file.size;
    result->share = end_attempt(flight, file_bytes);
    forget_plan(flight);
    img_pipeline_retire(flight->pipeline, flight);

    const img_request request = flight->request;
    free(flight);
    request.done(request.user, result);
}

/* Rendering and encoding */

/* The flight may be gone as soon as the last has started. */
static void start_slots(img_flight *flight, void (*start)(img_slot *))
{
    const size_t count = flight->plan->count;
    flight->rendering = flight->unfinished = count;
    for (size_t i = 0; i < count; i++)
        start(&flight->slots[i]);
}

static bool device_vouches(const img_attempt *attempt)
{
    return attempt->route != IMG_ROUTE_DEVICE ||
           *(const uint32_t *)ce_buffer_data(attempt->output, CE_IN) == 0;
}

static bool scans_fitted(img_flight *flight)
{
    bool fitted = true;
    for (img_slot *slot = flight->slots; slot < flight->slots + flight->plan->count; slot++) {
        slot->coded_bytes = slot->coded ? img_jpeg_coded_bytes(img_slot_data(slot)) : 0;
        fitted &= slot->coded_bytes <= slot->bytes;
    }
    return fitted;
}

static void whole_rendered(void *user, const ce_error *cause)
{
    img_flight *flight = ((img_slot *)user)->flight;
    img_flight_end_stage(flight, IMG_STAGE_KERNELS);
    if (cause->status == CE_CANCELLED) {
        img_fail_cancelled(&flight->result->error);
        img_flight_finish(flight);
        return;
    }
    flight->device_declined = cause->status || !device_vouches(&flight->attempt);
    if (flight->device_declined || !scans_fitted(flight))
        try_again(flight);
    else
        start_slots(flight, img_slot_encode);
}

static void render_whole(img_flight *flight)
{
    ce_job_params job = img_attempt_whole_job(flight, flight->attempt.route);
    job.done = whole_rendered;
    job.user = flight->slots;
    img_flight_continue(flight, &job);
}

static void frames_played(img_flight *flight, bool again)
{
    if (flight->result->error.status)
        img_flight_finish(flight);
    else if (again)
        try_again(flight);
    else
        start_slots(flight, img_slot_encode);
}

/* Decoding */

static img_status allocate(img_flight *flight, ce_buffer **out, size_t size, ce_mask near)
{
    ce_error cause;
    if (ce_buffer_create(out, engine_of(flight), &(ce_buffer_params){ size, .near = near }, &cause))
        return img_fail_engine(&flight->result->error, &cause);
    return IMG_OK;
}

static bool decode_jpeg_on_host(img_flight *flight, const img_image *image)
{
    const img_jpeg_header *header = &flight->probe.jpeg;
    ce_buffer *workspace = NULL;
    const bool decoded = !allocate(flight, &workspace, img_jpeg_host_bytes(header), 0) &&
                         img_jpeg_decode_host(header, flight->plan->scale,
                                              ce_buffer_data(workspace, CE_INOUT), image);
    ce_buffer_destroy(&workspace);
    return decoded;
}

/* False with no error means that the file is too irregular for this route. */
static bool fill_input(img_flight *flight, uint8_t *input)
{
    const img_probe *probe = &flight->probe;
    const img_plan *plan = flight->plan;
    const img_image image = { plan->source, input + plan->table_bytes };
    img_error *error = &flight->result->error;
    if (!img_plan_write_tables(plan, input))
        return !img_fail_no_memory(error);

    switch (flight->attempt.route) {
    case IMG_ROUTE_DEVICE:
        return img_jpeg_pack(&flight->attempt.packed, &probe->jpeg, plan->scale, image.data);
    case IMG_ROUTE_HOST: return decode_jpeg_on_host(flight, &image);
    case IMG_ROUTE_LIBRARY:
        return !(probe->tolerant ? img_jpeg_salvage : img_jpeg_decode_library)(
            &probe->jpeg, probe->file, plan->scale, &image, error);
    case IMG_ROUTE_AUTO: break;
    }
    return plan->animated || !img_decode(probe, &image, error);
}

static ce_status decode(void *user)
{
    img_flight *flight = user;
    img_attempt *attempt = &flight->attempt;
    const ce_mask near = CE_ON(attempt->device);
    img_flight_end_stage(flight, IMG_STAGE_QUEUE);
    attempt->pooled = attempt->input_bytes + attempt->output_bytes;
    flight->pipeline->pooled += attempt->pooled;
    img_pipeline_charge_engine(flight->pipeline);
    const bool filled = !allocate(flight, &attempt->input, attempt->input_bytes, near) &&
                        !allocate(flight, &attempt->output, attempt->output_bytes, near) &&
                        fill_input(flight, ce_buffer_data(attempt->input, CE_OUT));
    if (attempt->route != IMG_ROUTE_HOST) /* whose workspace is the engine's */
        img_pipeline_shed(flight->pipeline, attempt->decoder_bytes);
    img_flight_end_stage(flight, IMG_STAGE_DECODE);
    if (!filled ||
        img_pipeline_await_kernels(flight->pipeline, flight->plan, &flight->result->error))
        return CE_HOST;
    return CE_OK;
}

static void decoded(void *user, const ce_error *cause)
{
    img_flight *flight = user;
    img_error *error = &flight->result->error;
    img_slot_end_turn(flight->slots);
    if (cause->status == CE_HOST && !error->status) {
        /* What cannot be packed cannot be decoded by us either. */
        flight->device_declined |= flight->attempt.route == IMG_ROUTE_DEVICE;
        flight->host_declined = true;
        try_again(flight);
    } else if (img_job_failed(error, cause)) {
        img_flight_finish(flight);
    } else if (flight->plan->animated) {
        img_animation_start(flight, frames_played);
    } else if (flight->attempt.whole) {
        render_whole(flight);
    } else {
        start_slots(flight, img_slot_render);
    }
}

/* Admission: the one place where a request reserves memory, which end_attempt gives back. */

static void submit_decoding(void *user)
{
    img_flight *flight = user;
    ce_job_params job = img_attempt_decode_job(flight, flight->attempt.route);
    job.host = decode;
    job.done = decoded;
    job.user = flight;
    img_flight_continue(flight, &job);
}

static void admitted(void *user)
{
    img_flight *flight = user;
    img_slot_take_turn(flight->slots, img_attempt_decodes_slowly(flight), submit_decoding, flight);
}

static void join_line(img_flight *flight, img_leg leg, size_t bytes)
{
    img_budget *budget = flight->pipeline->budget;
    /* A small file can unpack to a large profile, which is then read again once there is room. */
    const bool forgets = !flight->has_queued &&
                         img_attempt_probe_bytes(flight) > MOST_UNCOUNTED_BYTES &&
                         img_budget_is_short(budget, bytes);
    if (forgets)
        forget_plan(flight);
    flight->has_queued = true;
    /* One that keeps memory waits its turn, since its next leg will go ahead of everyone. */
    flight->claim = (img_claim){ .bytes = bytes,
                                 .granted = forgets ? plan_again : admitted,
                                 .user = flight,
                                 .urgent = leg.resumed,
                                 .may_pass = !leg.resumed && !leg.keeps,
                                 .held = leg.held_bytes,
                                 .cancellation = flight->request.cancellation };
    img_budget_claim(budget, &flight->claim);
}

static void start_attempt(img_flight *flight)
{
    const size_t limit = flight->pipeline->budget->limit;
    img_error *error = &flight->result->error;
    if (!img_attempt_choose(flight, error) && flight->attempt.host_bytes > limit)
        img_fail(error, IMG_OVER_BUDGET,
                 "this request needs %zu MiB, more than the memory setting allows (%zu MiB)",
                 img_div_up(flight->attempt.host_bytes, 1 << 20), limit >> 20);
    if (error->status) {
        img_flight_finish(flight);
        return;
    }
    const img_leg leg = flight->leg ? *flight->leg : (img_leg){ 0 };
    const size_t bytes = flight->attempt.host_bytes - leg.held_bytes;
    if (flight->claim.bytes >= bytes) { /* granted before it was planned again */
        admitted(flight);
        return;
    }
    img_budget_keep(flight->pipeline->budget, &flight->claim, 0, false);
    join_line(flight, leg, bytes);
}

/* Planning */

static img_status read_profile(img_flight *flight)
{
    const img_pipeline_params *params = &flight->pipeline->params;
    const img_span profile = { flight->probe.icc.data, flight->probe.icc.size };
    if (!profile.size)
        return IMG_OK;
    flight->icc = img_icc_acquire(flight->pipeline->profiles, profile, flight->probe.model);
    if (!flight->icc)
        return img_fail_no_memory(&flight->result->error);
    if (!flight->icc->usable && params->log)
        params->log(params->log_user, CE_LOG_WARNING,
                    "ignoring a colour profile that is broken, or is for another colour model");
    return IMG_OK;
}

static ce_status make_plan(void *user)
{
    img_flight *flight = user;
    img_error *error = &flight->result->error;
    img_flight_end_stage(flight, IMG_STAGE_QUEUE);
    if (img_probe_read(&flight->probe, flight->request.file, error) ||
        img_probe_choose(&flight->probe, flight->request.recipe, error) || read_profile(flight) ||
        img_plan_create(&flight->plan, &flight->probe, flight->icc, flight->request.recipe,
                        flight->pipeline->params.max_pixels, error) ||
        img_animation_check(flight, error))
        return CE_HOST;
    flight->probe.jpeg.cancellation = flight->request.cancellation;
    for (size_t i = 0; i < flight->plan->count; i++)
        flight->slots[i] = (img_slot){ flight, .plan = &flight->plan->outputs[i] };
    img_flight_end_stage(flight, IMG_STAGE_DECODE);
    return CE_OK;
}

static void planned(void *user, const ce_error *cause)
{
    img_flight *flight = user;
    if (img_job_failed(&flight->result->error, cause))
        img_flight_finish(flight);
    else
        start_attempt(flight);
}

static ce_job_params planning_job(img_flight *flight)
{
    return (ce_job_params){
        "plan",          .cost = 1,      .host = make_plan,
        .done = planned, .user = flight, .cancellation = flight->request.cancellation
    };
}

static void plan_again(void *flight)
{
    const ce_job_params job = planning_job(flight);
    img_flight_continue(flight, &job);
}

img_status img_flight_start(img_pipeline *pipeline, const img_request *request, ce_mask warming,
                            const img_leg *leg, img_error *error)
{
    const size_t count = request->recipe->count;
    img_flight *flight = calloc(1, sizeof *flight + count * sizeof *flight->slots);
    img_result *result = calloc(1, sizeof *result + count * sizeof *result->outputs);
    ce_error cause = { CE_NO_MEMORY, .text = "the machine is out of memory" };
    if (flight && result) {
        result->count = count;
        flight->pipeline = pipeline;
        flight->request = *request;
        flight->warming = warming;
        flight->leg = leg;
        flight->result = result;
        flight->stage_start = ce_now();
        const ce_job_params job = planning_job(flight);
        if (!ce_submit(NULL, pipeline->params.engine, &job, &cause))
            return IMG_OK;
    }
    free(flight);
    free(result);
    return img_fail_engine(error, &cause);
}
