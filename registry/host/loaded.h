/* What the dynamic loader has put into the process.
 *
 * Nothing here takes the lock that dlopen and dlsym take. A thread holds that one while a plugin's
 * constructor runs, and the constructor may be waiting for the thread that calls xd. */
#ifndef XD_REGISTRY_HOST_LOADED_H
#define XD_REGISTRY_HOST_LOADED_H

#include "registry/base/error.h"

#include <link.h>

/* Declines in a program that was linked with -static, where dlopen brings in a second C library
 * that crashes on any thread but the main one. Declines too in a child that was forked while
 * another thread was inside the loader, which would hang or abort there. */
bool xd_may_load_libraries(xd_reason_t *reason);

/* Calls dl_iterate_phdr, and returns true. Or returns false at once, where that could hang: during
 * a fork, in a child whose list of objects was locked at the fork, and in a signal handler that has
 * interrupted this function. `visit` must not wait for anything. */
bool xd_visit_loaded_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

/* The function of this name that `object` itself exports, or NULL. It is NULL too while another
 * thread is still relocating the object. Call it within xd_visit_loaded_objects, which keeps
 * the object mapped. */
void (*xd_exported_function(const struct dl_phdr_info *object, const char *name))(void);

#endif
