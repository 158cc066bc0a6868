#include "lib/cpu/scratch.h"

#include "registry/base/signals.h"

#include <stdlib.h>

enum { PAGE = 4096 };

typedef struct {
    void *data;
    size_t capacity;
    volatile sig_atomic_t taken;
} buffer_t;

static _Thread_local buffer_t buffers[XD_SCRATCH_USES];
static pthread_key_t key; /* its destructor frees a thread's buffers */
static bool have_key;

static void free_buffers(void *unused) {
    (void)unused;
    sigset_t before;
    xd_block_signals(&before);
    for (buffer_t *buffer = buffers; buffer < buffers + XD_SCRATCH_USES; buffer++) {
        free(buffer->data);
        *buffer = (buffer_t){NULL, 0, false};
    }
    xd_restore_signals(&before);
}

static void create_key(void) {
    have_key = pthread_key_create(&key, free_buffers) == 0;
}

static bool grow(buffer_t *buffer, size_t bytes) {
    static xd_once_t once;
    xd_once(&once, create_key);
    sigset_t before;
    xd_block_signals(&before);
    void *data = NULL;
    const bool grown = have_key && pthread_setspecific(key, buffers) == 0 &&
                       posix_memalign(&data, PAGE, bytes) == 0;
    if (grown) {
        free(buffer->data);
        buffer->data = data;
        buffer->capacity = bytes;
    }
    xd_restore_signals(&before);
    return grown;
}

void *xd_scratch_take(xd_scratch_use_t use, size_t bytes) {
    buffer_t *buffer = &buffers[use];
    if (buffer->taken)
        return NULL;
    buffer->taken = true;
    atomic_signal_fence(memory_order_seq_cst);
    if ((buffer->data && buffer->capacity >= bytes) || grow(buffer, bytes))
        return buffer->data;
    buffer->taken = false;
    return NULL;
}

void xd_scratch_return(xd_scratch_use_t use, const void *buffer) {
    atomic_signal_fence(memory_order_seq_cst);
    if (buffer && buffer == buffers[use].data)
        buffers[use].taken = false;
}
