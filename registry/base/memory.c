#include "registry/base/memory.h"

#include "registry/base/arith.h"
#include "registry/base/signals.h"

void *xd_malloc(size_t bytes) {
    sigset_t before;
    xd_block_signals(&before);
    void *memory = malloc(bytes);
    xd_restore_signals(&before);
    return memory;
}

void *xd_calloc(size_t count, size_t size) {
    sigset_t before;
    xd_block_signals(&before);
    void *memory = calloc(count, size);
    xd_restore_signals(&before);
    return memory;
}

void *xd_malloc_aligned(size_t bytes) {
    sigset_t before;
    void *memory = NULL;
    xd_block_signals(&before);
    const int error = posix_memalign(&memory, XD_CACHE_LINE, bytes);
    xd_restore_signals(&before);
    return error ? NULL : memory;
}

void xd_free(void *memory) {
    if (!memory)
        return;
    sigset_t before;
    xd_block_signals(&before);
    free(memory);
    xd_restore_signals(&before);
}

void xd_qsort(void *elements, size_t count, size_t size,
              int (*compare)(const void *, const void *)) {
    sigset_t before;
    xd_block_signals(&before);
    qsort(elements, count, size, compare);
    xd_restore_signals(&before);
}
