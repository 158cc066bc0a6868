/* The one thread that builds kernels, and the one lock that guards its queue and every addition to
 * a registry. The lock is never held during a build. Both come through a fork whole. */
#ifndef XD_REGISTRY_WORKER_H
#define XD_REGISTRY_WORKER_H

#include "registry/slot.h"

/* While a thread holds the lock, its signals are blocked and it cannot be cancelled. */
void xd_lock(void);
void xd_unlock(void);

bool xd_worker_running(void);

/* To be called again after loading a driver. The latest handlers of a fork run first, and a
 * driver's may take locks that the build in progress needs before it can end. */
void xd_watch_forks(void);

/* For a tier's `open`, just before it loads a library; from then on, a fork waits for the `open`.
 * This first waits until the dynamic loader is free. A constructor under dlopen can therefore fork
 * at once, though it keeps the library from loading. */
void xd_begin_loading(void);

/* The rest are called with the lock held. */

void xd_worker_enqueue(xd_slot_t *slot);

/* Sees to it that the queue is served. If no thread can be had, its slots settle unpromoted. */
void xd_worker_start(void);

/* Wait until a slot has settled, or all that a registry has queued. */
void xd_worker_await(xd_slot_t *slot);
void xd_worker_await_registry(const xd_registry_t *registry);

/* Waits for the build in progress. No other starts until the lock is released. One that offloads
 * goes on: a driver may need the dynamic loader, whose lock the caller may hold. */
void xd_worker_pause(void);

/* The same, and drops a registry's slots from the queue. If one is still being built, it is
 * returned, and is then the worker's to destroy. */
xd_slot_t *xd_worker_cancel(const xd_registry_t *registry);

#endif
