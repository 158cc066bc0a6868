/* A host that does not link libxd, but opens it, and closes it at random moments of its compiles.
 * One of the shapes is heavy enough for a GPU. Usage: unload LIBXD */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xd/xd.h>

typedef xd_status_t dgemm_fn(char, char, int, int, int, double, const double *, int, const double *,
                             int, double, double *, int);

enum { LD = 64, TURNS = 10, CALLS = 10 };

static int open_and_close(const char *path, unsigned seed) {
    static double a[LD * LD] = {2}, c[LD * LD];
    for (int turn = 0; turn < TURNS; turn++) {
        void *library = dlopen(path, RTLD_NOW),
             *address = library ? dlsym(library, "xd_dgemm") : NULL;
        if (!address) {
            puts(dlerror());
            return 1;
        }
        dgemm_fn *dgemm;
        memcpy((void *)&dgemm, (const void *)&address, sizeof dgemm);
        const int size = turn ? 4 + turn : LD;
        for (int i = 0; i < CALLS; i++)
            dgemm('N', 'N', size, size, size, 1, a, LD, a, LD, 1, c, LD);
        nanosleep(&(struct timespec){0, rand_r(&seed) % 30000000}, NULL);
        dlclose(library);
    }
    return c[0] != 4 * TURNS * CALLS;
}

int main(int argc, char **argv) {
    int status = argc != 2;
    for (unsigned life = 0; life < (getenv("XD_TEST_FULL") ? 40U : 3U) && status == 0; life++) {
        const pid_t child = fork();
        if (child == 0)
            return open_and_close(argv[1], life);
        if (waitpid(child, &status, 0) != child || status != 0)
            printf("life %u ended with status %#x\n", life, (unsigned)status);
    }
    return status != 0;
}
