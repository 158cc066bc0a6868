/* The stand-in's global lock, its counters, and its record of faults. Everything else in its
 * libcuda.so.1 runs with the lock held. */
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

/* Returns zeroed memory, for free(). Aborts if the host has none. */
void *allocate(size_t size) __attribute__((returns_nonnull));

/* Makes room for one more element in an array of `count` that only `grow` has ever allocated.
 * Aborts if the host has no memory. */
void *grow(void *array, size_t count, size_t element_size) __attribute__((returns_nonnull));

#endif
