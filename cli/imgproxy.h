/* imgproxy's variables, as far as they are settings of the server around the dialect. */
#ifndef CLI_IMGPROXY_H
#define CLI_IMGPROXY_H

#include "cli/dialect.h"

img_status cli_imgproxy_open(cli_dialect *, cli_values *, img_error *);

#endif
