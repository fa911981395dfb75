/* imaginary's errors. */
#ifndef SRV_IMAGINARY_REFUSAL_H
#define SRV_IMAGINARY_REFUSAL_H

#include "server/request.h"
#include "server/source/source.h"

#define SRV_IMAGINARY_CODE "imaginary"

/* A problem whose detail is the whole message. Any other is put in imaginary's terms. */
#define srv_imaginary_problem(status, ...) srv_problem_make(status, SRV_IMAGINARY_CODE, __VA_ARGS__)

srv_problem srv_imaginary_source_problem(const srv_source *, const char *url, bool local);

srv_reply srv_imaginary_explain(const srv_api *, const srv_problem *);

#endif
