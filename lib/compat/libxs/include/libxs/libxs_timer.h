/* LIBXS's timer, in xd's stand-in. Any thread may call it. */
#ifndef XD_LIBXS_TIMER_H
#define XD_LIBXS_TIMER_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned long long libxs_timer_tick_t;

#define libxs_timer_tick xd_libxs_timer_tick
#define libxs_timer_duration xd_libxs_timer_duration

/* The nanoseconds of the monotonic clock. */
XD_API libxs_timer_tick_t xd_libxs_timer_tick(void);

/* The seconds between two ticks, in either order. */
XD_API double xd_libxs_timer_duration(libxs_timer_tick_t tick0, libxs_timer_tick_t tick1);

#ifdef __cplusplus
}
#endif
#endif
