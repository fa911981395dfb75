/* Judges thumbnails against a reference that neither imgcl nor libvips made: the whole source,
 * upright, resized by a plain Lanczos3 in floating point. libvips only decodes the files.
 *
 *   psnr LIBVIPS.so SOURCE THUMBNAIL...
 *
 * Prints a line for each thumbnail. Colours are premultiplied, so what is transparent does not
 * count, and alpha is a fourth channel. Profiles are ignored. */
#include "libvips.h"

#include <math.h>

enum { LOBES = 3, CHANNELS = 4 };

/* The frames of an animation lie one below another. */
typedef struct {
    int width, height, frames;
    int has_alpha;
    float *samples;
} picture;

static picture read_picture(const libvips *vips, const char *path)
{
    const input_file file = read_input(path);
    void *stored = vips->open(file.bytes, file.size, load_options(&file), NULL), *image = NULL;
    size_t size = 0;
    unsigned char *bytes =
        !stored || vips->orient(stored, &image, NULL) ? NULL : vips->write_to_memory(image, &size);
    if (!bytes)
        errx(1, "%s: %s", path, vips->error());
    const int bands = vips->bands(image), height = vips->page_height(image);
    picture made = { vips->width(image), height, vips->height(image) / height, bands == 4, NULL };
    const size_t pixels = (size_t)made.width * made.height * made.frames;
    if (bands < 3 || bands > 4 || size != pixels * bands)
        errx(1, "%s is not 8-bit RGB", path);
    made.samples = allocate(pixels * CHANNELS, sizeof *made.samples);
    for (size_t i = 0; i < pixels; i++) {
        const float alpha = made.has_alpha ? (float)bytes[i * bands + 3] : 255;
        for (int c = 0; c < CHANNELS; c++)
            made.samples[i * CHANNELS + c] =
                c == 3 ? alpha : (float)bytes[i * bands + c] * alpha / 255;
    }
    vips->release(bytes);
    vips->unref(image);
    vips->unref(stored);
    free(file.bytes);
    return made;
}

static double lanczos(double x)
{
    const double angle = M_PI * x;
    return x == 0 ? 1 : LOBES * sin(angle) * sin(angle / LOBES) / (angle * angle);
}

/* Resizes the middle axis of in[outer][from][inner]. */
static float *resample(const float *in, size_t outer, int from, int to, size_t inner)
{
    float *out = allocate(outer * to * inner, sizeof *out);
    float *weights = allocate(from, sizeof *weights);
    const double step = (double)from / to, width = fmax(step, 1);
    for (int i = 0; i < to; i++) {
        const double center = (i + 0.5) * step - 0.5;
        const int first = (int)fmax(ceil(center - LOBES * width), 0);
        const int last = (int)fmin(floor(center + LOBES * width), from - 1);
        float sum = 0;
        for (int j = first; j <= last; j++)
            sum += weights[j] = (float)lanczos((j - center) / width);
        for (size_t o = 0; o < outer; o++) {
            float *restrict line = out + (o * to + i) * inner;
            for (int j = first; j <= last; j++) {
                const float weight = weights[j] / sum, *source = in + (o * from + j) * inner;
                for (size_t k = 0; k < inner; k++)
                    line[k] += weight * source[k];
            }
        }
    }
    free(weights);
    return out;
}

static double judge(const picture *source, const picture *made)
{
    const size_t rows = (size_t)made->frames * made->height;
    float *low = resample(source->samples, source->frames, source->height, made->height,
                          (size_t)source->width * CHANNELS);
    float *reference = resample(low, rows, source->width, made->width, CHANNELS);
    double squares = 0;
    for (size_t i = 0; i < rows * made->width * CHANNELS; i++) {
        const double error = made->samples[i] - fminf(fmaxf(reference[i], 0), 255);
        squares += error * error;
    }
    free(low);
    free(reference);
    const double count = (double)rows * made->width * (3 + source->has_alpha);
    return 10 * log10(255 * 255 * count / squares);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: psnr LIBVIPS.so SOURCE THUMBNAIL...");
    const libvips vips = load_libvips(argv[1]);
    const picture source = read_picture(&vips, argv[2]);
    for (int i = 3; i < argc; i++) {
        const picture made = read_picture(&vips, argv[i]);
        if (made.frames != source.frames)
            errx(1, "%s has %d frames, not %d", argv[i], made.frames, source.frames);
        printf("%.3f\n", judge(&source, &made));
        free(made.samples);
    }
    free(source.samples);
    return 0;
}
