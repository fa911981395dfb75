#include "server/http/problem.h"

#include <stdarg.h>
#include <stdio.h>

#include "server/describe.h"

srv_reply srv_problem(unsigned status, const char *code, const char *detail_format, ...)
{
    char detail[512];
    va_list args;
    va_start(args, detail_format);
    vsnprintf(detail, sizeof detail, detail_format, args);
    va_end(args);

    json_t *problem =
        json_pack("{s:i, s:s, s:s, s:o}", "status", (int)status, "title",
                  MHD_get_reason_phrase_for(status), "code", code, "detail", srv_json_text(detail));
    srv_reply reply = srv_reply_json(status, "application/problem+json", problem);
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        srv_reply_add_header(&reply, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    return reply;
}

static unsigned http_status(img_status status)
{
    switch (status) {
    case IMG_BAD_OPTION:
    case IMG_EMPTY: return MHD_HTTP_BAD_REQUEST;
    case IMG_NOT_AN_IMAGE:
    case IMG_UNSUPPORTED: return MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
    case IMG_DAMAGED:
    case IMG_TOO_MANY_PIXELS:
    case IMG_TOO_MANY_FRAMES:
    case IMG_OVER_BUDGET: return MHD_HTTP_UNPROCESSABLE_CONTENT;
    case IMG_BUSY:
    case IMG_CANCELLED:
    case IMG_NO_MEMORY: return MHD_HTTP_SERVICE_UNAVAILABLE;
    case IMG_OK:
    case IMG_INTERNAL: break;
    }
    return MHD_HTTP_INTERNAL_SERVER_ERROR;
}

srv_reply srv_problem_of(const img_error *error)
{
    return srv_problem(http_status(error->status), img_status_code(error->status), "%s",
                       error->text);
}
