/* A host that does not link libxd, but opens it, and closes it during a compile. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <xd/xd.h>

typedef xd_status_t dgemm_fn(char, char, int, int, int, double, const double *, int, const double *,
                             int, double, double *, int);

int main(int argc, char **argv) {
    static double a[32 * 32] = {2}, c[32 * 32];
    int calls = 0;
    for (int turn = 0; turn < 20 && argc == 2; turn++) {
        void *library = dlopen(argv[1], RTLD_NOW),
             *address = library ? dlsym(library, "xd_dgemm") : NULL;
        if (!address) {
            puts(dlerror());
            return 1;
        }
        dgemm_fn *dgemm;
        memcpy((void *)&dgemm, (const void *)&address, sizeof dgemm);
        for (int i = 0; i < 10; i++, calls++)
            dgemm('N', 'N', 10 + turn, 23, 23, 1, a, 32, a, 32, 1, c, 32);
        dlclose(library);
        nanosleep(&(struct timespec){0, turn * 1000000L}, NULL);
    }
    return calls == 0 || c[0] != 4 * calls;
}
