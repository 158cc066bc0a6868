#include "registry/problem/gemm/shape.h"

#include "registry/base/descriptor.h"
#include "registry/base/error.h"
#include "registry/problem/gemm/epilogue.h"

#include <math.h>

/* The descriptor's size in the first release. */
enum { FIRST_DESC_SIZE = offsetof(xd_gemm_desc_t, shape) + sizeof(xd_gemm_shape_t) };

/* The largest k for which an i32 sum cannot overflow: each product is at most -128 times -128. */
enum { MAX_I8_DEPTH = INT32_MAX / (128 * 128) };

const char *xd_operand_name(xd_operand_t operand) {
    static const char *const names[XD_OPERANDS] = {"a", "b", "c"};
    return names[operand];
}

xd_storage_t xd_shape_storage(const xd_gemm_shape_t *s, xd_operand_t operand) {
    if (operand == XD_OPERAND_A)
        return s->transa == 'N' ? (xd_storage_t){s->m, s->k, s->lda}
                                : (xd_storage_t){s->k, s->m, s->lda};
    if (operand == XD_OPERAND_B)
        return s->transb == 'N' ? (xd_storage_t){s->k, s->n, s->ldb}
                                : (xd_storage_t){s->n, s->k, s->ldb};
    return (xd_storage_t){s->m, s->n, s->ldc};
}

void xd_shape_tighten(xd_gemm_shape_t *shape, xd_operand_t operand) {
    *xd_shape_ld(shape, operand) = (int)xd_max(1, xd_shape_storage(shape, operand).rows);
}

int64_t xd_shape_extent(const xd_gemm_shape_t *shape, xd_operand_t operand) {
    const xd_storage_t x = xd_shape_storage(shape, operand);
    return x.rows && x.cols ? (int64_t)(x.cols - 1) * x.ld + x.rows : 0;
}

bool xd_shape_needs(const xd_gemm_shape_t *shape, bool imaginary_alpha, xd_operand_t operand) {
    if (shape->m == 0 || shape->n == 0)
        return false;
    return operand == XD_OPERAND_C ||
           (shape->k != 0 && (imaginary_alpha || !xd_is_zero(shape->alpha)));
}

xd_status_t xd_shape_check_operands(const xd_gemm_shape_t *shape, bool imaginary_alpha,
                                    const void *a, const void *b, const void *c) {
    const void *const data[XD_OPERANDS] = {a, b, c};
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++)
        if (!data[operand] && xd_shape_needs(shape, imaginary_alpha, operand))
            return xd_fail_null(xd_operand_name(operand));
    return XD_OK;
}

xd_status_t xd_refuse_letter(const char *name, char letter, const char *choices) {
    if (letter >= ' ' && letter <= '~')
        return xd_fail(XD_ERROR_ARGUMENT, "%s is '%c', but must be %s", name, letter, choices);
    return xd_fail(XD_ERROR_ARGUMENT, "%s is the byte %d, but must be %s", name,
                   (unsigned char)letter, choices);
}

xd_status_t xd_refuse_size(const char *name, int size) {
    return xd_fail(XD_ERROR_ARGUMENT, "%s is %d, but must not be negative", name, size);
}

static xd_status_t check_storage(const xd_gemm_shape_t *shape, xd_operand_t operand) {
    const xd_storage_t x = xd_shape_storage(shape, operand);
    const char *name = xd_operand_name(operand);
    int64_t bytes;
    if (x.ld < 1 || x.ld < x.rows)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "ld%s is %d, but must be at least %d: %s is stored as %d x %d", name, x.ld,
                       (int)xd_max(1, x.rows), name, x.rows, x.cols);
    const int size = operand == XD_OPERAND_C ? xd_type_size(xd_type(shape->datatype)->sum)
                                             : xd_type_size(shape->datatype);
    if (__builtin_mul_overflow(xd_shape_extent(shape, operand), size, &bytes))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "ld%s is %d, so that the extent of the %d columns of %s overflows", name,
                       x.ld, x.cols, name);
    return XD_OK;
}

bool xd_is_integer(double value) {
    return isgreaterequal(value, INT32_MIN) && value <= INT32_MAX && value == (int32_t)value;
}

