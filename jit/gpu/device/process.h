/* Keeps GPU drivers clear of the host's forks and exits. A driver survives neither a fork, nor its
 * own exit handlers while another thread is inside it.
 *
 * So an exit must wait for xd's work on a GPU before those handlers run. On the main thread it does
 * so in a hook that glibc runs before all handlers. Any other thread has only exit handlers, which
 * run newest first, so xd adds one after each step in which a driver adds its own. An exit on such
 * a thread during one of those steps is not safe; docs/gpu.md says so to users.
 *
 * Any thread may call these functions. */
#ifndef XD_JIT_GPU_DEVICE_PROCESS_H
#define XD_JIT_GPU_DEVICE_PROCESS_H

#include "registry/base/error.h"

/* Declines in the child of a process that had loaded a driver, or was about to. */
bool xd_may_use_drivers(xd_reason_t *reason);

/* The build lock is held while a device is opened or a kernel is built and probed. An exit waits
 * for it. */
void xd_builds_lock(void);
void xd_builds_unlock(void);

/* Call under the build lock, after loading a library of a driver and before initialising it. */
void xd_note_driver_loaded(void);

/* Call under the build lock, at each use of a compiler. `*compiled` is that compiler's flag, which
 * is false before its first use. */
void xd_note_compile(bool *compiled);

/* Call whenever a GPU may come to be wanted. An exit that begins on any thread before a driver is
 * loaded then keeps xd from loading one. */
void xd_watch_for_exit(void);

/* Adds the exit hook if this is the main thread and it has none yet, as when another thread loaded
 * xd. It may take the dynamic loader's lock, so the caller must hold none of xd's locks. */
void xd_watch_main_thread(void);

/* Whether the main thread has the exit hook. It stays true, except in the child of a fork on
 * another thread. */
bool xd_main_thread_is_watched(void);

/* Declines unless the main thread has the exit hook. */
bool xd_main_exit_waits(xd_reason_t *reason);

/* Once this is true, a GPU is used only where the CPU cannot stand in. */
bool xd_exiting(void);

/* xd_hold_exit and xd_release_exit bracket GPU work that the CPU could do instead, and an exit
 * waits for that work. Once the process is exiting, xd_hold_exit returns false, and there is
 * nothing to release. */
bool xd_hold_exit(void);
void xd_release_exit(void);

#endif
