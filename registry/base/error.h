/* How xd reports failure. A public call that fails sets the thread's last error with xd_fail. Code
 * whose failure may not be the caller's, such as a tier that declines a problem, fills in an
 * xd_reason_t instead.
 *
 * Any thread may call these functions. They cannot fail, and cut off a message that is too long.
 * The caller owns each `reason`, which must not be NULL. */
#ifndef XD_REGISTRY_BASE_ERROR_H
#define XD_REGISTRY_BASE_ERROR_H

#include <stdbool.h>
#include <xd/base.h>

#define XD_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

typedef struct {
    char text[256];
    xd_status_t status; /* for a caller that has nothing to fall back on */
    /* It applies to most shapes, so xd_gemm_explain shows it but the trace does not. */
    bool quiet;
} xd_reason_t;

/* Records this thread's last error, and returns `status`. */
XD_PRINTF(2) __attribute__((cold)) xd_status_t xd_fail(xd_status_t status, const char *format, ...);

/* Fails with XD_ERROR_ARGUMENT because the named argument is NULL. */
__attribute__((cold)) xd_status_t xd_fail_null(const char *name);

/* Prefixes the last error with the formatted name of the argument at fault, and returns
 * `status`. */
XD_PRINTF(2) xd_status_t xd_prefix_error(xd_status_t status, const char *format, ...);

/* Fills in `reason` with the status XD_ERROR_UNAVAILABLE, and returns false. */
XD_PRINTF(2) bool xd_decline(xd_reason_t *reason, const char *format, ...);

/* As xd_decline, but for a failure that has another `status`. */
XD_PRINTF(3) bool xd_give_up(xd_reason_t *reason, xd_status_t status, const char *format, ...);

/* Makes a reason this thread's last error, and returns its status. */
xd_status_t xd_fail_with(const xd_reason_t *reason);

extern __attribute__((visibility("hidden"))) _Thread_local const char *xd_thread_last_tier;

/* Sets what xd_last_tier returns on this thread. The string is not copied, and must never be
 * freed. */
static inline void xd_set_last_tier(const char *tier) {
    xd_thread_last_tier = tier;
}

#endif
