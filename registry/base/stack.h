/* For calls into libraries that need more stack than the caller's thread may have. */
#ifndef XD_REGISTRY_BASE_STACK_H
#define XD_REGISTRY_BASE_STACK_H

#include "registry/base/thread.h"

/* Runs `body` on this thread, and on a borrowed stack if little of its own is left. False if there
 * is no memory for that. */
bool xd_run_with_room(xd_thread_fn *body, void *context);

#endif
