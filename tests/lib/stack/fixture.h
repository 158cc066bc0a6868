/* Random stacks with their operands, on the host or on the device that XD_TEST_DEVICE names. The
 * reference is a loop of single calls on the CPU, which the tier suites hold to the documented
 * bits. Call these from the test's own thread; any error fails the running test. */
#ifndef XD_TESTS_LIB_STACK_FIXTURE_H
#define XD_TESTS_LIB_STACK_FIXTURE_H

#include "tests/support/gemm/mirror.h"

#include <xd/plan.h>

/* XD_TEST_DEVICE is "cuda", "vulkan", or unset for the host. */
xd_placement_t stack_placement(void);

/* A descriptor for that placement, with reproducible accuracy unless it is Vulkan. */
xd_gemm_desc_t stack_desc(xd_data_t type, const char *trans, double alpha, double beta);

/* What a stack is drawn from. The lists end with a negative number. */
typedef struct {
    const int *faces; /* m and n of each kind of C, in pairs */
    const int *depths;
    int blocks, count; /* of C, and of items */
    int pad;           /* added to each leading dimension; only for batches */
    int pool;          /* elements of A and of B, beyond the largest block */
    bool sorted;       /* the items of each C are consecutive */
    size_t bias_bytes; /* of the descriptor's bias, which is copied to a device */
} recipe_t;

#define LIST(...) ((const int[]){__VA_ARGS__, -1})

typedef struct {
    xd_gemm_desc_t desc; /* with the first item's sizes, as a batch needs them */
    xd_gemm_item_t *items;
    int count, pad;
    matrix_t operands[3], before, expected; /* single columns; C has a gap after each block */
    mirror_t mirrors[3];
    void *bias;     /* on the device */
    char *bases[3]; /* where the library finds the operands */
} sample_stack_t;

/* Every kind of C and every depth occurs, if there are blocks and items enough. */
sample_stack_t draw_stack(xd_gemm_desc_t desc, recipe_t recipe);
void free_stack(sample_stack_t *stack);

/* Copies the operands to new addresses on a device, at another alignment. */
void move_stack(sample_stack_t *stack);

/* Checks that the pinned tier or the placement's own has run, and that C has the loop's bits or, on
 * Vulkan, its values within rounding. Then restores C. */
void expect_loop(sample_stack_t *stack);

/* Checks that C is as it was drawn. */
void expect_untouched(sample_stack_t *stack);

/* The items' offsets and addresses, for batches. An index counts from INDEX_BASE. */
enum { INDEX_BASE = 1 };
typedef struct {
    struct index_record {
        int a, unused, b, c;
    } *indices;
    void **pointers[3];
} lists_t;

lists_t lists_of(const sample_stack_t *stack);
void free_lists(lists_t *lists);

/* A new buffer on the device with a copy of host bytes. */
void *uploaded(const void *host, size_t bytes);

#endif
