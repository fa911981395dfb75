/* imgproxy's statuses, and its short texts for them. */
#ifndef SRV_IMGPROXY_REFUSAL_H
#define SRV_IMGPROXY_REFUSAL_H

#include "server/source/source.h"

/* For srv_problem_make: a status and a code. */
#define SRV_IMGPROXY_FORBIDDEN MHD_HTTP_FORBIDDEN, "forbidden"
#define SRV_IMGPROXY_FORBIDDEN_OPTION MHD_HTTP_FORBIDDEN, "forbidden_option"
#define SRV_IMGPROXY_BAD_URL MHD_HTTP_NOT_FOUND, "invalid_url"
#define SRV_IMGPROXY_BAD_FORMAT MHD_HTTP_UNPROCESSABLE_CONTENT, "unwritable_format"

/* A failure to fetch, with imgproxy's status for it. `cause` has the detail. */
srv_problem srv_imgproxy_source_problem(srv_source_failure, unsigned origin_status,
                                        const srv_problem *cause);

/* The body is imgproxy's, and the cause is in X-Error-Detail, unless it could tell a stranger about
 * the network or the machine. With `tell_causes` every cause is the body. */
srv_reply srv_imgproxy_refusal(const srv_problem *, bool tell_causes);

#endif
