/* Asks the host's OpenMP runtimes what the host has set up. xd links none and loads none: libgomp
 * binds the main thread as it loads, and its threads do not survive a fork. A runtime counts
 * whether it was loaded before or after xd, globally or by a plugin for itself.
 *
 * Any thread may call these functions, and so may a signal handler, but not with a lock of xd's
 * held: LLVM's runtime has locks of its own, which a fork takes first. They cannot fail. On xd's
 * own threads, which LLVM's runtime would adopt, they answer as if there were no runtime. */
#ifndef XD_REGISTRY_HOST_OPENMP_H
#define XD_REGISTRY_HOST_OPENMP_H

#include <stdbool.h>

typedef struct {
    bool in_parallel; /* the calling thread is in an active parallel region, or may be */
    int max_threads;  /* unless `in_parallel`: the least omp_get_max_threads; 0 without a runtime */
} xd_openmp_t;

/* Also does what xd_find_openmp_places does. It holds the lock of dl_iterate_phdr for a moment. */
xd_openmp_t xd_ask_openmp(void);

/* If a runtime binds its threads, makes its places the job's CPUs for good. Call it before starting
 * a thread. */
void xd_find_openmp_places(void);

/* Takes no lock, but asks only the runtime that was there when xd was loaded. So true is certain,
 * and false is not. */
bool xd_in_linked_openmp_region(void);

#endif
