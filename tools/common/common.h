/* What the programs of tools/ share. They stop with a message at any failure. */
#ifndef XD_TOOLS_COMMON_H
#define XD_TOOLS_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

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
