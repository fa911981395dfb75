#include "imaging/pipeline/animation.h"

#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/animation/player.h"
#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/metadata.h"

typedef struct animation animation;

/* One output. A still has only the cel of frame 0, which is only rendered. */
typedef struct {
    animation *animation;
    const img_slot *slot;
    img_encoding encoding;
    img_metadata metadata;
    img_sink file;
    img_cel *cels;
} reel;

struct animation {
    img_flight *flight;
    void (*done)(img_flight *, bool again);
    bool again;
    img_player player;
    uint64_t clock; /* when the next frame to be decoded starts */
    unsigned round;
    atomic_size_t running; /* jobs of this round */
    reel reels[];
};

static void start_round(animation *);

static img_cel *cel_of(const reel *output, size_t frame)
{
    return &output->cels[frame % img_cel_ring(&output->animation->flight->attempt)];
}

static size_t cel_offset(const reel *output, size_t frame)
{
    const size_t place = (size_t)(cel_of(output, frame) - output->cels);
    return output->slot->offset + place * img_cel_layout_of(output->slot->plan).bytes;
}

/* A palette waits for the next frame's survey, so from there on batches are a frame behind. */
static img_range frames_in(const animation *film, img_frame_stage stage)
{
    const int64_t batch = (int64_t)film->flight->attempt.batch, all = film->flight->probe.frames;
    const int64_t first = ((int64_t)film->round - stage) * batch - (stage >= IMG_FRAME_CUT);
    return (img_range){ IMG_MIN(IMG_MAX(first, 0), all), IMG_MIN(IMG_MAX(first + batch, 0), all) };
}

/* Rounds */

static void destroy(animation *film)
{
    const img_flight *flight = film->flight;
    for (reel *output = film->reels; output < film->reels + flight->plan->count; output++) {
        for (size_t i = 0; output->cels && i < img_cel_ring(&flight->attempt); i++)
            free(output->cels[i].piece.data);
        free(output->cels);
        free(output->file.data);
        img_metadata_clear(&output->metadata);
    }
    img_player_clear(&film->player);
    free(film->player.canvas.data);
    free(film);
}

static void hand_over_files(animation *film)
{
    img_result *result = film->flight->result;
    for (size_t i = 0; i < result->count; i++) {
        result->outputs[i].file = img_sink_finish(&film->reels[i].file);
#if IMG_WITH_WEBP
        if (result->outputs[i].file.size && film->reels[i].encoding.format == IMG_WEBP)
            img_webp_seal(result->outputs[i].file, &result->error);
#endif
    }
}

static void end_round(animation *film)
{
    img_flight *flight = film->flight;
    img_error *error = &flight->result->error;
    for (reel *output = film->reels; output < film->reels + flight->plan->count; output++) {
        for (size_t i = 0; output->cels && !error->status && i < img_cel_ring(&flight->attempt);
             i++)
            *error = output->cels[i].slot.error;
    }
    const bool stopped = error->status || film->again;
    if (!stopped && frames_in(film, IMG_FRAME_JOIN).end < flight->probe.frames) {
        film->round++;
        start_round(film);
        return;
    }
    if (!stopped)
        hand_over_files(film);
    void (*const done)(img_flight *, bool) = film->done;
    const bool again = film->again && !error->status;
    destroy(film);
    done(flight, again);
}

/* A round's time goes to the stage that kept the others waiting. */
static void leave_round(animation *film, img_stage stage)
{
    if (atomic_fetch_sub(&film->running, 1) > 1)
        return;
    img_flight_end_stage(film->flight, stage);
    end_round(film);
}

static void cel_finished(void *film, img_frame_stage stage)
{
    leave_round(film, stage == IMG_FRAME_ENCODE ? IMG_STAGE_ENCODE : IMG_STAGE_KERNELS);
}

