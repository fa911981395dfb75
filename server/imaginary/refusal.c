#include "server/imaginary/refusal.h"

#include <string.h>

#include "server/text.h"

srv_problem srv_imaginary_source_problem(const srv_source *source, const char *url, bool local)
{
    enum { LAST_STATUS = 511 };
    const char *detail = source->problem.detail;
    if (source->failure == SRV_SOURCE_BUSY)
        return source->problem;
    if (local && source->failure != SRV_SOURCE_TOO_LARGE)
        return srv_imaginary_problem(MHD_HTTP_BAD_REQUEST, "Invalid file path");

    switch (source->failure) {
    case SRV_SOURCE_BAD_URL:
        return srv_imaginary_problem(MHD_HTTP_BAD_REQUEST, "Invalid image URL");
    case SRV_SOURCE_NOT_ALLOWED:
        return srv_imaginary_problem(MHD_HTTP_BAD_REQUEST, "not allowed remote URL origin: %.300s",
                                     url);
    case SRV_SOURCE_BAD_STATUS:
        return srv_imaginary_problem(
            source->status >= MHD_HTTP_BAD_REQUEST && source->status <= LAST_STATUS
                ? source->status
                : MHD_HTTP_SERVICE_UNAVAILABLE,
            "error fetching remote http image: (status=%u) (url=%.300s)", source->status, url);
    default:
        return srv_imaginary_problem(MHD_HTTP_BAD_REQUEST, "%s%s",
                                     local ? "" : "error fetching remote http image: ", detail);
    }
}

static srv_problem reword(const srv_problem *problem)
{
    static const struct {
        img_status cause;
        unsigned status;
        const char *words;
        bool detailed;
    } wordings[] = {
        { IMG_EMPTY, MHD_HTTP_BAD_REQUEST, "Empty or unreadable image", false },
        { IMG_NOT_AN_IMAGE, MHD_HTTP_NOT_ACCEPTABLE, "Unsupported media type", false },
        { IMG_UNSUPPORTED, MHD_HTTP_NOT_ACCEPTABLE, "Unsupported media type", true },
        { IMG_BAD_OPTION, MHD_HTTP_BAD_REQUEST, "Error while processing the image", true },
        { IMG_DAMAGED, MHD_HTTP_BAD_REQUEST, "Error while processing the image", true },
        { IMG_TOO_MANY_PIXELS, MHD_HTTP_UNPROCESSABLE_CONTENT, "Image resolution is too big",
          true },
        { IMG_OVER_BUDGET, MHD_HTTP_UNPROCESSABLE_CONTENT, "Image resolution is too big", true },
    };
    for (size_t i = 0; i < IMG_COUNT(wordings); i++) {
        if (strcmp(problem->code, img_status_code(wordings[i].cause)) != 0)
            continue;
        const bool detailed = wordings[i].detailed;
        return srv_imaginary_problem(wordings[i].status, "%s%s%s", wordings[i].words,
                                     detailed ? ": " : "", detailed ? problem->detail : "");
    }
    return *problem;
}

srv_reply srv_imaginary_explain(const srv_api *api, const srv_problem *problem)
{
    (void)api;
    const srv_problem own = reword(problem);
    return srv_reply_json(
        own.status, "application/json",
        json_pack("{s:o, s:i}", "message", srv_json_text(own.detail), "status", (int)own.status));
}
