#include "tests/imgproxy/shared.h"

#include <stdio.h>
#include <stdlib.h>

srv_imgproxy_settings test_settings(char *const *environment)
{
    srv_imgproxy_settings settings;
    img_error error;
    if (srv_imgproxy_settings_read(&settings, environment, &error))
        fail_msg("%s", error.text);
    return settings;
}

srv_imgproxy_order test_order(const srv_imgproxy_settings *settings, const char *options)
{
    char path[512];
    snprintf(path, sizeof path, "_/%s%splain/local:///a", options, *options ? "/" : "");
    srv_imgproxy_call call = { .order = settings->defaults };
    srv_problem problem;
    if (!srv_imgproxy_call_read(&call, settings, img_text_of(path), &problem))
        fail_msg("%s: %s", options, problem.detail);
    free(call.source);
    return call.order;
}
