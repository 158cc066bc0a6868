#include "registry/base/stack.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { ROOM = 1 << 20, GUARD = 64 << 10 };

/* makecontext passes only ints. */
static _Thread_local struct {
    xd_thread_fn *body;
    void *context;
} errand;

static void begin(void) {
    errand.body(errand.context);
}

/* False too on a stack that is not the thread's own, such as a coroutine's. */
static bool has_room(void) {
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    const uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left >= ROOM && left <= size;
}

static bool run_borrowed(xd_thread_fn *body, void *context) {
    char *memory = mmap(NULL, GUARD + ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    ucontext_t caller, callee;
    volatile bool ran = false;
    if (mprotect(memory + GUARD, ROOM, PROT_READ | PROT_WRITE) == 0 && getcontext(&callee) == 0) {
        callee.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = ROOM};
        callee.uc_link = &caller;
        errand.body = body;
        errand.context = context;
        makecontext(&callee, begin, 0);
        ran = swapcontext(&caller, &callee) == 0;
    }
    munmap(memory, GUARD + ROOM);
    return ran;
}

bool xd_run_with_room(xd_thread_fn *body, void *context) {
    if (!has_room())
        return run_borrowed(body, context);
    body(context);
    return true;
}
