#include "registry/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[384];
_Thread_local const char *xd_thread_last_tier;

xd_status_t xd_fail(xd_status_t status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(last_error, sizeof last_error, format, args);
    va_end(args);
    return status;
}

xd_status_t xd_fail_null(const char *name) {
    return xd_fail(XD_ERROR_ARGUMENT, "%s is NULL, but the call needs it", name);
}

xd_status_t xd_prefix_error(xd_status_t status, const char *format, ...) {
    char argument[64], cause[sizeof last_error];
    va_list args;
    va_start(args, format);
    vsnprintf(argument, sizeof argument, format, args);
    va_end(args);
    memcpy(cause, last_error, sizeof cause);
    return xd_fail(status, "%s: %s", argument, cause);
}

__attribute__((format(printf, 3, 0))) static void explain(xd_reason_t *reason, xd_status_t status,
                                                          const char *format, va_list args) {
    vsnprintf(reason->text, sizeof reason->text, format, args);
    reason->status = status;
    reason->quiet = false;
}

bool xd_decline(xd_reason_t *reason, const char *format, ...) {
    va_list args;
    va_start(args, format);
    explain(reason, XD_ERROR_UNAVAILABLE, format, args);
    va_end(args);
    return false;
}

bool xd_give_up(xd_reason_t *reason, xd_status_t status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    explain(reason, status, format, args);
    va_end(args);
    return false;
}

xd_status_t xd_fail_with(const xd_reason_t *reason) {
    return xd_fail(reason->status, "%s", reason->text);
}

const char *xd_last_error(void) {
    return last_error;
}

const char *xd_last_tier(void) {
    return xd_thread_last_tier ? xd_thread_last_tier : "";
}
