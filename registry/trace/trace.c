#include "registry/trace/trace.h"

#include "registry/registry.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void xd_trace_line(const char *event, const xd_gemm_shape_t *s, const char *format, ...) {
    if (!XD_TRACE)
        return;
    char shape[192] = "", pairs[448], line[768];
    if (s)
        snprintf(shape, sizeof shape,
                 " type=%s trans=%c%c mnk=%dx%dx%d ld=%d,%d,%d alpha=%g beta=%g",
                 xd_type(s->datatype)->name, s->transa, s->transb, s->m, s->n, s->k, s->lda, s->ldb,
                 s->ldc, s->alpha, s->beta);
    va_list args;
    va_start(args, format);
    vsnprintf(pairs, sizeof pairs, format, args);
    va_end(args);
    const int rank = xd_settings()->rank;
    const int length = snprintf(line, sizeof line, "XD INFO[%d]: event=%s%s %s\n",
                                rank >= 0 ? rank : (int)getpid(), event, shape, pairs);
    /* One write, because ranks share the stream; and none of stdio's locks, because of forks. */
    while (write(STDERR_FILENO, line, (size_t)length) < 0 && errno == EINTR)
        continue;
}

void xd_trace_use(const char *event, const xd_gemm_config_t *config, uint64_t items) {
    static _Atomic uint64_t events;
    if (!xd_tracing())
        return;
    xd_slot_t *slot = xd_config_slot(config);
    xd_registry_t *registry = xd_config_registry(config);
    atomic_fetch_add(slot ? &slot->traced_calls : &registry->traced_calls, items);
    if (!xd_tracing_events() || ++events % (uint64_t)xd_settings()->print != 0)
        return;
    const xd_kernel_t *kernel = xd_config_active_kernel(config);
    if (items > 1)
        xd_trace_line(event, &config->shape, "tier=%s items=%" PRIu64, kernel->tier->name, items);
    else
        xd_trace_line(event, &config->shape, "tier=%s", kernel->tier->name);
}

void xd_trace_promotion(const xd_gemm_shape_t *shape, const char *tier, uint64_t uses,
                        double nanoseconds) {
    if (xd_tracing_events())
        xd_trace_line("promote", shape, "tier=%s reason=\"%s\" uses=%" PRIu64 " build_us=%.0f",
                      tier, uses < (uint64_t)xd_settings()->warmup ? "warm-up skipped" : "hot",
                      uses, nanoseconds / 1e3);
}

void xd_trace_refusal(const xd_gemm_shape_t *shape, const char *refused_by, const char *tier,
                      const char *reason) {
    if (xd_tracing_events())
        xd_trace_line("refuse", shape, "tier=%s refused_by=%s reason=\"%s\"", tier, refused_by,
                      reason);
}
