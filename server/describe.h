/* Devices and images as JSON, the same over HTTP and on the command line. The caller owns each
 * result, which is NULL when out of memory. */
#ifndef SRV_DESCRIBE_H
#define SRV_DESCRIBE_H

#include "imaging/codecs/codec.h"
#include "imaging/pipeline.h"
#include "server/text.h"

/* {"devices": [...]}. A device's "index" is the one that the `devices` setting takes. */
json_t *srv_describe_devices(ce_engine *);

/* "width" and "height" are as displayed. */
json_t *srv_describe_probe(const img_probe *);

/* The same, from a file's headers. `with` is a set of placeholders to add, and unless it is empty,
 * `miniature` is what img_miniature_spec made of the file. */
img_status srv_describe_image(img_span file, unsigned with, const img_result *miniature,
                              json_t **out, img_error *);

#endif
