/* Settings and orders from text. Each must be good. */
#ifndef TEST_IMGPROXY_SHARED_H
#define TEST_IMGPROXY_SHARED_H

#include "server/imgproxy/call.h"
#include "tests/support/support.h"

/* From "NAME=VALUE" literals. Clear the result. */
#define TEST_SETTINGS(...) test_settings((char *const[]){ __VA_ARGS__, NULL })
srv_imgproxy_settings test_settings(char *const *environment);

/* Of options with slashes between, or "". */
srv_imgproxy_order test_order(const srv_imgproxy_settings *, const char *options);

#endif
