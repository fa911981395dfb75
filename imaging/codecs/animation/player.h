/* Plays a GIF or a WebP: each frame is drawn on one canvas, over what the earlier ones left. */
#ifndef IMG_PLAYER_H
#define IMG_PLAYER_H

#include "imaging/codecs/codec.h"

/* What becomes of a frame's place before the next is drawn. */
typedef enum { IMG_KEEP, IMG_CLEAR, IMG_RESTORE } img_disposal;

/* A frame as it is stored. */
typedef struct {
    img_span data;
    img_rect place; /* may reach past the canvas */
    unsigned delay; /* milliseconds */
    img_disposal disposal;
    bool translucent; /* some of its pixels may be less than opaque */
    bool blends;      /* those show what is under them, instead of replacing it */
    uint8_t transparent_index;
} img_frame;

/* A format's part. */
typedef struct {
    /* Takes the next frame off what remains of the probe's `frame_data`. False at the end. */
    bool (*next)(img_span *rest, img_frame *out);
    img_status (*draw)(const img_probe *, const img_frame *, const img_image *canvas, img_error *);
    /* Whether a translucent frame is opaque in one part of the canvas after all. May be NULL. */
    bool (*is_opaque_in)(const img_frame *, img_rect part);
} img_frame_reader;

extern const img_frame_reader img_gif_frames, img_webp_frames;

/* Finishes a probe that has its size, `frame_data`, and the `decoder_bytes` that drawing takes:
 * counts the frames, and finds whether the canvas is ever less than opaque. */
void img_frames_survey(img_probe *);

typedef struct {
    const img_probe *probe;
    img_image canvas;
    img_span rest;
    unsigned played;
    img_frame frame; /* the last of those */
    uint8_t *saved;  /* the canvas under it, to be restored */
} img_player;

/* The canvas is borrowed, and has the probe's size, model and alpha. */
img_player img_player_start(const img_probe *, const img_image *canvas);
img_status img_player_advance(img_player *, img_error *);
void img_player_clear(img_player *);

/* Plays up to the probe's `chosen_frame`. */
img_status img_frames_decode(const img_probe *, const img_image *out, img_error *);

#endif
