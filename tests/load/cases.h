/* Good and bad requests, each with the answer that it must always get from a running server. */
#ifndef TEST_LOAD_CASES_H
#define TEST_LOAD_CASES_H

#include <sys/types.h>

#include "tests/server/client.h"

enum { MAX_CASES = 160, MAX_FILES = 40 };

typedef struct {
    char line[160];
    img_span body;
    client_reply answer;
} load_case;

typedef struct {
    const char *address;
    pid_t server;
    load_case cases[MAX_CASES];
    img_bytes files[MAX_FILES];
    size_t count, file_count;
} load;

/* From the arguments ADDRESS PID. Asks each case once, alone, and checks its status and its size.
 * `photos` are the paths of more JPEGs, and end with NULL. */
load *load_create(char *const *arguments, char *const *photos);
void load_destroy(load *);

/* Ends the program unless the reply is, byte for byte, the case's answer. */
void load_check(const load_case *, client_reply);

/* Work that takes seconds, for a client that does not stay for it. */
void load_send_heavy(const load *, int socket);

double load_metric(const load *, const char *prefix);
double load_megabytes(const load *, const char *field); /* of /proc/PID/status, as "VmRSS:" */

/* Waits until no request is open, and requires that no memory is reserved then. */
void load_await_rest(const load *);

#endif
