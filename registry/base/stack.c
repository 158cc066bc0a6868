#include "registry/base/stack.h"

#include <pthread.h>
#include <stdint.h>

enum { AMPLE_BYTES = 1 << 20 };

bool xd_has_ample_stack(void) {
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    const uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left >= AMPLE_BYTES && left <= size;
}
