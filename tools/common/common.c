#include "common.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t state = 1;

void die(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(1);
}

void *allocate(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, 64, bytes ? bytes : 1) != 0)
        die("out of memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void seed_random(uint64_t seed) {
    state = seed;
}

static uint64_t next_random(void) {
    state = state * 2862933555777941757 + 3037000493;
    return state ^ state >> 29;
}

int random_below(int limit) {
    return (int)((next_random() >> 32) * (uint64_t)limit >> 32);
}

double random_real(void) {
    return (double)(int64_t)next_random() * 0x1p-63;
}

static int compare(const void *x, const void *y) {
    const double a = *(const double *)x, b = *(const double *)y;
    return (a > b) - (a < b);
}

double median(double values[], int count) {
    qsort(values, (size_t)count, sizeof values[0], compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
