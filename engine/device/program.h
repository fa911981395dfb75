/* Programs, their binaries, and their kernels. A kernel belongs to its device's thread. */
#ifndef CE_PROGRAM_H
#define CE_PROGRAM_H

#include <stdio.h>

#include "engine/device/device.h"

typedef enum { CE_ANY_SPACE = '?', CE_GLOBAL = 'g', CE_IN_GROUP = 'l', CE_BY_VALUE = 'v' } ce_space;

/* The space is CE_ANY_SPACE and the name is empty if the driver does not say. */
typedef struct {
    ce_space space;
    const char *name;
} ce_parameter;

typedef struct ce_kernel {
    struct ce_kernel *next;
    char *name; /* the start of its signature, which the parameters' names are in too */
    cl_kernel handle;
    size_t required_group[3];
    cl_ulong local_memory;    /* that it declares itself */
    uint64_t shapes_launched; /* a hash set: CPU drivers compile again for each shape */
    ce_range widest;          /* on PoCL, of those since its group size or offset last changed */
    cl_uint arg_count;
    ce_parameter parameters[];
} ce_kernel;

/* A program on one device. */
typedef struct {
    ce_context *device;
    cl_program handle; /* NULL where it was not built */
    bool broken;       /* because the device had failed */
    /* Drivers need not describe the kernels of a binary, so ours carry a line for each:
     * "name 16 1 1 g:from v:count", with the group size that it requires. */
    char *signatures;
    ce_kernel *kernels;
} ce_build;

struct ce_program {
    ce_engine *engine;
    char name[64];
    ce_build builds[]; /* by device */
};

/* kernel.c */

ce_status ce_program_kernel(ce_program *, ce_context *, const char *name, ce_kernel **out,
                            ce_error *);
ce_status ce_build_write_signatures(const ce_build *, FILE *, ce_error *);
void ce_build_clear(ce_build *);

/* binary.c */

ce_status ce_build_load(ce_build *, const void *binary, size_t size, const char *options,
                        ce_error *);

/* The cache only ever saves time: whatever is wrong with it, the source is built. */
bool ce_cache_load(ce_build *, const ce_program_params *, const char *options);
void ce_cache_store(const ce_build *, const ce_program_params *, const char *options);

#endif
