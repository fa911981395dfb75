/* What the pipeline made, as a reply. */
#ifndef SRV_RESULTS_H
#define SRV_RESULTS_H

#include "server/request.h"

/* Takes the result of the request's recipe, and sets its reply. Unless it asked for a ZIP, one
 * output is the body and several are a form. */
void srv_reply_with_images(srv_request *, img_result *);

#endif
