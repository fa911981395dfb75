/* File formats: recognising, probing, decoding and encoding them on the host. */
#ifndef IMG_CODEC_H
#define IMG_CODEC_H

#include "imaging/error.h"
#include "imaging/jpeg/header.h"
#include "imaging/recipe.h"

/* What a file says of itself, read without decoding pixels. */
typedef struct {
    img_span file; /* borrowed */
    img_format format;
    img_size size;   /* as stored, before orientation */
    img_model model; /* of the decoded planes */
    bool alpha;      /* in any frame */
    unsigned bits;   /* of a stored sample */
    unsigned frames;
    unsigned orientation; /* as in EXIF, always 1 to 8 */
    bool progressive;
    bool indexed;  /* a PNG with a palette */
    bool tolerant; /* the caller sets it, to have what is there of a damaged file decoded */
    img_bytes icc;
    img_span exif, xmp;            /* EXIF starts at its "II" or "MM" */
    img_bytes exif_copy, xmp_copy; /* what those point into, if not the file */
    size_t decoder_bytes;          /* the most that decoding allocates, beside the image itself */
    img_jpeg_header jpeg;          /* if it is one */

    /* Of a file whose frames can be played: see imaging/codecs/animation/player.h. */
    img_span frame_data;    /* empty for any other */
    uint64_t largest_frame; /* in pixels, with those past the canvas */
    unsigned plays;         /* 0: for ever */
    bool cut_short;         /* frames may be missing */
    unsigned chosen_frame;  /* see img_probe_choose */
} img_probe;

typedef struct {
    const char *name, *extension, *media_type; /* "jpeg", "jpg", "image/jpeg" */
    uint32_t max_side;
    bool holds_alpha, holds_profile, holds_animation;
    bool read, written; /* by this build */
} img_format_info;

/* NULL for what is no file format: IMG_FORMAT_OF_INPUT, IMG_FORMAT_AUTO and IMG_PLANES. */
const img_format_info *img_format_get(img_format);

/* By name or extension, in any case. IMG_FORMAT_OF_INPUT if there is none. */
img_format img_format_find(const char *name);

/* Recognises a file by its first IMG_SNIFF_BYTES. A format that is known but not built in is
 * IMG_UNSUPPORTED, by name. */
enum { IMG_SNIFF_BYTES = 512 };
img_status img_sniff(img_span file, img_format *out, img_error *);

/* Allocates in proportion to the file, never to the picture. Leaves nothing to clear on failure. */
img_status img_probe_read(img_probe *out, img_span file, img_error *);
void img_probe_clear(img_probe *);

/* Takes on a recipe's `tolerant`, `frame` and `frames`. With a frame chosen, the probe is that of a
 * still. */
img_status img_probe_choose(img_probe *, const img_recipe *, img_error *);

/* Of other formats than GIF and WebP, only the first frame is read. */
static inline bool img_probe_is_animation(const img_probe *probe)
{
    return probe->frames > 1 && probe->frame_data.size;
}

/* Decodes the chosen frame into planes of the probe's size, model and alpha. JPEG
 * has several routes, and can scale: see imaging/jpeg/decode.h. */
img_status img_decode(const img_probe *, const img_image *out, img_error *);

/* Settles the format and its default quality, colours and effort, or refuses what this build cannot
 * write. `alpha` says whether the output would have any if its format could. An animation that is
 * cut to one frame needs a probe that says so. IMG_PLANES is left alone. */
img_status img_encoding_resolve(img_encoding *, const img_probe *, bool alpha, img_error *);

/* YCbCr is that of BT.601, with centred chroma. Alpha, where the format holds it, is straight. */
typedef struct {
    img_model model;
    img_size chroma_step;
    bool limited_range;
} img_encoder_input;

/* The planes that a resolved encoding takes, for a picture that is grey or has alpha. */
img_encoder_input img_encoder_wants(const img_encoding *, bool gray);

/* Whether it keeps a worker many times longer than decoding and rendering do. */
bool img_encoding_is_slow(const img_encoding *);

/* The setting that trades looks for size, or NULL. */
unsigned *img_encoding_size_setting(img_encoding *);
unsigned img_encoding_least_setting(const img_encoding *); /* how far that may fall, or 1 */

/* Takes the planes that img_encoder_wants names. `icc` may be empty. To meet `max_bytes` it lowers
 * the quality, or a palette's colours. */
img_status img_encode(const img_image *, const img_encoding *, img_span icc, img_bytes *out,
                      img_error *);

/* The most that img_encode allocates, its result included. A profile and metadata add up to twice
 * their size. */
size_t img_encoder_bytes(const img_layout *, const img_encoding *);

#endif
