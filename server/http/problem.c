#include "server/http/problem.h"

#include <stdarg.h>
#include <stdio.h>

#include "server/text.h"

srv_problem srv_problem_make(unsigned status, const char *code, const char *detail_format, ...)
{
    srv_problem problem = { status, .code = code };
    va_list args;
    va_start(args, detail_format);
    vsnprintf(problem.detail, sizeof problem.detail, detail_format, args);
    va_end(args);
    return problem;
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

srv_problem srv_problem_of(const img_error *error)
{
    srv_problem problem = srv_problem_make(http_status(error->status),
                                           img_status_code(error->status), "%s", error->text);
    problem.option = error->option;
    return problem;
}

srv_problem srv_problem_draining(void)
{
    return srv_problem_make(MHD_HTTP_SERVICE_UNAVAILABLE, "draining",
                            "the server is shutting down; send the request again");
}

srv_reply srv_reply_problem(const srv_problem *problem)
{
    return srv_reply_json(problem->status, "application/problem+json",
                          json_pack("{s:i, s:s, s:s, s:o, s:s*}", "status", (int)problem->status,
                                    "title", MHD_get_reason_phrase_for(problem->status), "code",
                                    problem->code, "detail", srv_json_text(problem->detail),
                                    "option", problem->option));
}
