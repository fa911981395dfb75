/* Whatever the bytes, a GIF's frames stay on their canvas, and one that was probed as opaque is. */
#include <stdlib.h>

#include "imaging/codecs/animation/player.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

enum { MAX_PIXELS = 1 << 20 }; /* of all the frames */

/* The canvas always has alpha, to show what the probe missed. */
static void play(const img_probe *probe)
{
    const img_layout layout = img_layout_make(IMG_RGB, true, probe->size, (img_size){ 1, 1 });
    const img_image canvas = { layout, malloc(layout.bytes) };
    require(canvas.data);
    img_player player = img_player_start(probe, &canvas);
    img_error error = { 0 };
    while (player.played < probe->frames && !img_player_advance(&player, &error)) {
        for (uint32_t y = 0; !probe->alpha && !probe->tolerant && y < probe->size.height; y++) {
            for (uint32_t x = 0; x < probe->size.width; x++)
                require(img_row(&canvas, 3, y)[x] == 255);
        }
    }
    require(error.status == IMG_OK || error.status == IMG_DAMAGED);
    img_player_clear(&player);
    free(canvas.data);
}

void test_fuzz_seed(void)
{
    test_fuzz_add_gifs(24);
}

void test_fuzz_one(img_span file)
{
    img_format format;
    img_probe probe;
    img_error error;
    if (img_sniff(file, &format, &error) || format != IMG_GIF ||
        img_probe_read(&probe, file, &error))
        return;
    const uint64_t canvas = img_round_up(probe.size.width, IMG_PITCH_ALIGN) * probe.size.height;
    require(canvas && probe.frames);
    probe.tolerant = file.size % 2;
    if (IMG_MAX(canvas, probe.largest_frame) * probe.frames <= MAX_PIXELS)
        play(&probe);
    img_probe_clear(&probe);
}
