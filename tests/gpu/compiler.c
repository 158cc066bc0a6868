/* A library that, like a driver's compiler, adds an exit handler as it loads and as it works. Each
 * time it then waits for the host's `provoke_exit`. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void provoke_exit(bool loading), build(void);

static _Atomic bool busy;

static void destroy(void) {
    fputs(busy ? "destroyed while busy\n" : "destroyed\n", stderr);
}

static void work(bool loading) {
    busy = true;
    atexit(destroy);
    provoke_exit(loading);
    busy = false;
}

__attribute__((constructor)) static void construct(void) {
    work(true);
}

void build(void) {
    work(false);
}
