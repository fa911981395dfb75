/* GIF in. */
#include "imaging/codecs/animation/player.h"
#include "imaging/codecs/formats.h"
#include "imaging/codecs/gif/blocks.h"
#include "imaging/codecs/gif/lzw.h"

enum { SCREEN_BYTES = 13, SCREEN_FLAGS = 10, DESCRIPTOR_BYTES = 9, DESCRIPTOR_FLAGS = 8 };

/* What a walk finds beside the frames. */
typedef struct {
    img_span profile; /* from its first sub-block to the end of the file */
    unsigned plays;
    bool cut_short;
} notes;

static img_status fail_damaged(img_error *error, const char *cause)
{
    return img_fail(error, IMG_DAMAGED, "the GIF is damaged: %s", cause);
}

static bool skip_sub_blocks(img_span *rest)
{
    img_span block;
    do
        block = img_gif_next_sub_block(rest);
    while (block.size);
    return block.data;
}

static size_t map_bytes(unsigned flags)
{
    return flags & IMG_GIF_HAS_MAP ? (size_t)6 << (flags & 7) : 0;
}

static void read_control(const uint8_t *control, img_frame *frame)
{
    /* Some old writers say 4 for 3, and browsers go along. */
    static const img_disposal disposals[8] = { [2] = IMG_CLEAR, IMG_RESTORE, IMG_RESTORE };
    frame->disposal = disposals[control[0] >> 2 & 7];
    frame->delay = 10 * img_le16(control + 1);
    frame->translucent = control[0] & 1;
    frame->transparent_index = control[3];
}

static void read_application(img_span name, img_span blocks, notes *found)
{
    if (IMG_HAS(name, 0, "ICCRGBG1012"))
        found->profile = blocks;
    if (!IMG_HAS(name, 0, "NETSCAPE2.0") && !IMG_HAS(name, 0, "ANIMEXTS1.0"))
        return;
    for (img_span block; (block = img_gif_next_sub_block(&blocks)).size;) {
        if (block.size >= 3 && block.data[0] == 1) {
            const unsigned repeats = img_le16(block.data + 1);
            found->plays = repeats ? repeats + 1 : 0;
        }
    }
}

static bool walk_extension(img_span *rest, img_frame *frame, notes *found)
{
    const uint8_t *label = img_take(rest, 1);
    if (!label)
        return false;
    const img_span first = img_gif_next_sub_block(rest);
    if (*label == IMG_GIF_CONTROL && first.size >= 4)
        read_control(first.data, frame);
    if (*label == IMG_GIF_APPLICATION)
        read_application(first, *rest, found);
    return first.size ? skip_sub_blocks(rest) : first.data != NULL;
}

/* A frame's data runs from its descriptor to the end of the file. */
static bool walk_image(img_span *rest, img_frame *frame, notes *found)
{
    frame->data = *rest;
    const uint8_t *at = img_take(rest, DESCRIPTOR_BYTES);
    const uint8_t *index_bits =
        at && img_take(rest, map_bytes(at[DESCRIPTOR_FLAGS])) ? img_take(rest, 1) : NULL;
    if (!index_bits) {
        found->cut_short = true;
        return false;
    }
    frame->place = (img_rect){ img_le16(at), img_le16(at + 2), img_le16(at + 4), img_le16(at + 6) };
    frame->translucent &= frame->transparent_index < 1 << IMG_MIN(*index_bits, 8);
    found->cut_short |= !skip_sub_blocks(rest);
    return true;
}

/* A file may lack its trailer, or have something else in its place. */
static bool walk_to_frame(img_span *rest, img_frame *frame, notes *found)
{
    *frame = (img_frame){ .blends = true };
    for (const uint8_t *kind; (kind = img_take(rest, 1));) {
        switch (*kind) {
        case IMG_GIF_IMAGE: return walk_image(rest, frame, found);
        case IMG_GIF_EXTENSION: found->cut_short |= !walk_extension(rest, frame, found); break;
        case 0: break; /* some writers end a block twice */
        case IMG_GIF_TRAILER: return false;
        default:
            found->cut_short |= memchr(rest->data, IMG_GIF_IMAGE, rest->size) != NULL;
            return false;
        }
    }
    return false;
}

static bool next_frame(img_span *rest, img_frame *out)
{
    return walk_to_frame(rest, out, &(notes){ 0 });
}

static bool is_interlaced(const img_frame *frame)
{
    return frame->data.data[DESCRIPTOR_FLAGS] & IMG_GIF_INTERLACED;
}

static img_status read_profile(img_span blocks, img_bytes *out, img_error *error)
{
    img_span after = blocks;
    if (!skip_sub_blocks(&after) || blocks.size - after.size == 1)
        return IMG_OK;
    out->data = malloc(blocks.size - after.size);
    if (!out->data)
        return img_fail_no_memory(error);
    for (img_span block; (block = img_gif_next_sub_block(&blocks)).size; out->size += block.size)
        memcpy(out->data + out->size, block.data, block.size);
    return IMG_OK;
}

