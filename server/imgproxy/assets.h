/* The settings that take more than reading a value: keys, presets and pictures. */
#ifndef SRV_IMGPROXY_ASSETS_H
#define SRV_IMGPROXY_ASSETS_H

#include "server/imgproxy/settings.h"
#include "server/imgproxy/variables.h"

void srv_imgproxy_read_keys(srv_imgproxy_settings *, srv_variables *);

/* Each is tried out, so the defaults and the separator must have been read. */
void srv_imgproxy_read_presets(srv_imgproxy_settings *, srv_variables *);

/* From STEM_DATA, STEM_PATH or STEM_URL, whichever is set first. */
void srv_imgproxy_read_picture(srv_imgproxy_picture *, const char *stem, const srv_source_policy *,
                               srv_variables *);

#endif
