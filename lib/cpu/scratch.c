#include "lib/cpu/scratch.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { PAGE = 4096 };

static pthread_key_t key;
static bool have_key;
static _Thread_local size_t capacity;

static void create_key(void) {
    have_key = pthread_key_create(&key, free) == 0;
}

void *xd_scratch(size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (!have_key)
        return NULL;
    void *old = pthread_getspecific(key), *buffer = NULL;
    if (old && capacity >= bytes)
        return old;
    if (posix_memalign(&buffer, PAGE, bytes) != 0)
        return NULL;
    if (pthread_setspecific(key, buffer) != 0) {
        free(buffer);
        return NULL;
    }
    free(old);
    capacity = bytes;
    return buffer;
}
