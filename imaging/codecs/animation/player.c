#include "imaging/codecs/animation/player.h"

#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/rows.h"

/* Many writers declare a transparent colour and never use it. A probe decodes this many pixels to
 * find that out, and then takes their word. */
enum { MOST_PIXELS_INSPECTED = 4 << 20 };

static const img_frame_reader *reader_of(const img_probe *probe)
{
#if IMG_WITH_WEBP
    if (probe->format == IMG_WEBP)
        return &img_webp_frames;
#endif
    (void)probe;
    return &img_gif_frames;
}

static bool contains(img_rect outer, img_rect inner)
{
    return outer.x <= inner.x && outer.x + outer.width >= inner.x + inner.width &&
           outer.y <= inner.y && outer.y + outer.height >= inner.y + inner.height;
}

/* `hole` is the part of the canvas that is clear before the frame is drawn. */
static bool leaves_opaque(const img_probe *probe, const img_frame *frame, img_rect hole,
                          uint64_t *inspected)
{
    if (frame->translucent && !frame->blends)
        return false;
    if (!img_rect_area(hole))
        return true;
    if (!contains(frame->place, hole))
        return false;
    if (!frame->translucent)
        return true;
    const img_frame_reader *reader = reader_of(probe);
    *inspected += img_rect_area(frame->place);
    return reader->is_opaque_in && *inspected <= MOST_PIXELS_INSPECTED &&
           reader->is_opaque_in(frame, hole);
}

void img_frames_survey(img_probe *probe)
{
    img_rect hole = { 0, 0, probe->size.width, probe->size.height };
    uint64_t inspected = 0;
    bool restores = false;
    img_frame frame;
    probe->frames = 0;
    probe->alpha = false;
    for (img_span rest = probe->frame_data; reader_of(probe)->next(&rest, &frame);) {
        probe->frames++;
        probe->largest_frame = IMG_MAX(probe->largest_frame, img_rect_area(frame.place));
        probe->alpha = probe->alpha || !leaves_opaque(probe, &frame, hole, &inspected);
        restores |= frame.disposal == IMG_RESTORE;
        if (frame.disposal == IMG_CLEAR)
            hole = img_rect_clip(frame.place, probe->size);
        else if (frame.disposal == IMG_KEEP)
            hole = (img_rect){ 0 };
    }
    if (restores)
        probe->decoder_bytes +=
            img_layout_make(probe->model, probe->alpha, probe->size, (img_size){ 1, 1 }).bytes;
}

/* With no source, it clears. */
static void copy_rect(const img_layout *layout, uint8_t *to, const uint8_t *from, img_rect rect)
{
    for (const img_plane *plane = layout->planes; plane < layout->planes + layout->plane_count;
         plane++) {
        for (uint32_t y = rect.y; y < rect.y + rect.height; y++) {
            const size_t offset = plane->offset + y * plane->pitch + rect.x;
            if (from)
                memcpy(to + offset, from + offset, rect.width);
            else
                memset(to + offset, 0, rect.width);
        }
    }
}

img_player img_player_start(const img_probe *probe, const img_image *canvas)
{
    if (canvas->layout.alpha)
        memset(canvas->data, 0, canvas->layout.bytes);
    else if (probe->tolerant)
        img_image_blank(canvas);
    return (img_player){ probe, *canvas, .rest = probe->frame_data };
}

img_status img_player_advance(img_player *player, img_error *error)
{
    const img_probe *probe = player->probe;
    const img_image *canvas = &player->canvas;
    img_frame *frame = &player->frame;
    if (frame->disposal != IMG_KEEP)
        copy_rect(&canvas->layout, canvas->data,
                  frame->disposal == IMG_RESTORE ? player->saved : NULL,
                  img_rect_clip(frame->place, probe->size));
    if (!reader_of(probe)->next(&player->rest, frame))
        return img_fail(error, IMG_INTERNAL, "the animation has no frame %u", player->played);

    if (frame->disposal == IMG_RESTORE) {
        player->saved = player->saved ? player->saved : malloc(canvas->layout.bytes);
        if (!player->saved)
            return img_fail_no_memory(error);
        copy_rect(&canvas->layout, player->saved, canvas->data,
                  img_rect_clip(frame->place, probe->size));
    }
    img_error cause;
    const img_status status = reader_of(probe)->draw(probe, frame, canvas, &cause);
    const bool forgiven = status == IMG_DAMAGED && probe->tolerant && player->played;
    player->played++;
    if (!status || forgiven)
        return IMG_OK;
    if (status == IMG_DAMAGED && player->played > 1)
        return img_fail(error, status, "%s, in frame %u; tolerant keeps what is there", cause.text,
                        player->played - 1);
    *error = cause;
    return status;
}

void img_player_clear(img_player *player)
{
    free(player->saved);
    player->saved = NULL;
}

img_status img_frames_decode(const img_probe *probe, const img_image *out, img_error *error)
{
    img_player player = img_player_start(probe, out);
    img_status status = IMG_OK;
    while (!status && player.played <= probe->chosen_frame)
        status = img_player_advance(&player, error);
    img_player_clear(&player);
    return status;
}
