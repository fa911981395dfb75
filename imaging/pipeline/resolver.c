/* A recipe that the planner cannot take as it is goes through a resolver, a run of flights:
 *
 *     probe ──> decode each overlay ──> measure, a round at a time ──> the flight that it asked for
 *
 * Each writes what it found into a copy of the recipe. Between them only the overlays hold
 * memory. */
#include <stdlib.h>
#include <string.h>

#include "imaging/measure/question.h"
#include "imaging/pipeline/internal.h"

/* What belongs to one spec of the recipe. */
typedef struct {
    img_image overlay; /* owned, by the first spec that has this file */
    img_share share;   /* of the memory, for that */
    img_size picture;  /* as its open question sees it */
    size_t question;   /* which output of the round answers that */
} notes;

typedef struct {
    img_pipeline *pipeline;
    img_request request;
    img_leg leg;
    img_result *result; /* the error, and the times so far */
    double started;
    img_probe probe;

    img_spec *specs; /* the steps, the outputs, then room for a question from each output */
    size_t spec_count;
    img_recipe recipe, round;
    size_t first, end; /* the specs that the flight under way is for */
    notes notes[];
} resolver;

static void advance(resolver *);

static bool lacks_overlay(const img_spec *spec)
{
    return (spec->overlay.name[0] || spec->overlay.file.data) && !spec->overlay.planes;
}

static bool lacks_font(const img_spec *spec)
{
    return spec->caption.text[0] && !spec->caption.font;
}

static bool any_unresolved(const img_spec *specs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (lacks_overlay(&specs[i]) || lacks_font(&specs[i]) || img_spec_wants(&specs[i]))
            return true;
    }
    return false;
}

bool img_recipe_needs_resolver(const img_recipe *recipe)
{
    return recipe->count && (any_unresolved(recipe->steps, recipe->step_count) ||
                             any_unresolved(recipe->outputs, recipe->count));
}

/* Flights */

static void destroy(resolver *r)
{
    for (size_t i = 0; i < r->spec_count; i++) {
        free(r->notes[i].overlay.data);
        img_share_release(&r->notes[i].share);
    }
    img_result_destroy(&r->result);
    free(r->specs);
    free(r);
}

static void finish(resolver *r)
{
    img_pipeline *pipeline = r->pipeline;
    const img_request request = r->request;
    img_result *result = r->result;
    r->result = NULL;
    destroy(r);
    img_pipeline_close(pipeline, result);
    request.done(request.user, result);
}

static void fly(resolver *r, img_span file, const img_recipe *recipe,
                void (*done)(void *user, img_result *))
{
    img_error error;
    const img_request request = { file, recipe, done, r, r->request.cancellation };
    if (img_flight_start(r->pipeline, &request, 0, &r->leg, &error)) {
        r->result->error = error;
        finish(r);
    }
}

/* Takes over a flight's times and its error. */
static img_status land(resolver *r, const img_result *result)
{
    for (unsigned i = 0; i < IMG_STAGE_COUNT; i++)
        r->result->seconds[i] += result->seconds[i];
    r->result->devices |= result->devices;
    r->leg.resumed |= !result->share.passed;
    r->result->error = result->error;
    return result->error.status;
}

static void made(void *user, img_result *result)
{
    resolver *r = user;
    land(r, result);
    memcpy(result->seconds, r->result->seconds, sizeof result->seconds);
    result->devices = r->result->devices;
    img_result_destroy(&r->result);
    r->result = result;
    finish(r);
}

/* Overlays */

static void share_overlay(resolver *r, img_result *result)
{
    img_output *decoded = result->outputs;
    img_image *planes = &r->notes[r->first].overlay;
    *planes = (img_image){ decoded->layout, decoded->file.data };
    decoded->file.data = NULL;
    r->leg.held_bytes += result->share.bytes;
    r->notes[r->first].share = result->share;
    result->share = (img_share){ 0 };

    const img_span file = r->specs[r->first].overlay.file;
    for (size_t i = r->first; i < r->spec_count; i++) {
        img_overlay *overlay = &r->specs[i].overlay;
        if (overlay->file.data == file.data && overlay->file.size == file.size)
            overlay->planes = planes;
    }
}

static void overlay_decoded(void *user, img_result *result)
{
    resolver *r = user;
    if (land(r, result))
        img_fail(&r->result->error, result->error.status, "the overlay \"%.60s\": %s",
                 r->specs[r->first].overlay.name, result->error.text);
    else
        share_overlay(r, result);
    img_result_destroy(&result);
    advance(r);
}

/* Sets `first` to a spec that lacks its overlay, and makes the round that decodes it. */
static bool prepare_overlay(resolver *r)
{
    for (r->first = 0; r->first < r->spec_count; r->first++) {
        if (!lacks_overlay(&r->specs[r->first]))
            continue;
        img_spec *planes = r->round.outputs;
        *planes = IMG_SPEC_DEFAULTS;
        planes->frame = 0;
        planes->encoding.format = IMG_PLANES;
        r->round.count = 1;
        r->round.step_count = 0;
        return true;
    }
    return false;
}

static img_status check_overlays(const resolver *r, img_error *error)
{
    for (const img_spec *spec = r->specs; spec < r->specs + r->spec_count; spec++) {
        if (lacks_overlay(spec) && !spec->overlay.file.data)
            return img_fail(error, IMG_BAD_OPTION, "no file was given for the overlay \"%.60s\"",
                            spec->overlay.name);
    }
    return IMG_OK;
}

/* Measuring */

