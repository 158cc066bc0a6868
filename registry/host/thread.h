/* Starts xd's own threads. They run on the job's CPUs, with a stack that suffices for a compiler
 * and with the default floating-point environment. They block signals as xd_block_signals does, so
 * that none meant for the host is delivered to them or to the threads that a driver starts from
 * them. Any thread may call these functions. */
#ifndef XD_REGISTRY_HOST_THREAD_H
#define XD_REGISTRY_HOST_THREAD_H

#include <pthread.h>
#include <stdbool.h>

typedef void xd_thread_fn(void *context);

/* Starts `body` on a thread that ps and top show as `name`, a literal of at most 15 letters. The
 * thread must be joined or detached. False if none can be had. */
bool xd_start_thread(pthread_t *thread, const char *name, xd_thread_fn *body, void *context);

/* Runs `body` on a new thread, and waits for it. False if none can be had. */
bool xd_run_on_new_thread(xd_thread_fn *body, void *context);

/* At exit, joins a thread that has been told to end, so that a leak checker finds none of its
 * memory. Rather than hold up the exit, it returns false after a second. */
bool xd_join_at_exit(pthread_t thread);

/* Whether the calling thread was started by this file. */
bool xd_on_own_thread(void);

#endif
