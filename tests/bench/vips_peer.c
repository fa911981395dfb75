/* libvips thumbnails from memory to memory, one image a thread: the best case of any server built
 * on libvips (imgproxy, imaginary, sharp), with no HTTP cost.
 *
 *   vips_peer [-a] [-o FOLDER] LIBVIPS.so THREADS SECONDS BOX[,BOX...] '.jpg[Q=80,strip]' FILE...
 *
 * Each further BOX is made from the one before. A BOX of 0 filters the whole picture instead: a
 * blur of sigma 8, sharpening, and a sepia matrix. With 0 SECONDS each file is done once. With 0
 * THREADS it works as vipsthumbnail does: one image at a time, on libvips's own threads.
 *
 *   -a  cuts out a soft-edged oval, in an alpha channel
 *   -o  writes the results, as FOLDER/NAME-BOXxBOX.EXTENSION */
#include "libvips.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_BOXES = 8 };

typedef struct {
    libvips vips;
    input_file *files;
    char **paths;
    int file_count, boxes[MAX_BOXES], box_count;
    const char *format, *folder;
    int cuts_out;
    double deadline;
    atomic_long next, done, bytes_out;
} benchmark;

static int filter(const libvips *vips, const input_file *file, void **out)
{
    static const double sepia[] = { .393, .769, .189, .349, .686, .168, .272, .534, .131 };
    void *steps[4] = { vips->matrix(3, 3, sepia, 9),
                       vips->open(file->bytes, file->size, "access=sequential", NULL) };
    if (!steps[1] || vips->blur(steps[1], &steps[2], 8, NULL) ||
        vips->sharpen(steps[2], &steps[3], "sigma", 1.0, NULL) ||
        vips->recombine(steps[3], out, steps[0], NULL))
        return -1;
    for (int i = 0; i < 4; i++)
        vips->unref(steps[i]);
    return 0;
}

/* Gives `next`, which takes the place of `image`. */
static void *replace(const libvips *vips, void *image, void *next)
{
    if (!next)
        errx(1, "libvips failed: %s", vips->error());
    if (image)
        vips->unref(image);
    return next;
}

static void *cut_out(const libvips *vips, void *image)
{
    const int width = vips->width(image), height = vips->height(image);
    unsigned char *alpha = allocate(width, height);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const double u = 2.0 * x / width - 1, v = 2.0 * y / height - 1;
            const double opacity = 4 * (1.25 - u * u - v * v);
            alpha[y * width + x] = opacity < 0 ? 0 : opacity > 1 ? 255 : (int)(255 * opacity);
        }
    }
    void *mask = vips->from_memory(alpha, (size_t)width * height, width, height, 1, 0);
    void *joined = NULL;
    vips->join(image, mask, &joined, NULL);
    vips->unref(mask);
    free(alpha);
    return joined;
}

static void save(const benchmark *run, const char *source, int box, input_file result)
{
    const char *name = strrchr(source, '/') ? strrchr(source, '/') + 1 : source;
    const size_t stem = strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s-%dx%d%.*s", run->folder, (int)stem, name, box, box,
             (int)strcspn(run->format, "["), run->format);
    FILE *out = fopen(path, "wb");
    if (!out || fwrite(result.bytes, 1, result.size, out) != result.size || fclose(out) != 0)
        err(1, "%s", path);
}

/* Returns the size of the results. */
static long make_thumbnails(const benchmark *run, long index)
{
    const libvips *vips = &run->vips;
    const input_file file = run->files ? run->files[index] : read_input(run->paths[index]);
    void *image = NULL;
    long bytes = 0;
    for (int i = 0; i < run->box_count; i++) {
        const int box = run->boxes[i];
        void *made = NULL;
        if (!box)
            filter(vips, &file, &made);
        else if (image)
            vips->shrink(image, &made, box, "height", box, NULL);
        else
            vips->thumbnail(file.bytes, file.size, &made, box, "height", box, "option_string",
                            load_options(&file), NULL);
        image = replace(vips, image, made);
        if (run->cuts_out && i == 0)
            image = replace(vips, image, cut_out(vips, image));
        if (i + 1 < run->box_count)
            image = replace(vips, image, vips->hold(image));

        input_file result;
        if (vips->write_to_buffer(image, run->format, (void **)&result.bytes, &result.size, NULL))
            errx(1, "libvips failed on %s: %s", run->paths[index], vips->error());
        if (run->folder)
            save(run, run->paths[index], box, result);
        bytes += (long)result.size;
        vips->release(result.bytes);
    }
    vips->unref(image);
    if (!run->files)
        free(file.bytes);
    return bytes;
}

static void *work(void *user)
{
    benchmark *run = user;
    for (long turn; (turn = run->next++) < run->file_count || now_s() < run->deadline; run->done++)
        run->bytes_out += make_thumbnails(run, turn % run->file_count);
    return NULL;
}

static void work_on_threads(benchmark *run, int count)
{
    pthread_t *threads = allocate(count, sizeof *threads);
    for (int i = 1; i < count; i++) {
        if (pthread_create(&threads[i], NULL, work, run) != 0)
            errx(1, "cannot start a thread");
    }
    work(run);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    benchmark run = { 0 };
    int flag;
    while ((flag = getopt(argc, argv, "+ao:")) == 'a' || flag == 'o') {
        run.cuts_out |= flag == 'a';
        run.folder = flag == 'o' ? optarg : run.folder;
    }
    if (flag != -1 || argc - optind < 6)
        errx(2, "usage: vips_peer [-a] [-o FOLDER] LIBVIPS.so THREADS SECONDS BOX FORMAT FILE...");
    char **words = argv + optind;
    const int threads = (int)read_number(words[1], 0);
    const double seconds = read_number(words[2], 0);
    for (char *rest = words[3]; rest && run.box_count < MAX_BOXES;)
        run.boxes[run.box_count++] = (int)read_number(strsep(&rest, ","), 0);
    run.format = words[4];
    run.paths = words + 5;
    run.file_count = argc - optind - 5;
    run.vips = load_libvips(words[0]);
    if (threads)
        run.vips.set_threads(1);
    if (seconds > 0) {
        run.files = allocate(run.file_count, sizeof *run.files);
        for (int i = 0; i < run.file_count; i++)
            run.files[i] = read_input(run.paths[i]);
        make_thumbnails(&run, 0);
    }

    const double start = now_s(), cpu_start = cpu_s();
    run.deadline = start + seconds;
    work_on_threads(&run, threads ? threads : 1);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.1f images/s, %ld bytes/image, %ld MiB peak, %.2f CPU ms/image, libvips %d.%d.%d\n",
           (double)run.done / (now_s() - start), run.bytes_out / run.done, usage.ru_maxrss >> 10,
           1000 * (cpu_s() - cpu_start) / (double)run.done, run.vips.version(0),
           run.vips.version(1), run.vips.version(2));
    for (int i = 0; run.files && i < run.file_count; i++)
        free(run.files[i].bytes);
    free(run.files);
    return 0;
}
