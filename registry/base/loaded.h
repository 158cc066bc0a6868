/* What the dynamic loader has put into the process.
 *
 * Nothing here takes the lock that dlopen and dlsym take. A thread holds that one while a plugin's
 * constructor runs, and the constructor may be waiting for the thread that calls xd. */
#ifndef XD_REGISTRY_BASE_LOADED_H
#define XD_REGISTRY_BASE_LOADED_H

#include "registry/base/error.h"

#include <link.h>
#include <stdint.h>

/* Declines in a program that was linked with -static. There dlopen brings in a second C library,
 * which crashes on any thread but the main one. */
bool xd_may_load_libraries(xd_reason_t *reason);

/* How many objects have been loaded since the start, including those that are gone again. The
 * caller must keep other threads from forking meanwhile, or their child may find the loader's list
 * locked for good. */
uint64_t xd_load_count(void);

/* The function of this name that `object` itself exports, or NULL. It is NULL too while another
 * thread is still relocating the object. Call it from a callback of dl_iterate_phdr, which keeps
 * the object mapped. */
void (*xd_exported_function(const struct dl_phdr_info *object, const char *name))(void);

#endif
