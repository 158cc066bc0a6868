/* The limit that control groups, of version 1 or 2, put on the process's CPU time. */
#ifndef XD_REGISTRY_HOST_CGROUP_H
#define XD_REGISTRY_HOST_CGROUP_H

/* The least quota of the process's group and its visible ancestors, rounded up to whole CPUs. 0 if
 * there is none, or if it cannot be read. `process` is the folder with the files `cgroup` and
 * `mountinfo`, which outside a test is "/proc/self". It reads them afresh, and allocates. */
int xd_cgroup_cpus(const char *process);

#endif
