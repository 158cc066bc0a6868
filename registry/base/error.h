/* Messages: the per-thread last error, and the reasons that tiers give. */
#ifndef XD_REGISTRY_BASE_ERROR_H
#define XD_REGISTRY_BASE_ERROR_H

#include <stdbool.h>
#include <xd/base.h>

#define XD_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

typedef struct {
    char text[256];
    xd_status_t status; /* for a caller that has nothing to fall back on */
    bool quiet;         /* it holds for most shapes, and so is told only on request */
} xd_reason_t;

/* Records this thread's last error, and returns `status`. */
XD_PRINTF(2) __attribute__((cold)) xd_status_t xd_fail(xd_status_t status, const char *format, ...);

/* Fails with XD_ERROR_ARGUMENT because the named argument is NULL. */
__attribute__((cold)) xd_status_t xd_fail_null(const char *name);

/* Puts the name of the argument that held the fault before the last error. */
XD_PRINTF(2) xd_status_t xd_blame(xd_status_t status, const char *format, ...);

/* Fills in a reason, and returns false. */
XD_PRINTF(2) bool xd_decline(xd_reason_t *reason, const char *format, ...);

/* The same for a failure, with a status other than XD_ERROR_UNAVAILABLE. */
XD_PRINTF(3) bool xd_give_up(xd_reason_t *reason, xd_status_t status, const char *format, ...);

/* Makes a reason this thread's last error, and returns its status. */
xd_status_t xd_fail_with(const xd_reason_t *reason);

void xd_set_last_tier(const char *tier);

#endif
