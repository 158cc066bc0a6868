/* Keeps xd's background work out of the host's table of file descriptors.
 *
 * A host may close every descriptor that it does not know, as with closefrom(3), and then open
 * files that get the same numbers. A thread of xd that shared the table would go on to read, write
 * and close the host's files. So xd's threads use files only on a short-lived thread whose table is
 * its own, and holds nothing of the host's but the three standard streams.
 *
 * The caller must not be cancelled in these functions; xd's own threads never are. */
#ifndef XD_REGISTRY_HOST_DESCRIPTORS_H
#define XD_REGISTRY_HOST_DESCRIPTORS_H

#include "registry/base/error.h"
#include "registry/host/thread.h"

/* Runs `body` on such a thread, and waits for it. Every descriptor that it leaves open is closed.
 * Declines without running it if no thread can be had, or if the system refuses it a table. */
bool xd_with_own_descriptors(xd_thread_fn *body, void *context, xd_reason_t *reason);

/* For a `body` that only reads: where xd_with_own_descriptors would decline, `body` runs on the
 * calling thread. */
void xd_with_own_descriptors_if_possible(xd_thread_fn *body, void *context);

/* From within a `body` of xd_with_own_descriptors: runs `work` on the thread that is waiting for
 * that body, and waits for it in turn. A GPU driver's descriptors are valid only there. */
void xd_with_shared_descriptors(xd_thread_fn *work, void *context);

#endif
