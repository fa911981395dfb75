/* GIF out. */
#include "imaging/codecs/formats.h"
#include "imaging/codecs/gif/blocks.h"
#include "imaging/codecs/gif/lzw.h"

#define LE16(value) (uint8_t)(value), (uint8_t)((value) >> 8)

enum { EIGHT_BIT_COLORS = 7 << 4, STAYS = 1 << 2, CLEARS = 2 << 2 };

static unsigned index_bits(const img_palette *palette)
{
    unsigned bits = 1;
    while (1U << bits < palette->count + palette->transparent)
        bits++;
    return bits;
}

static uint8_t map_flags(const img_palette *palette)
{
    return IMG_GIF_HAS_MAP | (index_bits(palette) - 1);
}

static bool put_map(img_sink *sink, const img_palette *palette)
{
    uint8_t colors[IMG_PALETTE_MAX][3] = { 0 };
    for (unsigned i = 0; i < palette->count; i++)
        memcpy(colors[i], palette->colors[i].rgb, 3);
    return img_sink_write(sink, colors, sizeof *colors << index_bits(palette));
}

static uint8_t transparent_index(const img_palette *palette)
{
    return palette->transparent ? palette->count : 0;
}

/* GIF counts the plays after the first, and 0 of them is for ever: to play once it says nothing. */
static bool put_loop(img_sink *sink, unsigned plays)
{
    const unsigned repeats = plays ? IMG_MIN(plays - 1, UINT16_MAX) : 0;
    const uint8_t head[] = { IMG_GIF_EXTENSION, IMG_GIF_APPLICATION, 11 };
    const uint8_t count[] = { 3, 1, LE16(repeats), 0 };
    return plays == 1 ||
           (img_sink_write(sink, head, sizeof head) && img_sink_write(sink, "NETSCAPE2.0", 11) &&
            img_sink_write(sink, count, sizeof count));
}

static bool put_screen(img_sink *sink, const img_cue *cue, const img_palette *palette)
{
    const uint8_t screen[] = { LE16(cue->canvas.width), LE16(cue->canvas.height),
                               map_flags(palette) | EIGHT_BIT_COLORS, transparent_index(palette),
                               0 };
    return img_sink_write(sink, "GIF89a", 6) && img_sink_write(sink, screen, sizeof screen) &&
           put_map(sink, palette) && put_loop(sink, cue->plays);
}

/* Rounding the moments, not the delays, keeps the whole in time. Browsers stretch 10 ms or less to
 * 100, so a longer delay must not round down to that. */
static int hundredths(const img_cue *cue)
{
    const uint64_t rounded = (cue->start + cue->delay + 5) / 10 - (cue->start + 5) / 10;
    return (int)IMG_MIN(IMG_MAX(rounded, cue->delay > 10 ? 2 : 0), UINT16_MAX);
}

static bool put_control(img_sink *sink, const img_cue *cue, const img_gif_frame *frame)
{
    const img_palette *palette = frame->palette;
    if (cue->first && cue->last && !palette->transparent)
        return true;
    const uint8_t flags = (frame->clears ? CLEARS : STAYS) | palette->transparent;
    const uint8_t control[] = { IMG_GIF_EXTENSION,
                                IMG_GIF_CONTROL,
                                4,
                                flags,
                                LE16(hundredths(cue)),
                                transparent_index(palette),
                                0 };
    return img_sink_write(sink, control, sizeof control);
}

/* The first frame's palette is the file's. */
static bool put_descriptor(img_sink *sink, const img_cue *cue, const img_gif_frame *frame)
{
    const img_rect place = frame->place;
    const uint8_t flags =
        (cue->first ? 0 : map_flags(frame->palette)) | (frame->interlaced ? IMG_GIF_INTERLACED : 0);
    const uint8_t descriptor[] = { IMG_GIF_IMAGE,     LE16(place.x),      LE16(place.y),
                                   LE16(place.width), LE16(place.height), flags };
    return img_sink_write(sink, descriptor, sizeof descriptor) &&
           (cue->first || put_map(sink, frame->palette));
}

bool img_gif_write_frame(img_sink *sink, const img_cue *cue, const img_gif_frame *frame)
{
    return (!cue->first || put_screen(sink, cue, frame->palette)) &&
           put_control(sink, cue, frame) && put_descriptor(sink, cue, frame) &&
           img_lzw_write(sink, frame, IMG_MAX(index_bits(frame->palette), 2)) &&
           (!cue->last || img_sink_write(sink, &(uint8_t){ IMG_GIF_TRAILER }, 1));
}

static size_t pixel_count(const img_layout *layout)
{
    return (size_t)layout->planes[0].width * layout->planes[0].height;
}

/* A code of 12 bits for each pixel, with the blocks' lengths, the palette and the headers. */
static size_t largest_file(const img_layout *layout)
{
    return pixel_count(layout) * 49 / 32 + 1024;
}

img_status img_gif_encode(const img_image *image, const img_encoding *encoding, img_span icc,
                          img_bytes *out, img_error *error)
{
    (void)icc;
    const img_size size = { image->layout.planes[0].width, image->layout.planes[0].height };
    img_palette palette;
    img_sink sink = { 0 };
    uint8_t *indices = malloc(pixel_count(&image->layout));
    const img_cue cue = { size, .plays = 1, .first = true, .last = true };
    const img_gif_frame frame = { { 0, 0, size.width, size.height },
                                  &palette,
                                  indices,
                                  size.width,
                                  .interlaced = encoding->progressive };
    const bool ok = indices && img_palette_choose(&palette, image, encoding->colors) &&
                    img_palette_map(&palette, image, indices) &&
                    img_sink_reserve(&sink, largest_file(&image->layout)) &&
                    img_gif_write_frame(&sink, &cue, &frame);
    if (ok)
        *out = img_sink_finish(&sink);
    free(sink.data);
    free(indices);
    return ok ? IMG_OK : img_fail_no_memory(error);
}

size_t img_gif_encoder_bytes(const img_layout *layout, const img_encoding *encoding)
{
    (void)encoding;
    return pixel_count(layout) + largest_file(layout) + IMG_PALETTE_WORK_BYTES;
}
