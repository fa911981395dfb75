/* The machine's devices, and choosing among them. */
#ifndef CE_DISCOVER_H
#define CE_DISCOVER_H

#include "engine/error.h"

/* A device as the system offers it. */
typedef struct {
    cl_platform_id platform;
    ce_device_info info;
    size_t alignment; /* of sub-buffers, and at least CE_ALIGN */
} ce_candidate;

typedef struct {
    ce_candidate all[CE_MAX_DEVICES];
    unsigned count;
    bool has_nvidia;
    ce_error skipped; /* why a platform or a device was left out */
    ce_mask chosen;
    ce_mask divided, parts; /* parts are sub-devices, and come after the whole ones */
} ce_survey;

/* discover.c */

ce_status ce_survey_machine(const ce_engine *, ce_survey *, ce_error *); /* finds at least one */
ce_status ce_candidate_describe(ce_candidate *, ce_error *);             /* from its id */

/* select.c */

ce_status ce_survey_choose(const ce_engine *, ce_survey *, ce_error *); /* by `params.devices` */
void ce_survey_destroy(const ce_engine *, ce_survey **);                /* releases its parts */

#endif
