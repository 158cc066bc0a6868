/* Asks the host's OpenMP runtimes what the host has set up. xd links none and loads none: libgomp
 * binds the main thread as it loads, and its threads do not survive a fork. A runtime counts
 * whether it was loaded before or after xd, globally or by a plugin for itself.
 *
 * These functions are for the host's threads; LLVM's runtime would adopt one of xd's own. A signal
 * handler may call them. They cannot fail. */
#ifndef XD_REGISTRY_BASE_OPENMP_H
#define XD_REGISTRY_BASE_OPENMP_H

#include "registry/base/cpu_set.h"

#include <stdbool.h>

typedef struct {
    bool in_parallel; /* the calling thread is in an active parallel region */
    int max_threads;  /* the least omp_get_max_threads; 0 without a runtime, or if `in_parallel` */
    int place_cpus;   /* the CPUs in the union of all places; 0 unless threads are bound */
} xd_openmp_t;

/* Takes a process-wide lock for about 100 ns. */
xd_openmp_t xd_ask_openmp(void);

/* Writes the union of the places, and returns whether there are any. */
bool xd_openmp_places(xd_cpu_set_t *cpus);

/* Takes no lock, but asks only the runtime that was there when xd was loaded. So true is certain,
 * and false is not. */
bool xd_in_linked_openmp_region(void);

#endif
