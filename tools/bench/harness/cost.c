#include "cost.h"

#include "../../common/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

cost_t cost_of(void (*work)(int), int amount, bool jit) {
    const double start = seconds();
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        if (!jit)
            setenv("XD_GEMM_JIT_MAX", "0", 1);
        work(amount);
        _exit(0);
    }
    struct rusage use;
    int status = 0;
    if (child < 0 || wait4(child, &status, 0, &use) != child || status != 0)
        die("the measured process has failed");
    return (cost_t){seconds() - start,
                    (double)(use.ru_utime.tv_sec + use.ru_stime.tv_sec) +
                        1e-6 * (double)(use.ru_utime.tv_usec + use.ru_stime.tv_usec),
                    (double)use.ru_maxrss / 1024};
}
