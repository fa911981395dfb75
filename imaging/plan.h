/* A plan is a pure function of a probe and a recipe: how far the decoder may scale, and the passes
 * of each output. Nothing in it depends on the devices or the load, so neither do the bytes. */
#ifndef IMG_PLAN_H
#define IMG_PLAN_H

#include "imaging/codecs/codec.h"
#include "imaging/jpeg/decode.h"
#include "imaging/ops/render.h"

typedef struct {
    img_encoding encoding;
    bool keeps_profile;
    bool animated; /* if not, it is made from one frame */
    img_chain chain;
    img_size size;
    img_layout layout; /* that the encoder takes */
} img_output_plan;

typedef struct {
    img_jpeg_scale scale;
    img_layout source;  /* as decoded */
    size_t table_bytes; /* of all the passes; a multiple of CE_ALIGN */
    bool animated;      /* some output is */
    size_t count;
    img_output_plan outputs[];
} img_plan;

/* `icc` is NULL if the file has no profile. The plan borrows from it and from the recipe, in which
 * whatever must be measured has been: see imaging/pipeline/resolver.c. */
img_status img_plan_create(img_plan **out, const img_probe *, const img_icc *icc,
                           const img_recipe *, uint64_t max_pixels, img_error *);
void img_plan_destroy(img_plan **);

/* False when out of memory. */
bool img_plan_write_tables(const img_plan *, uint8_t *tables);

#endif
