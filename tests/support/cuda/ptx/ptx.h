/* An interpreter for the PTX that NVRTC emits. Call with the lock of control.h held, so that it
 * runs one kernel at a time. It reports errors through `fault`. */
#ifndef XD_TESTS_CUDA_PTX_H
#define XD_TESTS_CUDA_PTX_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t start, size;
} span_t;

typedef struct instruction instruction_t;

typedef struct {
    char *name;
    uint32_t max_threads;
    uint32_t parameter_bytes, local_bytes, shared_bytes; /* shared_bytes omits dynamic memory */
    uint32_t register_count;
    span_t *parameters;
    span_t *variables; /* in shared memory */
    struct constant *constants;
    instruction_t *code;
    size_t parameter_count, variable_count, constant_count, length;
} kernel_t;

typedef struct {
    int arch;
    kernel_t *kernels;
    size_t kernel_count;
} program_t;

typedef struct {
    const kernel_t *kernel;
    int device;
    unsigned grid[3], block[3], dynamic_shared_bytes;
    unsigned char parameters[];
} launch_t;

/* The text has passed ptxas. If any of it is unknown here, reports a fault and returns NULL. */
program_t *parse_program(const char *text);
void free_program(program_t *program);

/* Stops at the first fault, which is sticky. */
void run_kernel(const launch_t *launch);

#endif
