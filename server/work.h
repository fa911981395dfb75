/* Work on a suspended request's `file`, on the engine's threads. Each call ends in its callback,
 * which goes on or replies and resumes; or else it fails the request and resumes it itself. */
#ifndef SRV_WORK_H
#define SRV_WORK_H

#include "imaging/codecs/codec.h"
#include "server/request.h"

/* Reads the file's headers, for a route that must see them. The probe ends with the callback. */
void srv_work_probe(srv_request *, void (*probed)(srv_request *, const img_probe *));

/* Runs the request's `recipe`. The callback owns the result, which is a success. */
void srv_work_run(srv_request *, void (*made)(srv_request *, img_result *));

/* For those callbacks: each fails the request, and resumes it. */
void srv_work_refuse(srv_request *, srv_problem);
void srv_work_fail(srv_request *, const img_error *);
void srv_work_fail_no_memory(srv_request *);

#endif
