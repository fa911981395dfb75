/* Stands between the engine and OpenCL, through the linker's --wrap, to count and to fail calls. */
#ifndef TEST_SHIM_H
#define TEST_SHIM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    atomic_int objects;           /* created and not yet released */
    atomic_int compilations;      /* programs made from source */
    atomic_int hasty_commands;    /* that could pass their thread's write on another queue */
    atomic_int fail_call;         /* counts down, and the call that takes it to 0 fails */
    _Atomic(const char *) failed; /* the name of that call */
    atomic_int spared_launches, fail_launches; /* these many succeed, and then these many fail */
    atomic_int most_objects;                   /* if set, no more can be created */
    _Atomic(void *) dead,
        slow; /* the ids of a device whose commands fail, and of one that is slow */
    _Atomic(const char *) fatal; /* after `lives` commands whose names have this, the next one */
    atomic_int lives;            /* makes its device `dead` */
    atomic_bool no_platforms;    /* as without any driver */
    enum { SHIM_AS_IT_IS, SHIM_WITH_NVIDIA, SHIM_WITHOUT_NVIDIA } machine;
    atomic_bool other_driver; /* devices report another version */
    _Atomic(void *) outdated; /* the id of a device that reports OpenCL 1.1 */
    atomic_size_t allocation; /* if set, what devices report as their largest */
} shim_controls;

extern shim_controls shim;

extern const char
    shim_calls[]; /* every OpenCL function that the engine names, with commas between */

#endif
