/* A target of libFuzzer, or of replay.c. It aborts where a property fails. */
#ifndef XD_TESTS_FUZZ_H
#define XD_TESTS_FUZZ_H

#ifdef NDEBUG
#error "the targets check with assert, so they need -UNDEBUG"
#endif

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