static xd_status_t check_type(const xd_gemm_shape_t *s) {
    if ((unsigned)s->datatype > XD_DATATYPE_I8)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "datatype is %d (%s), but must be one of XD_DATATYPE_F64, _F32, _C64, _C32, "
                       "_F16, _BF16 and _I8",
                       (int)s->datatype, xd_type(s->datatype)->name);
    if (xd_is_complex(s->datatype) && xd_max(s->m, s->k) > INT32_MAX / 2)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "m is %d and k is %d, but for a complex type both must be below 2^30", s->m,
                       s->k);
    if (s->datatype != XD_DATATYPE_I8)
        return XD_OK;
    if (s->k > MAX_I8_DEPTH)
        return xd_fail(
            XD_ERROR_ARGUMENT,
            "k is %d, but must be at most %d, or an i32 sum of i8 products could overflow", s->k,
            MAX_I8_DEPTH);
    if (!xd_is_integer(s->alpha) || !xd_is_integer(s->beta))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "alpha is %g and beta is %g, but for i8 both must be values of an i32",
                       s->alpha, s->beta);
    return XD_OK;
}

static bool is_transpose(char letter) {
    return letter == 'N' || letter == 'T' || letter == 'C';
}

xd_status_t xd_shape_check(const xd_gemm_shape_t *shape) {
    xd_status_t status = check_type(shape);
    if (status != XD_OK)
        return status;
    if (!is_transpose(shape->transa))
        return xd_refuse_letter("transa", shape->transa, "'N', 'T' or 'C'");
    if (!is_transpose(shape->transb))
        return xd_refuse_letter("transb", shape->transb, "'N', 'T' or 'C'");
    if (shape->m < 0)
        return xd_refuse_size("m", shape->m);
    if (shape->n < 0)
        return xd_refuse_size("n", shape->n);
    if (shape->k < 0)
        return xd_refuse_size("k", shape->k);
    for (xd_operand_t operand = 0; operand < XD_OPERANDS && status == XD_OK; operand++)
        status = check_storage(shape, operand);
    return status;
}

xd_gemm_shape_t xd_shape_normalised(const xd_gemm_shape_t *s) {
    return xd_shape(s->datatype, s->transa, s->transb, s->m, s->n, s->k, s->lda, s->ldb, s->ldc,
                    xd_rounded(s->datatype, s->alpha), xd_rounded(s->datatype, s->beta));
}

xd_status_t xd_check_accuracy(xd_accuracy_t accuracy) {
    if ((unsigned)accuracy <= XD_ACCURACY_FULL)
        return XD_OK;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "accuracy is %d, but must be one of XD_ACCURACY_DEFAULT, _REPRODUCIBLE, "
                   "_REDUCED and _FULL",
                   (int)accuracy);
}

xd_status_t xd_check_placement(xd_placement_t placement) {
    if ((unsigned)placement <= XD_PLACEMENT_VULKAN)
        return XD_OK;
    return xd_fail(
        XD_ERROR_ARGUMENT,
        "placement is %d, but must be one of XD_PLACEMENT_HOST, _DEVICE, _CUDA and _VULKAN",
        (int)placement);
}

xd_status_t xd_read_desc(const xd_gemm_desc_t *desc, xd_gemm_desc_t *read) {
    xd_status_t status = xd_check_descriptor(desc, "xd_gemm_desc_t", FIRST_DESC_SIZE,
                                             offsetof(xd_gemm_desc_t, reserved));
    if (status != XD_OK)
        return status;
    *read = (xd_gemm_desc_t){.size = 0};
    memcpy(read, desc, desc->size < sizeof *read ? desc->size : sizeof *read);
    read->shape = xd_shape_normalised(&desc->shape);
    read->alpha_imaginary = xd_rounded(read->shape.datatype, read->alpha_imaginary);
    read->beta_imaginary = xd_rounded(read->shape.datatype, read->beta_imaginary);
    /* Kernels multiply by the real part of a purely imaginary scalar. That part is set to -0, which
     * fixes the sign of a result that is zero. No decision depends on its sign. */
    if (read->alpha_imaginary != 0 && read->shape.alpha == 0)
        read->shape.alpha = -0.0;
    if (read->beta_imaginary != 0 && read->shape.beta == 0)
        read->shape.beta = -0.0;
    status = xd_check_accuracy(read->accuracy);
    if (status == XD_OK)
        status = xd_check_placement(read->placement);
    return status ? status : xd_check_epilogue(read);
}

xd_status_t xd_check_datatype(xd_data_t datatype, xd_data_t given) {
    if (datatype == given)
        return XD_OK;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "the arrays have the datatype %d, but must have the datatype %d of the dispatch",
                   (int)given, (int)datatype);
}
