/* What the programs of tools/ share. They stop with a message at any failure. */
#ifndef XD_TOOLS_COMMON_H
#define XD_TOOLS_COMMON_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <xd/xd.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Prints "PROGRAM: MESSAGE" to stderr, as by printf, and exits with status 1. */
#define die(...) errx(1, __VA_ARGS__)

/* Ends the program with xd_last_error() unless a call of xd has succeeded. */
static inline void require(bool succeeded) {
    if (!succeeded)
        die("%s", xd_last_error());
}

/* A descriptor with this shape and no options. */
static inline xd_gemm_desc_t desc_of(xd_gemm_shape_t shape) {
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t), .shape = shape};
}

/* Zeroed, and aligned to a cache line. */
void *allocate(size_t bytes);

double seconds(void);

void seed_random(uint64_t seed);
int random_below(int limit);
double random_real(void); /* in [-1, 1) */

/* Sorts the values. */
double median(double values[], int count);

/* The model's name, with the numbers that tell what a virtual machine's name hides. */
const char *cpu_name(void);

/* Of those that this process may run on. */
int core_count(void);

/* Goes on from an earlier hash, or from 0. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
