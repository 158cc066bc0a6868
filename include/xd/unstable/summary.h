/* The summary of XD_GEMM_PRINT=0 as data, for the Python package.
 *
 * THIS HEADER IS OUTSIDE THE COMPATIBILITY PROMISE. <xd/xd.h> does not include it. */
#ifndef XD_UNSTABLE_SUMMARY_H
#define XD_UNSTABLE_SUMMARY_H

#include <xd/registry.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One problem that has a slot. docs/settings.md describes the figures. */
typedef struct {
    char problem[192]; /* its key=value pairs in the trace */
    const char *tier;  /* never freed */
    uint64_t calls;
    double flops, time_ms, compile_ms, saved_ms;
} xd_summary_row_t;

typedef struct {
    /* Whether uses are counted, as under XD_GEMM_PRINT=0. If not, `compile_ms` is the only valid
     * figure of a row. */
    int counted;
    size_t count;
    xd_summary_row_t *rows; /* those that took the most time come first */
} xd_summary_t;

/* The state of a registry now. Any thread may call it. The caller frees the result, with its rows,
 * by one `free`. NULL, with a message, if memory is exhausted. */
XD_API xd_summary_t *xd_summary(xd_registry_t *registry);

#ifdef __cplusplus
}
#endif
#endif
