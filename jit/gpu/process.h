/* Drivers and their compilers survive neither a fork nor their own exit handlers. */
#ifndef XD_JIT_GPU_PROCESS_H
#define XD_JIT_GPU_PROCESS_H

#include "registry/base/error.h"

/* False in the child of a process that had loaded one, or was about to. */
bool xd_may_use_drivers(xd_reason_t *reason);

/* Under the lock of builds, before the driver is initialised. */
void xd_note_driver_loaded(void);

/* Held while a device is opened or a kernel is built and probed. An exit waits for it. */
void xd_builds_lock(void);
void xd_builds_unlock(void);

/* Whenever a GPU may come to be wanted. An exit that begins before a driver is loaded then keeps xd
 * from loading one. */
void xd_watch_for_exit(void);

/* From then on, a GPU is used only where the CPU cannot stand in. */
bool xd_exiting(void);

/* Around a use that could be left to the CPU, which an exit then waits for. False, with nothing to
 * release, once it is exiting. */
bool xd_hold_exit(void);
void xd_release_exit(void);

#endif
