/* For calls into libraries that need more stack than the caller's thread may have. */
#ifndef XD_REGISTRY_BASE_STACK_H
#define XD_REGISTRY_BASE_STACK_H

#include <stdbool.h>

/* Whether a megabyte of this thread's stack is left. False too on a stack that is not the thread's
 * own, such as a coroutine's, since its size is unknown. Any thread may call it. */
bool xd_has_ample_stack(void);

#endif
