/* The settings for sources and for the result cache. */
#ifndef CLI_SOURCES_H
#define CLI_SOURCES_H

#include "cli/flags.h"

/* Checks them, so that a mistake stops the start and not the first request. The result borrows from
 * the values and the environment. */
img_status cli_sources_read(const cli_values *, srv_sources *out, img_error *);

#endif
