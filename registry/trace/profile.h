/* The time per stage that XD_PROFILE prints at exit. Any thread may call these functions, and they
 * cannot fail. */
#ifndef XD_REGISTRY_TRACE_PROFILE_H
#define XD_REGISTRY_TRACE_PROFILE_H

#include "registry/base/settings.h"

typedef enum {
    XD_STAGE_BUILD,
    XD_STAGE_PROBE,
    XD_STAGE_IN,
    XD_STAGE_KERNEL,
    XD_STAGE_OUT,
    XD_STAGES
} xd_stage_t;

static inline bool xd_profiling(void) {
    return XD_TRACE && xd_settings()->profile;
}

/* Adds the time since `start`, a value of xd_now, to the stage's total. It does nothing unless
 * xd_profiling(). */
void xd_profile_add(xd_stage_t stage, double start);

#endif
