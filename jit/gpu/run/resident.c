#include "jit/gpu/run/resident.h"

#include "jit/config.h"
#include "jit/gpu/gemm/sizes.h"

#include <inttypes.h>
#include <stdlib.h>

/* The matrices of one operand. A column has `height` bytes, columns are `pitch` bytes apart, and a
 * matrix spans `extent` bytes. `all` spans the matrices of every item. */
typedef struct {
    int64_t height, pitch, extent;
    int cols;
    xd_address_range_t all;
} blocks_t;

static bool check_operand(const xd_device_t *device, const xd_batch_t *batch, xd_operand_t operand,
                          const char *const *names, blocks_t *blocks, xd_reason_t *reason) {
    const xd_gemm_shape_t shape = xd_config_device_shape(batch->config, false);
    const xd_storage_t x = xd_shape_storage(&shape, operand);
    const int64_t size = xd_element_size(batch->config, operand);
    /* A GEMV's kernel loads the parts of a complex number one by one, and a GEMM's both at once. */
    const int64_t alignment = names ? size / xd_type(shape.datatype)->parts : size;
    const bool strided = batch->form == XD_BATCH_STRIDES;
    *blocks = (blocks_t){x.rows * size,
                         x.ld * size,
                         xd_shape_extent(&shape, operand) * size,
                         x.cols,
                         {UINTPTR_MAX, 0}};
    xd_address_range_t known = {0, 0};
    /* For a strided batch, it is enough to check the first item, and then the span from there to
     * the last. */
    for (int64_t i = 0; blocks->extent && i < batch->count;
         i += strided ? xd_max(1, batch->count - 1) : 1) {
        const xd_address_t begin = xd_batch_address(batch, operand, i),
                           end = begin + (uint64_t)blocks->extent;
        blocks->all.begin = begin < blocks->all.begin ? begin : blocks->all.begin;
        blocks->all.end = end > blocks->all.end ? end : blocks->all.end;
        const xd_address_range_t span =
            strided && i > 0 ? blocks->all : (xd_address_range_t){begin, end};
        xd_reason_t cause;
        if (xd_device_holds_elements(device, span, alignment, &known, &cause))
            continue;
        if (names)
            return xd_give_up(reason, cause.status, "%s is %p: %s", names[operand],
                              xd_pointer(begin), cause.text);
        return xd_give_up(reason, cause.status, "%s of item %" PRId64 " is %p: %s",
                          xd_operand_name(operand), i, xd_pointer(begin), cause.text);
    }
    return true;
}

/* Whether a matrix of C shares an element with a matrix of x that begins `distance` bytes before
 * it. */
static bool intersects(const blocks_t *c, const blocks_t *x, int64_t distance) {
    for (int col = 0; col < c->cols; col++) {
        const int64_t top = distance + col * c->pitch;
        /* The first column of x that ends after this column of C begins. */
        const int64_t other = top < x->height ? 0 : (top - x->height) / x->pitch + 1;
        if (other < x->cols && other * x->pitch < top + c->height)
            return true;
    }
    return false;
}

static int by_address(const void *x, const void *y) {
    const xd_address_t first = *(const xd_address_t *)x, second = *(const xd_address_t *)y;
    return (first > second) - (first < second);
}

/* Whether the matrix of x at `begin` shares an element with any C. `sorted` holds the address of
 * each distinct C, in ascending order. */
static bool meets_any(const xd_address_t *sorted, int64_t count, const blocks_t *c,
                      const blocks_t *x, xd_address_t begin) {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (sorted[middle] + (uint64_t)c->extent <= begin)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && sorted[low] < begin + (uint64_t)x->extent; low++)
        if (intersects(c, x, (int64_t)(sorted[low] - begin)))
            return true;
    return false;
}

static bool check_apart(const xd_batch_t *batch, const blocks_t blocks[], xd_operand_t operand,
                        const char *const *names, xd_reason_t *reason) {
    const blocks_t *c = &blocks[XD_OPERAND_C], *x = &blocks[operand];
    if (x->all.end <= c->all.begin || c->all.end <= x->all.begin)
        return true;
    xd_address_t *sorted = calloc((size_t)batch->count, sizeof *sorted);
    if (!sorted)
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for the check of a batch");
    for (int64_t i = 0; i < batch->count; i++)
        sorted[i] = xd_batch_address(batch, XD_OPERAND_C, i);
    qsort(sorted, (size_t)batch->count, sizeof *sorted, by_address);
    int64_t distinct = 1, item = 0;
    for (int64_t i = 1; i < batch->count; i++)
        if (sorted[i] != sorted[distinct - 1])
            sorted[distinct++] = sorted[i];
    while (item < batch->count &&
           !meets_any(sorted, distinct, c, x, xd_batch_address(batch, operand, item)))
        item++;
    free(sorted);
    if (names && item < batch->count)
        return xd_give_up(reason, XD_ERROR_ARGUMENT,
                          "%s overlaps %s, but must share no element with it", names[operand],
                          names[XD_OPERAND_C]);
    return item == batch->count ||
           xd_give_up(reason, XD_ERROR_ARGUMENT,
                      "%s of item %" PRId64 " overlaps c, but must share no element with it",
                      xd_operand_name(operand), item);
}

bool xd_check_resident(const xd_device_t *device, const xd_batch_t *batch, const char *const *names,
                       xd_reason_t *reason) {
    blocks_t blocks[XD_OPERANDS] = {{.cols = 0}};
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++)
        if ((!names || names[operand]) &&
            !check_operand(device, batch, operand, names, &blocks[operand], reason))
            return false;
    return check_apart(batch, blocks, XD_OPERAND_A, names, reason) &&
           check_apart(batch, blocks, XD_OPERAND_B, names, reason);
}

bool xd_check_bias(const xd_device_t *device, const xd_gemm_config_t *config, xd_reason_t *reason) {
    const void *bias = xd_config_state(config)->values.bias;
    const xd_address_range_t span = {(xd_address_t)bias,
                                     (xd_address_t)bias + xd_bias_bytes(config)};
    xd_reason_t cause;
    const int size = xd_type_size(xd_type(config->shape.datatype)->sum);
    return xd_device_holds_elements(device, span, size, &(xd_address_range_t){0, 0}, &cause) ||
           xd_give_up(reason, cause.status, "epilogue.bias is %p: %s", bias, cause.text);
}
