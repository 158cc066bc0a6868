/* Threads on which compilers and drivers are safe. They have a large stack and the default
 * floating-point environment, and block every signal, so that none meant for the host program is
 * delivered to them or to the threads that a driver starts from them. */
#ifndef XD_REGISTRY_BASE_THREAD_H
#define XD_REGISTRY_BASE_THREAD_H

#include <stdbool.h>

typedef void xd_thread_fn(void *context);

/* False if no thread can be had. The first passes NULL and goes on; the second waits. */
bool xd_start_thread(xd_thread_fn *body);
bool xd_run_aside(xd_thread_fn *body, void *context);

#endif
