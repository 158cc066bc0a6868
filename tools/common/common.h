/* Helpers that the programs in tools/ share. None returns an error: a failure ends the program with
 * a message. The random numbers and cpu_name use global state, and are for one thread only. */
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

/* Returns zeroed memory, aligned to 64 bytes. The caller frees it with free. */
void *allocate(size_t bytes);

/* Reads the monotonic clock. */
double seconds(void);

/* A repeatable sequence of random numbers. */
void seed_random(uint64_t seed);
int random_below(int limit);
double random_real(void); /* in [-1, 1) */

/* Sorts the values in place, and returns their median. `count` must be positive. */
double median(double values[], int count);

/* The CPU's name with its family and model numbers, which identify it even where a virtual machine
 * gives a generic name. The text is in a static buffer, and is safe to put in XML. */
const char *cpu_name(void);

/* The number of CPUs that this process may run on. */
int core_count(void);

/* Makes an empty folder for this user alone, and returns its path. */
char *make_temporary_folder(void);

/* Removes that folder with its files, and frees the path. */
void remove_temporary_folder(char *path);

/* Mixes the bytes into `hash`, which is 0 or the result of an earlier call. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
