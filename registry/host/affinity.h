/* The job's CPUs, on which all of xd's threads run: the union of OpenMP's places if there are any,
 * and else the main thread's affinity mask as it was when xd was loaded. The mask of a calling
 * thread would not do, since OMP_PROC_BIND narrows it to one core. Any thread may call these
 * functions. */
#ifndef XD_REGISTRY_HOST_AFFINITY_H
#define XD_REGISTRY_HOST_AFFINITY_H

#include "registry/host/cpu_set.h"

#include <pthread.h>
#include <stdbool.h>

/* The number of the job's CPUs; 1 if the mask could not be read. */
int xd_job_cpu_count(void);

/* Whether the job's CPUs are OpenMP's places. */
bool xd_job_has_places(void);

/* Makes these CPUs the job's. Only registry/host/openmp.c calls it, and only once. `places` must
 * never change or be freed. */
void xd_set_job_places(const xd_cpu_set_t *places);

/* Moves a thread that the caller has just created to the job's CPUs. If the system refuses, it
 * keeps the caller's. */
void xd_move_to_job_cpus(pthread_t thread);

#endif
