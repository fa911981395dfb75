/* Why a request is refused. Each API has its own way of saying so. */
#ifndef SRV_PROBLEM_H
#define SRV_PROBLEM_H

#include "imaging/error.h"
#include "server/http/reply.h"

typedef struct {
    unsigned status;    /* as the native routes give it */
    const char *code;   /* stable, for programs */
    char detail[512];   /* names the cause and the way out, and may quote any bytes */
    const char *option; /* the one at fault, or NULL */
} srv_problem;

srv_problem srv_problem_make(unsigned status, const char *code, const char *detail_format, ...)
    __attribute__((format(printf, 3, 4)));
srv_problem srv_problem_of(const img_error *);
srv_problem srv_problem_draining(void);

/* As application/problem+json (RFC 9457). */
srv_reply srv_reply_problem(const srv_problem *);

#endif
