/* Resampling one plane, in fixed point: down its columns, then across its rows. */
#ifndef KERNELS_RESAMPLE_H
#define KERNELS_RESAMPLE_H

#include "kernels/types.h"

enum {
    RESAMPLE_WEIGHT_BITS = 14,
    /* Between the passes a sample has this much fraction, and is not clamped. Less 128 it fits in
     * 16 bits, since no filter's negative weights add up to a half. */
    RESAMPLE_SAMPLE_BITS = 7,
    /* The alpha that weighs colours has as much range as their product, so they survive at any. */
    RESAMPLE_ALPHA_BITS = 8,

    RESAMPLE_GROUP = 256, /* of the two-pass kernels, whose items take 4 samples each */

    RESAMPLE_STRIP_ROWS = 16,  /* that a work-item of resample_strip takes */
    RESAMPLE_STRIP_FETCH = 64, /* columns that it filters at a time */
    RESAMPLE_STRIP_RING = 1024,
    RESAMPLE_STRIP_MAX_TAPS = RESAMPLE_STRIP_RING - RESAMPLE_STRIP_FETCH,
};

/* Result i is the sum of weights[i * taps + t] * source[first[i] + t - origin]. `first` ascends. */
typedef struct {
    uint64_t first;   /* int32_t[count] */
    uint64_t weights; /* int16_t[count][taps] */
    uint32_t count, taps;
    uint32_t origin, span; /* the samples that the source window holds */
} resample_axis;

typedef struct {
    resample_axis x, y;
    uint64_t source, alpha; /* windows, whose addresses and pitches are multiples of 16 */
    uint64_t middle;        /* two-pass only: int32_t[y.count][x.span], then the same for alpha */
    uint64_t light;         /* linear only: uint16_t[256], the light of each sample value */
    uint64_t target;        /* of result 0,0 */
    int32_t target_step_x, target_step_y; /* one of them is 1 or -1; they flip and transpose */
    uint32_t source_pitch, alpha_pitch;
    uint32_t premultiply, unused;
} resample_task;

#endif
