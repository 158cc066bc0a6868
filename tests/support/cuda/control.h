/* The one lock, and the record of what has gone wrong. All else in libcuda.so.1 runs under it. */
#ifndef XD_TESTS_CUDA_CONTROL_H
#define XD_TESTS_CUDA_CONTROL_H

#include <cuda.h>
#include <stddef.h>

#include "tests/support/cuda/stand_in.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Holds the lock until the end of the enclosing block. */
#define LOCK() __attribute__((cleanup(unlock), unused)) const bool locked = lock()
bool lock(void);
void unlock(const bool *locked);

extern stand_in_live_t live;
extern stand_in_counters_t counters;

/* Counts a call. Returns the code to fail it with, or 0. */
int intercept(const char *function);

/* Prints a line and returns `code`, which sticks if it would on a real device. */
CUresult fault(CUresult code, const char *format, ...) __attribute__((format(printf, 2, 3)));

CUresult sticky_error(void);

/* These abort if the host has no memory. The first gives zeros; the second makes room for one more
 * in an array of `count` elements that only it has sized. */
void *allocate(size_t size) __attribute__((returns_nonnull));
void *grow(void *array, size_t count, size_t element_size) __attribute__((returns_nonnull));

#endif