img_status img_gif_probe(img_probe *probe, img_error *error)
{
    img_span rest = probe->file;
    const uint8_t *screen = img_take(&rest, SCREEN_BYTES);
    if (!screen || !img_take(&rest, map_bytes(screen[SCREEN_FLAGS])))
        return fail_damaged(error, "the file is cut short");
    probe->frame_data = rest;

    notes found = { .plays = 1 };
    img_frame first;
    if (!walk_to_frame(&rest, &first, &found))
        return fail_damaged(error, "it ends before its first frame");
    if (!img_rect_area(first.place))
        return fail_damaged(error, "its first frame has no pixels");
    for (img_frame later; walk_to_frame(&rest, &later, &found);)
        continue;

    /* A canvas that does not hold the first frame is a writer's mistake, which browsers mend. */
    probe->size = (img_size){ IMG_MAX(img_le16(screen + 6), first.place.x + first.place.width),
                              IMG_MAX(img_le16(screen + 8), first.place.y + first.place.height) };
    probe->plays = found.plays;
    probe->cut_short = found.cut_short;
    probe->progressive = is_interlaced(&first);
    probe->decoder_bytes = IMG_LZW_BYTES;
    img_frames_survey(probe);
    return read_profile(found.profile, &probe->icc, error);
}

/* Gives a frame's indices row by row, in the order in which they are stored. */
typedef struct {
    const img_frame *frame;
    img_lzw *lzw; /* NULL when out of memory */
    img_lzw_status status;
    uint32_t rows_read, y;
    const uint8_t *row;
} unpacker;

static img_span own_map(const img_frame *frame)
{
    const uint8_t *descriptor = frame->data.data;
    return (img_span){ descriptor + DESCRIPTOR_BYTES, map_bytes(descriptor[DESCRIPTOR_FLAGS]) };
}

static unpacker open_frame(const img_frame *frame)
{
    const img_span packed = img_after(frame->data, DESCRIPTOR_BYTES + own_map(frame).size);
    return (unpacker){ frame, .lzw = img_lzw_create(packed, (uint16_t)frame->place.width) };
}

static bool next_row(unpacker *from)
{
    const img_rect place = from->frame->place;
    const uint32_t i = from->rows_read;
    if (i == place.height)
        return false;
    from->status = img_lzw_next_row(from->lzw, &from->row);
    from->y = place.y + (is_interlaced(from->frame) ? img_gif_interlaced_row(i, place.height) : i);
    from->rows_read += !from->status;
    return !from->status;
}

static bool is_opaque_in(const img_frame *frame, img_rect part)
{
    unpacker from = open_frame(frame);
    bool opaque = from.lzw;
    while (opaque && next_row(&from))
        opaque = from.y - part.y >= part.height || !memchr(from.row + (part.x - frame->place.x),
                                                           frame->transparent_index, part.width);
    free(from.lzw);
    return opaque && !from.status;
}

/* Red is lowest, and the transparent index is all zero. Indices past the map's end are black. With
 * no map at all they are greys, but for 1, which the standard wants white. */
static void fill_lookup(uint32_t lookup[256], const img_probe *probe, const img_frame *frame)
{
    const uint8_t *screen = probe->file.data;
    const img_span shared = { screen + SCREEN_BYTES, map_bytes(screen[SCREEN_FLAGS]) };
    const img_span map = own_map(frame).size ? own_map(frame) : shared;
    for (size_t i = 0; i < 256; i++) {
        const uint8_t gray = map.size ? 0 : i == 1 ? 255 : (uint8_t)i;
        const uint8_t *rgb = 3 * i < map.size ? map.data + 3 * i : (uint8_t[]){ gray, gray, gray };
        lookup[i] = 255u << 24 | rgb[2] << 16 | rgb[1] << 8 | rgb[0];
    }
    if (frame->translucent)
        lookup[frame->transparent_index] = 0;
}

/* Looking up a run first leaves loops that the compiler turns into vectors. */
static void draw_row(const img_image *canvas, img_rect row, const uint8_t *indices,
                     const uint32_t lookup[256])
{
    enum { RUN = 256 };
    for (uint32_t done = 0; done < row.width; done += RUN) {
        const size_t count = IMG_MIN(RUN, row.width - done);
        uint32_t colors[RUN];
        for (size_t x = 0; x < count; x++)
            colors[x] = lookup[indices[done + x]];
        for (unsigned plane = 0; plane < canvas->layout.plane_count; plane++) {
            uint8_t *samples = img_row(canvas, plane, row.y) + row.x + done;
            for (size_t x = 0; x < count; x++)
                samples[x] = (uint8_t)((samples[x] & ~colors[x] >> 24) | colors[x] >> 8 * plane);
        }
    }
}

static img_status draw(const img_probe *probe, const img_frame *frame, const img_image *canvas,
                       img_error *error)
{
    const img_rect shown = img_rect_clip(frame->place, probe->size);
    if (!img_rect_area(shown))
        return IMG_OK;
    unpacker from = open_frame(frame);
    if (!from.lzw)
        return img_fail_no_memory(error);
    uint32_t lookup[256];
    fill_lookup(lookup, probe, frame);
    while (next_row(&from)) {
        if (from.y < probe->size.height)
            draw_row(canvas, (img_rect){ shown.x, from.y, shown.width, 1 }, from.row, lookup);
    }
    free(from.lzw);
    if (!from.status || (probe->tolerant && from.rows_read))
        return IMG_OK;
    return fail_damaged(error, from.status == IMG_LZW_CUT_SHORT
                                   ? "its pixels are cut short"
                                   : "its compressed pixels are invalid");
}

const img_frame_reader img_gif_frames = { next_frame, draw, is_opaque_in };
