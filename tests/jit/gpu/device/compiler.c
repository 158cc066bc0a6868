/* A library that, like a driver's compiler, adds an exit handler as it loads and in its first
 * build. In each step it then calls the host's `provoke_exit`. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void provoke_exit(void), build(void);

static _Atomic bool busy;

static void destroy(void) {
    fputs(busy ? "destroyed while busy\n" : "destroyed\n", stderr);
}

static void work(void) {
    static int steps;
    busy = true;
    if (steps++ < 2)
        atexit(destroy);
    provoke_exit();
    busy = false;
}

__attribute__((constructor)) static void construct(void) {
    work();
}

void build(void) {
    work();
}
