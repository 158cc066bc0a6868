/* For calls into libraries that end the process when memory runs out. */
#ifndef XD_REGISTRY_BASE_HEADROOM_H
#define XD_REGISTRY_BASE_HEADROOM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

/* Whether `bytes` of memory could be mapped now. It reserves nothing, so another thread may still
 * take them. Any thread may call it. */
static inline bool xd_has_headroom(size_t bytes) {
    void *probe = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

#endif
