#include "server/imgproxy/refusal.h"

#include <string.h>

#define UNPROCESSABLE MHD_HTTP_UNPROCESSABLE_CONTENT

typedef struct {
    const char *code, *text;
    unsigned status; /* 0: the problem's own */
    bool discreet;
} wording;

srv_problem srv_imgproxy_source_problem(srv_source_failure failure, unsigned origin_status,
                                        const srv_problem *cause)
{
    srv_problem problem = *cause;
    problem.status = MHD_HTTP_NOT_FOUND;
    problem.code = "source_unreachable";
    switch (failure) {
    case SRV_SOURCE_NOT_ALLOWED:
    case SRV_SOURCE_ADDRESS_REFUSED: problem.code = "source_not_allowed"; break;
    case SRV_SOURCE_BAD_STATUS:
        if (origin_status >= MHD_HTTP_BAD_REQUEST)
            problem.status = origin_status < 500 ? origin_status : MHD_HTTP_BAD_GATEWAY;
        break;
    case SRV_SOURCE_TIMED_OUT: problem.status = MHD_HTTP_GATEWAY_TIMEOUT; break;
    case SRV_SOURCE_TOO_LARGE:
    case SRV_SOURCE_CUT_SHORT:
        problem.status = UNPROCESSABLE;
        problem.code = failure == SRV_SOURCE_TOO_LARGE ? "source_too_large" : "source_incomplete";
        break;
    case SRV_SOURCE_BUSY: problem.code = img_status_code(IMG_BUSY); break;
    default: break;
    }
    return problem;
}

static wording wording_of(const srv_problem *problem)
{
    const wording known[] = {
        { "forbidden", .text = "Forbidden" },
        { "forbidden_option", .text = "Invalid URL" },
        { "invalid_url", .text = "Invalid URL" },
        { "unwritable_format", .text = "Invalid URL" },
        { "source_not_allowed", "Invalid source URL", .discreet = true },
        { "source_unreachable", "Source is unreachable", .discreet = true },
        { "source_incomplete", "Source response is incomplete", .discreet = true },
        { "source_too_large", .text = "Invalid source image" },
        { "timeout", .text = "Timeout" },
        { img_status_code(IMG_BAD_OPTION), "Invalid URL", .status = UNPROCESSABLE },
        { img_status_code(IMG_UNSUPPORTED), "Invalid URL", .status = UNPROCESSABLE },
        { img_status_code(IMG_EMPTY), "Invalid source image", .status = UNPROCESSABLE },
        { img_status_code(IMG_NOT_AN_IMAGE), "Invalid source image", .status = UNPROCESSABLE },
        { img_status_code(IMG_TOO_MANY_PIXELS), .text = "Invalid source image" },
        { img_status_code(IMG_TOO_MANY_FRAMES), .text = "Invalid source image" },
        { img_status_code(IMG_OVER_BUDGET), .text = "Invalid source image" },
        { img_status_code(IMG_DAMAGED), .text = "Broken or unsupported image" },
        { img_status_code(IMG_BUSY), "Too many requests", .status = MHD_HTTP_TOO_MANY_REQUESTS },
        { img_status_code(IMG_INTERNAL), "Internal error", .discreet = true },
    };
    for (size_t i = 0; i < IMG_COUNT(known); i++) {
        if (strcmp(problem->code, known[i].code) == 0)
            return known[i];
    }
    return (wording){ .text = MHD_get_reason_phrase_for(problem->status) };
}

srv_reply srv_imgproxy_refusal(const srv_problem *problem, bool tell_causes)
{
    const wording words = wording_of(problem);
    char detail[sizeof problem->detail];
    memcpy(detail, problem->detail, sizeof detail);
    for (char *c = detail; *c; c++)
        *c = (char)(*c >= ' ' && *c <= '~' ? *c : '?');

    srv_reply reply = srv_reply_text(words.status ? words.status : problem->status, "text/plain",
                                     strdup(tell_causes ? detail : words.text));
    srv_reply_add_header(&reply, "X-Error-Detail", words.discreet ? problem->code : detail);
    return reply;
}
