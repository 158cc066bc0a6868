#include "lib/cpu/scratch.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { PAGE = 4096 };

static pthread_key_t keys[XD_SCRATCH_USES];
static bool have_keys = true;
static _Thread_local size_t capacity[XD_SCRATCH_USES];

static void create_keys(void) {
    for (int use = 0; use < XD_SCRATCH_USES && have_keys; use++)
        have_keys = pthread_key_create(&keys[use], free) == 0;
}

void *xd_scratch(xd_scratch_use_t use, size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    if (!have_keys)
        return NULL;
    void *old = pthread_getspecific(keys[use]), *buffer = NULL;
    if (old && capacity[use] >= bytes)
        return old;
    if (posix_memalign(&buffer, PAGE, bytes) != 0)
        return NULL;
    if (pthread_setspecific(keys[use], buffer) != 0) {
        free(buffer);
        return NULL;
    }
    free(old);
    capacity[use] = bytes;
    return buffer;
}
