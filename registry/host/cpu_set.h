/* A set of CPUs for sched_getaffinity and its kin, which refuse a plain cpu_set_t on a machine with
 * more than 1024 CPUs. */
#ifndef XD_REGISTRY_HOST_CPU_SET_H
#define XD_REGISTRY_HOST_CPU_SET_H

#include <sched.h>

enum { XD_MAX_CPUS = 8192 }; /* the most that Linux can be built for */

/* Pass `mask` and its size to the CPU_*_S macros. */
typedef struct {
    cpu_set_t mask[XD_MAX_CPUS / CPU_SETSIZE];
} xd_cpu_set_t;

#endif
