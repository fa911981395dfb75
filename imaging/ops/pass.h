/* A pass makes one image from another on a device, and an output is a chain of them. Each pass can
 * say which rows it needs for some rows of its own, which is all that splitting and tiling take. */
#ifndef IMG_PASS_H
#define IMG_PASS_H

#include "imaging/icc.h"
#include "imaging/ops/resample.h"
#include "imaging/ops/tone.h"
#include "imaging/text/lettering.h"
#include "kernels/ops/planes.h"

/* What a set of planes holds. */
typedef struct {
    img_size size;
    img_model model;
    bool alpha;
    img_size chroma_step; /* 1 or 2; always 1 unless the model is YCbCr */
    bool limited_range;
} img_shape;

enum { IMG_MAX_TONES = 10 };

/* What happens to each pixel on its own, in this order. Then it becomes the output's model. */
typedef struct {
    const img_icc *profile; /* to convert from, or NULL */
    img_tone tones[IMG_MAX_TONES];
    unsigned tone_count;
    img_margins pad; /* none if the input has halved chroma */
    img_rgba background;
    uint32_t radius;
    bool flatten;
    img_rgba matte;
} img_compose;

typedef struct {
    int32_t cosine, sine; /* in kernels/ops/filters.h's fixed point */
    img_rgba background;
} img_rotation;

typedef struct {
    const img_image *planes;
    img_resize resize; /* makes the part that shows, or along an axis that repeats, a whole tile */
    img_lettering lettering; /* of a caption, instead of those two */
    img_rect place;
    img_size skipped; /* its columns and rows before those that show */
    img_size period; /* from one tile to the next, and above the place's start; 0: no other shows */
    uint8_t opacity;
} img_stamp;

typedef struct {
    img_margins pad;
    bool mirror;
} img_extension;

typedef struct img_op img_op;

typedef struct {
    const img_op *op;
    img_shape in, out;
    size_t tables; /* where its own are, among the plan's */
    union {
        img_resize resize; /* to sharpen, the blur that is taken away */
        img_compose compose;
        img_rotation rotation;
        img_extension extension;
        unsigned window;
        const img_convolution *convolution;
        img_stamp stamp;
    };
} img_pass;

/* Some rows of a pass's output. Addresses and pitches are multiples of 16. */
typedef struct {
    const img_pass *pass;
    img_range rows;
    uint64_t tables;
    img_view source[IMG_MAX_PLANES], target[IMG_MAX_PLANES];
} img_pass_item;

/* A TASK_KERNEL that does all of a pass. */
typedef struct {
    const char *name;
    size_t task_bytes;                                   /* 0: it is a bare row_task */
    void (*describe)(const img_pass_item *, void *task); /* fills one that is not */
    uint32_t (*groups)(const void *task);                /* NULL: one for each row */
} img_pass_kernel;

/* A kind of pass. Its plain C twin is in the tests, and must agree to the byte. */
struct img_op {
    img_range (*needs)(const img_pass *, img_range rows); /* may be empty */
    double (*cost)(const img_pass *);                     /* about one a multiplication */

    /* One of these: the second for a pass that takes several launches. */
    img_pass_kernel kernel;
    void (*record)(ce_band *, ce_program *, const img_pass_item *, size_t count);

    /* These may be NULL. */
    size_t (*place_tables)(img_pass *);                      /* gives their size */
    bool (*write_tables)(const img_pass *, uint8_t *tables); /* false when out of memory */
    size_t (*scratch_bytes)(const img_pass *, const ce_device_info *);
};

static inline unsigned img_shape_planes(img_shape shape)
{
    return img_model_planes(shape.model) + shape.alpha;
}

static inline double img_shape_samples(img_shape shape)
{
    return (double)shape.size.width * shape.size.height * img_shape_planes(shape);
}

static inline img_layout img_shape_layout(img_shape shape)
{
    return img_layout_make(shape.model, shape.alpha, shape.size, shape.chroma_step);
}

/* The rows of one plane that some rows of the picture take. */
img_range img_shape_rows(img_shape, unsigned plane, img_range rows);

/* Scratch memory for some rows of an image. */
size_t img_shape_bytes(img_shape, img_range rows);
void img_shape_views(img_shape, img_range rows, uint64_t memory, img_view out[IMG_MAX_PLANES]);

/* For a kernel: the planes from row `top` on. */
plane_set img_shape_describe(img_shape, const img_view *, uint32_t top);

/* The items are of one op. */
void img_pass_record(ce_band *, ce_program *, const img_pass_item *, size_t count);

/* Shared by the ops. */
img_range img_pass_same_rows(const img_pass *, img_range rows);
img_range img_pass_widen(const img_pass *, img_range rows, uint32_t reach);
row_task img_pass_describe(const img_pass_item *);
uint32_t img_pass_rows(const void *row_task);
size_t img_pass_group(const ce_band *);

#endif
