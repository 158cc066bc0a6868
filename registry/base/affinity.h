/* The job's CPUs, on which all of xd's threads run: the union of OpenMP's places if there are any,
 * and else the main thread's affinity mask as it was when xd was loaded. The mask of a calling
 * thread would not do, since OMP_PROC_BIND narrows it to one core. */
#ifndef XD_REGISTRY_BASE_AFFINITY_H
#define XD_REGISTRY_BASE_AFFINITY_H

#include <pthread.h>

/* The CPUs in the mask at the start; 1 if it could not be read. */
int xd_cpus_at_start(void);

/* Moves a thread that the caller has just created to the job's CPUs. If the system refuses, it
 * keeps the caller's. The caller must be a thread of the host. */
void xd_move_to_job_cpus(pthread_t thread);

#endif
