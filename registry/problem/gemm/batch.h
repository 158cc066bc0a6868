/* A checked batch of one config, in whichever form its items were given. A batch borrows its config
 * and the caller's arrays, and so is valid only during the call. Any number of threads may read it.
 * The functions here check nothing. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_BATCH_H
#define XD_REGISTRY_PROBLEM_GEMM_BATCH_H

#include "registry/problem/gemm/shape.h"

typedef enum { XD_BATCH_POINTERS, XD_BATCH_INDICES, XD_BATCH_STRIDES } xd_batch_form_t;

/* Where the items of one operand lie. Every address is 0 for an operand that the product never
 * touches. */
typedef struct {
    uintptr_t base;   /* the address at index 0, or of item 0 */
    const char *list; /* pointers or indices */
    int64_t step;     /* bytes from one entry of the list, or one item, to the next */
    int64_t size;     /* the bytes of an element; only for XD_BATCH_INDICES */
} xd_source_t;

/* In these, `size` is the bytes of an element, and the other arguments are those of <xd/batch.h>.
 */

XD_INLINE xd_source_t xd_pointer_source(const void *const *list) {
    return (xd_source_t){.list = (const char *)list, .step = sizeof *list};
}

XD_INLINE xd_source_t xd_stride_source(const void *base, int64_t stride, int64_t size) {
    return (xd_source_t){.base = (uintptr_t)base, .step = stride * size};
}

XD_INLINE xd_source_t xd_index_source(const void *base, const int *list, int index_stride,
                                      int index_base, int64_t size) {
    return (xd_source_t){(uintptr_t)base - (uintptr_t)(index_base * size), (const char *)list,
                         index_stride, size};
}

typedef struct {
    const xd_gemm_config_t *config;
    xd_batch_form_t form;
    xd_source_t source[XD_OPERANDS];
    int64_t count;
    bool distinct; /* no C repeats */
} xd_batch_t;

/* The address of one item's operand. With a constant `form`, the branches compile away. */
XD_INLINE uintptr_t xd_source_address(const xd_source_t *source, int64_t item,
                                      const xd_batch_form_t form) {
    uintptr_t at = source->base;
    if (form == XD_BATCH_POINTERS) {
        memcpy(&at, source->list + item * source->step, sizeof at);
    } else if (form == XD_BATCH_INDICES) {
        int index; /* it may stand in a packed record */
        memcpy(&index, source->list + item * source->step, sizeof index);
        at += (uintptr_t)(index * source->size);
    } else {
        at += (uintptr_t)(item * source->step);
    }
    return at;
}

XD_INLINE uintptr_t xd_batch_address(const xd_batch_t *batch, xd_operand_t operand, int64_t item) {
    return xd_source_address(&batch->source[operand], item, batch->form);
}

static inline xd_batch_t xd_batch_of_one(const xd_gemm_config_t *config, const void *a,
                                         const void *b, void *c) {
    return (xd_batch_t){config,
                        XD_BATCH_STRIDES,
                        {{.base = (uintptr_t)a}, {.base = (uintptr_t)b}, {.base = (uintptr_t)c}},
                        1,
                        true};
}

#endif
