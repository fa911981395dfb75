/* imaginary's calls, translated with no server. */
#ifndef TEST_IMAGINARY_CALLS_H
#define TEST_IMAGINARY_CALLS_H

#include "imaging/options.h"
#include "server/imaginary/recipe.h"
#include "tests/support/support.h"

/* `target` is like "/resize?width=300". Each watermark is the probe's own file. Clear the recipe
 * whatever happens. A failure's detail is in imaginary's words, or the translator's. */
bool test_translate(const char *target, const img_probe *, img_recipe *out, srv_problem *);

img_recipe test_must_translate(const char *target, const img_probe *);

/* A 4:2:0 JPEG that has only its headers. */
img_probe test_jpeg_probe(img_size, unsigned orientation);

#endif
