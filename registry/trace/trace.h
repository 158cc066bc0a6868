/* The lines that XD_GEMM_PRINT asks for. With -Dtrace=false the compiler drops them all.
 *
 * Any thread may call these functions. They keep no pointer, cut off text that is too long, and
 * ignore a failed write. */
#ifndef XD_REGISTRY_TRACE_TRACE_H
#define XD_REGISTRY_TRACE_TRACE_H

#include "registry/base/settings.h"
#include "registry/problem/problem.h"

/* Whether XD_GEMM_PRINT asks for anything: single events, or only the summary. */
static inline bool xd_tracing(void) {
    return XD_TRACE && xd_settings()->print != XD_PRINT_OFF;
}

/* Whether XD_GEMM_PRINT asks for single events. */
static inline bool xd_tracing_events(void) {
    return xd_tracing() && xd_settings()->print != XD_PRINT_SUMMARY;
}

/* Whether XD_GEMM_PRINT asks for the summary. */
static inline bool xd_summarising(void) {
    return XD_TRACE && xd_settings()->print == XD_PRINT_SUMMARY;
}

/* Writes one line to stderr: the event, the description of `problem` unless that is NULL, and more
 * key=value pairs. It does not check xd_tracing. */
XD_PRINTF(3)
void xd_trace_line(const char *event, const xd_problem_t *problem, const char *format, ...);

/* If events are traced, notes that the tier `refused_by` will not run a problem, which stays on
 * `tier`. */
void xd_trace_refusal(const xd_problem_t *problem, const char *refused_by, const char *tier,
                      const char *reason);

#endif
