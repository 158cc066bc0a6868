/* Whether a core is free for the compiler, so that its time is not the program's. Other jobs on the
 * same CPUs are not seen, but the other ranks of an MPI job are. These functions cannot fail. */
#ifndef XD_REGISTRY_HOST_SPARE_CORE_H
#define XD_REGISTRY_HOST_SPARE_CORE_H

#include <stdbool.h>

/* Finds how many cores this process has to itself: the job's CPUs or the cgroup's quota, shared
 * among the node's ranks. Until it has run, there is one. It may read files and ask OpenMP, so hold
 * no lock of xd's. */
void xd_count_own_cores(void);

/* Whether the process has more than one core to itself. Any thread may call it. */
bool xd_may_have_spare_core(void);

/* Whether the process has lately left most of a core unused, if the calling thread is not counted.
 * Only the worker may call it. `first` says that this thread has not called it before; the previous
 * answer then holds until enough time has passed, and at first that is yes. */
bool xd_has_spare_core(bool first);

#endif
