/* xd-demo: three typical jobs, each timed and checked. */
#include "demo.h"

#include "../common/common.h"

#include <stdio.h>

enum { ROUNDS = 21 };

double time_of(void (*prepare)(void), void (*work)(void)) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        if (prepare)
            prepare();
        const double start = seconds();
        work();
        times[round] = seconds() - start;
    }
    return median(times, ROUNDS);
}

int main(void) {
    require(xd_isa() != NULL);
    printf("xd %s on one core of %s, with %s\n", xd_version(), cpu_name(), xd_isa());
    show_block_sparse_product();
    show_operator();
    show_solves();
    puts("\nResults checked.");
    return 0;
}