static void start_stage(reel *output, img_frame_stage stage)
{
    animation *film = output->animation;
    img_range frames = frames_in(film, stage);
    if (!output->slot->plan->animated)
        frames.end = stage == IMG_FRAME_RENDER ? IMG_MIN(frames.end, 1) : 0;
    for (unsigned frame = frames.begin; frame < frames.end; frame++) {
        film->running++;
        img_cel_start(cel_of(output, frame), stage);
    }
}

static void begin_cel(reel *output, unsigned frame, size_t source)
{
    const animation *film = output->animation;
    img_flight *flight = film->flight;
    const img_output_plan *plan = output->slot->plan;
    const img_cel_layout parts = img_cel_layout_of(plan);
    const size_t offset = cel_offset(output, frame);
    *cel_of(output, frame) = (img_cel){
        .colors = { flight->attempt.palette_program, flight->attempt.output, &plan->layout,
                    .image = offset, .before = frame ? cel_offset(output, frame - 1) : 0,
                    .survey = offset + parts.survey, .indices = offset + parts.indices,
                    .fresh = frame == 0 },
        .slot = { flight, plan, offset,
                  .section = { plan->chain, flight->plan->table_bytes + source, offset } },
        .encoding = &output->encoding,
        .next = cel_of(output, frame + 1),
        .done = cel_finished,
        .user = output->animation,
        .cue = { plan->size, flight->probe.plays, frame == 0, frame + 1 == flight->probe.frames,
                 film->clock, film->player.frame.delay },
    };
}

static img_status decode_frames(animation *film, img_error *error)
{
    const img_flight *flight = film->flight;
    const img_plan *plan = flight->plan;
    uint8_t *ring = (uint8_t *)ce_buffer_data(flight->attempt.input, CE_OUT) + plan->table_bytes;
    const img_range frames = frames_in(film, IMG_FRAME_DECODE);
    for (unsigned frame = frames.begin; frame < frames.end; frame++) {
        if (img_player_advance(&film->player, error))
            return error->status;
        const size_t source = frame % img_source_ring(&flight->attempt) * img_source_stride(plan);
        memcpy(ring + source, film->player.canvas.data, plan->source.bytes);
        for (size_t i = 0; i < plan->count; i++) {
            if (plan->outputs[i].animated || frame == 0)
                begin_cel(&film->reels[i], frame, source);
        }
        film->clock += film->player.frame.delay;
    }
    return IMG_OK;
}

/* To meet max-bytes, each attempt halves the quality or the colours. */
static img_status lower_quality(reel *output, img_error *error)
{
    img_flight *flight = output->animation->flight;
    img_encoding *encoding = &flight->plan->outputs[output->slot - flight->slots].encoding;
    unsigned *setting = img_encoding_size_setting(encoding);
    const unsigned least = img_encoding_least_setting(encoding);
    const bool exhausted = !setting || *setting == least;
    if (exhausted && encoding->min_quality)
        return IMG_OK;
    if (exhausted)
        return img_fail_option(
            error, "max-bytes",
            "max-bytes is %zu, but this animation takes more:%s resize it, pick a "
            "frame or raise max-bytes",
            encoding->max_bytes, setting ? "" : " leave out lossless,");
    *setting = IMG_MAX(*setting / 2, least);
    output->animation->again = true;
    return IMG_OK;
}

static img_status outgrow_reservation(animation *film, size_t bytes, img_error *error)
{
    img_flight *flight = film->flight;
    const size_t limit = flight->pipeline->budget->limit;
    if (flight->attempt.host_bytes == limit && flight->attempt.batch == 1)
        return img_fail(error, IMG_OVER_BUDGET,
                        "the animation's files outgrow what the memory setting allows (%zu MiB)",
                        limit >> 20);
    const size_t joined = IMG_MAX(frames_in(film, IMG_FRAME_JOIN).end, 1);
    flight->projected_file_bytes = 2 * (bytes / joined + 1) * flight->probe.frames;
    film->again = true;
    return IMG_OK;
}