static void measured(void *user, img_result *result)
{
    resolver *r = user;
    img_status status = land(r, result);
    for (size_t i = r->first; !status && i < r->end; i++) {
        if (!img_spec_wants(&r->specs[i]))
            continue;
        const img_output *answer = &result->outputs[r->notes[i].question];
        const img_image summary = { answer->layout, answer->file.data };
        status = img_spec_answer(&r->specs[i], &summary, r->notes[i].picture, &r->result->error);
    }
    img_result_destroy(&result);
    advance(r);
}

/* Leaves a spec's question after the round's others, and notes the size that its option sees. */
static img_status draft_question(resolver *r, size_t index, img_error *error)
{
    const img_spec *spec = &r->specs[index];
    const img_spec *output = index < r->recipe.step_count ? r->recipe.outputs : spec;
    img_spec *question = &r->round.outputs[r->round.count];
    img_question_make(question, spec, output);

    img_spec unshrunk = *question;
    unshrunk.summary = IMG_NO_SUMMARY;
    if (question->summary == IMG_INTEREST)
        unshrunk.box = (img_size){ 0 };
    const img_recipe recipe = { &unshrunk, 1, r->round.steps, r->round.step_count };
    img_plan *plan;
    if (img_plan_create(&plan, &r->probe, NULL, &recipe, r->pipeline->params.max_pixels, error))
        return error->status;
    r->notes[index].picture = plan->outputs->size;
    img_plan_destroy(&plan);
    return IMG_OK;
}

/* Keeps the draft, unless the round has it already. */
static size_t add_question(img_recipe *round)
{
    const img_spec *draft = &round->outputs[round->count];
    size_t same = 0;
    /* Should padding differ, the same thing is merely measured twice. */
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    while (same < round->count && memcmp(&round->outputs[same], draft, sizeof *draft) != 0)
        same++;
    round->count += same == round->count;
    return same;
}

static img_status ask(resolver *r, size_t index, img_error *error)
{
    img_spec *spec = &r->specs[index];
    while (img_spec_wants(spec)) {
        if (draft_question(r, index, error))
            return error->status;
        if (!img_spec_skip(spec, r->notes[index].picture)) {
            r->notes[index].question = add_question(&r->round);
            break;
        }
    }
    return IMG_OK;
}

/* A round asks for the first step that has a question, or else for all the outputs. It is empty
 * when nothing is left to measure. */
static img_status prepare_round(resolver *r, img_error *error)
{
    const size_t steps = r->recipe.step_count;
    r->round.count = 0;
    for (r->end = 0; !r->round.count && r->end < r->spec_count;) {
        r->round.step_count = r->first = r->end;
        r->end = r->first < steps ? r->first + 1 : r->spec_count;
        for (size_t i = r->first; i < r->end; i++) {
            if (ask(r, i, error))
                return error->status;
        }
    }
    return IMG_OK;
}

/* The run */

static void advance(resolver *r)
{
    img_error *error = &r->result->error;
    r->leg.keeps = !error->status && prepare_overlay(r);
    if (r->leg.keeps)
        fly(r, r->specs[r->first].overlay.file, &r->round, overlay_decoded);
    else if (error->status || prepare_round(r, error))
        finish(r);
    else if (r->round.count)
        fly(r, r->request.file, &r->round, measured);
    else
        fly(r, r->request.file, &r->recipe, made);
}

static ce_status probe(void *user)
{
    resolver *r = user;
    img_result *result = r->result;
    const double begun = ce_now();
    if (!check_overlays(r, &result->error))
        img_probe_read(&r->probe, r->request.file, &result->error);
    img_probe_clear(&r->probe); /* only its geometry is wanted, and metadata can be large */
    result->seconds[IMG_STAGE_QUEUE] = begun - r->started;
    result->seconds[IMG_STAGE_DECODE] = ce_now() - begun;
    return CE_OK;
}

static void probed(void *user, const ce_error *cause)
{
    resolver *r = user;
    if (cause->status)
        img_fail_engine(&r->result->error, cause);
    advance(r);
}

static resolver *create(img_pipeline *pipeline, const img_request *request)
{
    const img_recipe *recipe = request->recipe;
    const size_t steps = recipe->step_count, count = steps + recipe->count;
    resolver *r = calloc(1, sizeof *r + count * sizeof *r->notes);
    if (!r)
        return NULL;
    r->result = calloc(1, sizeof *r->result);
    r->specs = calloc(count + recipe->count, sizeof *r->specs);
    if (!r->result || !r->specs) {
        destroy(r);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        r->specs[i] = i < steps ? recipe->steps[i] : recipe->outputs[i - steps];
        if (lacks_font(&r->specs[i]))
            r->specs[i].caption.font = pipeline->params.font;
    }
    r->spec_count = count;
    r->recipe = (img_recipe){ r->specs + steps, recipe->count, r->specs, steps };
    r->round = (img_recipe){ r->specs + count, .steps = r->specs };
    r->pipeline = pipeline;
    r->request = *request;
    r->started = ce_now();
    return r;
}

img_status img_resolver_start(img_pipeline *pipeline, const img_request *request, img_error *error)
{
    resolver *r = create(pipeline, request);
    if (!r)
        return img_fail_no_memory(error);
    const ce_job_params job = { "probe",        .cost = 1, .host = probe,
                                .done = probed, .user = r, .cancellation = request->cancellation };
    ce_error cause;
    if (!ce_submit(NULL, pipeline->params.engine, &job, &cause))
        return IMG_OK;
    destroy(r);
    return img_fail_engine(error, &cause);
}
