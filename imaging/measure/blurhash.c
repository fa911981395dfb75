/* BlurHash (blurha.sh): twelve cosine terms of linear light, in base 83. */
#include <math.h>

#include "imaging/measure/miniature.h"
#include "imaging/srgb.h"

enum { TERMS = 12, LEVELS = 19, PEAK_STEPS = 166, BASE = 83 };

typedef struct {
    double light[256];
    unsigned channel;
} reader;

static double light_over_white(img_rgba pixel, const void *user)
{
    const reader *r = user;
    const int value = (int[]){ pixel.r, pixel.g, pixel.b }[r->channel];
    return r->light[(value * pixel.a + 255 * (255 - pixel.a) + 127) / 255];
}

static unsigned to_srgb(double light)
{
    return (unsigned)lround(255 * img_light_to_srgb(light));
}

/* Levels are closer together near zero. */
static unsigned level_of(double share)
{
    const long middle = LEVELS / 2, steps = lround(middle * sqrt(fmin(fabs(share), 1)));
    return (unsigned)(share < 0 ? middle - steps : middle + steps);
}

static char *put_digits(char *out, unsigned value, unsigned count)
{
    static const char digits[BASE + 1] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~";
    for (unsigned i = count; i--; value /= BASE)
        out[i] = digits[value % BASE];
    return out + count;
}

void img_blurhash(const img_image *miniature, char out[IMG_PLACEHOLDER_SIZE])
{
    const img_plane *size = miniature->layout.planes;
    const unsigned columns = size->height > size->width ? 3 : 4, rows = TERMS / columns;
    reader r;
    for (int i = 0; i < 256; i++)
        r.light[i] = img_srgb_to_light(i / 255.0);

    double ripples[TERMS][3], peak = 0;
    unsigned mean = 0;
    for (r.channel = 0; r.channel < 3; r.channel++) {
        const img_terms terms = img_miniature_terms(miniature, light_over_white, &r);
        mean = mean << 8 | to_srgb(terms.of[0][0]);
        for (unsigned i = 1; i < TERMS; i++) {
            ripples[i][r.channel] = 2 * terms.of[i / columns][i % columns];
            peak = fmax(peak, fabs(ripples[i][r.channel]));
        }
    }
    const double steps = fmin(fmax(round(peak * PEAK_STEPS), 1), BASE);

    out = put_digits(out, columns - 1 + 9 * (rows - 1), 1);
    out = put_digits(out, (unsigned)steps - 1, 1);
    out = put_digits(out, mean, 4);
    for (unsigned i = 1; i < TERMS; i++) {
        unsigned levels = 0;
        for (unsigned channel = 0; channel < 3; channel++)
            levels = levels * LEVELS + level_of(ripples[i][channel] * PEAK_STEPS / steps);
        out = put_digits(out, levels, 2);
    }
    *out = '\0';
}
