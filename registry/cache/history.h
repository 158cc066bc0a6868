/* What earlier processes have left in the disk cache's folder about each kernel: whether it is
 * there, and how much time they would have saved with it. Kernels are known here by an id that can
 * be computed without loading a compiler. It is never 0.
 *
 * The history only decides when a kernel is built, so none of these functions reports an error. */
#ifndef XD_REGISTRY_CACHE_HISTORY_H
#define XD_REGISTRY_CACHE_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    float missed; /* nanoseconds */
    bool cached;
} xd_history_t;

/* Reads the folder. Only the worker may call it, and not once another thread may be calling
 * xd_history_find. */
void xd_history_load(void);

/* Whether xd_history_find may be called. It is true from the start if the cache is off. Any thread
 * may call this and the next two. */
bool xd_history_is_loaded(void);

xd_history_t xd_history_find(uint64_t id);

/* Notes that this process has found or stored the kernel in the cache. */
void xd_history_note_cached(uint64_t id);

enum { XD_KIND_SIZE = 32 };

/* Returns the `kind` for xd_cache_fetch that makes a kernel's file show its id. */
const char *xd_history_kind(char out[XD_KIND_SIZE], uint64_t id, const char *kind);

/* Remembers a missed saving for xd_history_write. Of very many, the largest are kept. No two calls
 * of this function or of xd_history_write may run at once. */
void xd_history_add(uint64_t id, double missed);

/* At exit: adds the remembered savings to the folder, in one write. It writes nothing if they come
 * to under a millisecond, since such a run would lose more by loading the kernels. */
void xd_history_write(void);

#endif
