/* What each element type is made of. Kernels compute in lanes of f64, f32 or i32. The functions
 * here keep no state and cannot fail. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_TYPES_H
#define XD_REGISTRY_PROBLEM_GEMM_TYPES_H

#include "registry/base/arith.h"

#include <stdbool.h>
#include <xd/gemm.h>

typedef struct {
    const char *name;
    int size;
    xd_data_t sum, lane;
    int parts; /* the lanes of one sum */
} xd_type_t;

/* A constant, never NULL. A value outside xd_data_t gets the entry named "unknown". */
XD_INLINE const xd_type_t *xd_type(xd_data_t type) {
    static const xd_type_t types[] = {
        {"f64", 8, XD_DATATYPE_F64, XD_DATATYPE_F64, 1},
        {"f32", 4, XD_DATATYPE_F32, XD_DATATYPE_F32, 1},
        {"c64", 16, XD_DATATYPE_C64, XD_DATATYPE_F64, 2},
        {"c32", 8, XD_DATATYPE_C32, XD_DATATYPE_F32, 2},
        {"f16", 2, XD_DATATYPE_F32, XD_DATATYPE_F32, 1},
        {"bf16", 2, XD_DATATYPE_F32, XD_DATATYPE_F32, 1},
        {"i8", 1, XD_DATATYPE_I32, XD_DATATYPE_I32, 1},
        {"u8", 1, XD_DATATYPE_I32, XD_DATATYPE_I32, 1},
        {"i32", 4, XD_DATATYPE_I32, XD_DATATYPE_I32, 1},
        {"unknown", 8, XD_DATATYPE_F64, XD_DATATYPE_F64, 1},
    };
    return &types[xd_min((unsigned)type, XD_DATATYPE_I32 + 1)];
}

XD_INLINE int xd_type_size(xd_data_t type) {
    return xd_type(type)->size;
}

/* Whether the type is f64 or f32, which kernels read as it lies in memory. Other types are first
 * lowered, that is, packed into words that are each one lane wide. */
XD_INLINE bool xd_is_plain(xd_data_t type) {
    return (unsigned)type <= XD_DATATYPE_F32;
}

XD_INLINE bool xd_is_complex(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32;
}

XD_INLINE bool xd_is_half(xd_data_t type) {
    return type == XD_DATATYPE_F16 || type == XD_DATATYPE_BF16;
}

/* The type of C. */
XD_INLINE xd_data_t xd_output_type(xd_data_t type, xd_output_t output) {
    switch (output) {
    case XD_OUTPUT_F16: return XD_DATATYPE_F16;
    case XD_OUTPUT_BF16: return XD_DATATYPE_BF16;
    case XD_OUTPUT_I8: return XD_DATATYPE_I8;
    case XD_OUTPUT_U8: return XD_DATATYPE_U8;
    default: return xd_type(type)->sum;
    }
}

/* Reads data[index], of f64 or f32. */
XD_INLINE double xd_number_at(xd_data_t type, const void *data, int64_t index) {
    return type == XD_DATATYPE_F64 ? ((const double *)data)[index] : ((const float *)data)[index];
}

/* Writes data[index], of f64 or f32. */
XD_INLINE void xd_put_number(xd_data_t type, void *data, int64_t index, double value) {
    if (type == XD_DATATYPE_F64)
        ((double *)data)[index] = value;
    else
        ((float *)data)[index] = (float)value;
}

/* Rounds `value` to f32 if the type's lanes are f32, and otherwise returns it unchanged. */
XD_INLINE double xd_rounded(xd_data_t type, double value) {
    if (xd_type(type)->lane != XD_DATATYPE_F32)
        return value;
    /* GCC 12's vectoriser drops a plain cast to float and back. */
    const volatile float narrow = (float)value;
    return narrow;
}

#endif
