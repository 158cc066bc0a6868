/* The lines that XD_GEMM_PRINT asks for. With -Dtrace=false the compiler drops them all. */
#ifndef XD_REGISTRY_TRACE_TRACE_H
#define XD_REGISTRY_TRACE_TRACE_H

#include "registry/base/error.h"
#include "registry/base/settings.h"

#include <xd/gemm.h>

static inline bool xd_tracing(void) {
    return XD_TRACE && xd_settings()->print != XD_PRINT_OFF;
}

static inline bool xd_tracing_events(void) {
    return xd_tracing() && xd_settings()->print != XD_PRINT_SUMMARY;
}

/* One line: the event, the shape unless it is NULL, and more key=value pairs. */
XD_PRINTF(3)
void xd_trace_line(const char *event, const xd_gemm_shape_t *shape, const char *format, ...);

/* A dispatch, or a call of `items` products. */
void xd_trace_use(const char *event, const xd_gemm_config_t *config, uint64_t items);

void xd_trace_promotion(const xd_gemm_shape_t *shape, const char *tier, uint64_t uses,
                        double nanoseconds);
void xd_trace_refusal(const xd_gemm_shape_t *shape, const char *refused_by, const char *tier,
                      const char *reason);

#endif