static img_status join_pieces(animation *film, img_error *error)
{
    const img_range frames = frames_in(film, IMG_FRAME_JOIN);
    size_t bytes = 0;
    for (reel *output = film->reels; output < film->reels + film->flight->plan->count; output++) {
        if (!output->slot->plan->animated)
            continue;
        for (unsigned frame = frames.begin; frame < frames.end; frame++) {
            img_sink *piece = &cel_of(output, frame)->piece;
            if (!img_sink_write(&output->file, piece->data, piece->size))
                return img_fail_no_memory(error);
            free(piece->data);
            *piece = (img_sink){ 0 };
        }
        const size_t most = output->encoding.max_bytes;
        if (most && output->file.size > most && lower_quality(output, error))
            return error->status;
        bytes += output->file.size;
    }
    return bytes > film->flight->attempt.file_bytes ? outgrow_reservation(film, bytes, error)
                                                    : IMG_OK;
}

/* The stages that go frame by frame are this job's own. It starts the others in between. */
static ce_status lead_round(void *user)
{
    animation *film = user;
    img_error *error = &film->flight->result->error;
    if (join_pieces(film, error) || film->again)
        return error->status ? CE_HOST : CE_OK;
    for (img_frame_stage stage = IMG_FRAME_RENDER; stage < IMG_FRAME_JOIN; stage++) {
        for (size_t i = 0; i < film->flight->plan->count; i++)
            start_stage(&film->reels[i], stage);
    }
    return decode_frames(film, error) ? CE_HOST : CE_OK;
}

static void round_led(void *user, const ce_error *cause)
{
    animation *film = user;
    img_job_failed(&film->flight->result->error, cause);
    leave_round(film, IMG_STAGE_DECODE);
}

static void start_round(animation *film)
{
    const img_flight *flight = film->flight;
    const ce_job_params job = {
        .kind = "decode frames",
        .cost = (double)(flight->plan->source.bytes * flight->attempt.batch),
        .host = lead_round,
        .done = round_led,
        .user = film,
    };
    film->running = 1;
    img_flight_continue(flight, &job);
}

/* Starting */

static img_status prepare_reel(animation *film, size_t index, img_error *error)
{
    img_flight *flight = film->flight;
    const img_output_plan *plan = &flight->plan->outputs[index];
    reel *output = &film->reels[index];
    *output = (reel){ film, &flight->slots[index], plan->encoding,
                      .cels = calloc(img_cel_ring(&flight->attempt), sizeof(img_cel)) };
    if (!output->cels)
        return img_fail_no_memory(error);
    if (!plan->animated)
        return IMG_OK;
    output->encoding.cancellation = flight->request.cancellation;
    if (plan->encoding.format == IMG_GIF)
        return img_pipeline_get_palette_program(flight->pipeline, &flight->attempt.palette_program,
                                                error);
    const img_spec *spec = &flight->request.recipe->outputs[index];
    const img_status status =
        img_metadata_select(&output->metadata, &flight->probe, spec, plan->size, error);
    output->encoding.exif = img_span_of(output->metadata.exif);
    output->encoding.xmp = img_span_of(output->metadata.xmp);
    return status;
}

static img_status prepare(animation *film, img_error *error)
{
    const img_flight *flight = film->flight;
    const img_image canvas = { flight->plan->source, malloc(flight->plan->source.bytes) };
    if (!canvas.data)
        return img_fail_no_memory(error);
    film->player = img_player_start(&flight->probe, &canvas);
    img_status status = IMG_OK;
    for (size_t i = 0; !status && i < flight->plan->count; i++)
        status = prepare_reel(film, i, error);
    return status;
}

void img_animation_start(img_flight *flight, void (*done)(img_flight *, bool again))
{
    img_error *error = &flight->result->error;
    animation *film = calloc(1, sizeof *film + flight->plan->count * sizeof *film->reels);
    if (!film) {
        img_fail_no_memory(error);
        done(flight, false);
        return;
    }
    film->flight = flight;
    film->done = done;
    if (prepare(film, error))
        end_round(film);
    else
        start_round(film);
}
