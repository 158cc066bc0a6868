/* Element types, statuses and what each thread can ask about its last call. */
#ifndef XD_BASE_H
#define XD_BASE_H

#include <stddef.h>
#include <stdint.h>

/* noplt, because a jump through the PLT costs a tenth of the time of the smallest products. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define XD_API __attribute__((visibility("default"), noplt))
#elif __has_attribute(visibility)
#define XD_API __attribute__((visibility("default")))
#endif
#endif
#ifndef XD_API
#define XD_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The type of A and B. C, alpha and beta have the type of the sums, which is the type of A and B,
 * except that it is f32 for F16 and BF16, and i32 for I8. A GEMM refuses U8 and I32. */
typedef enum xd_data_t {
    XD_DATATYPE_F64,
    XD_DATATYPE_F32,
    XD_DATATYPE_C64, /* two f64: the real part, then the imaginary one */
    XD_DATATYPE_C32, /* two f32 */
    XD_DATATYPE_F16,
    XD_DATATYPE_BF16,
    XD_DATATYPE_I8,
    XD_DATATYPE_U8,
    XD_DATATYPE_I32
} xd_data_t;

/* A call that returns anything but XD_OK has not touched C, unless C lies on a device that failed
 * during the call. Later releases may add values. */
typedef enum xd_status_t {
    XD_OK = 0,
    XD_ERROR_ARGUMENT,    /* an argument breaks the call's contract */
    XD_ERROR_MEMORY,      /* an allocation failed, and no slower path could do without it */
    XD_ERROR_UNAVAILABLE, /* a pinned tier or ISA, or a descriptor's option, cannot be had */
    XD_ERROR_PLACEMENT,   /* an operand or a stream belongs to the host or to another device */
    XD_ERROR_DEVICE       /* a GPU or its driver failed */
} xd_status_t;

/* Why this thread's latest failed call failed: the argument, its value and the rule it broke.
 * Empty before the first failure, and valid until the thread's next one. Never NULL. */
XD_API const char *xd_last_error(void);

/* The tier that ran this thread's latest batch, stack, SYRK, one-shot call or call of a shape that
 * has been promoted to a GPU; if a promotion fell within the call, the tier that finished it. Empty
 * before the first. The string is never freed. */
XD_API const char *xd_last_tier(void);

/* The instruction set of the CPU kernels, such as "avx2". NULL, with a message, if XD_REQUIRE_ISA
 * names one that this machine lacks. The string is never freed. */
XD_API const char *xd_isa(void);

/* For language bindings that know their arrays' type, `given`. Returns XD_ERROR_ARGUMENT, with a
 * message, unless `given` equals `datatype`. */
XD_API xd_status_t xd_check_datatype(xd_data_t datatype, xd_data_t given);

/* The library's version, as "major.minor.patch". */
XD_API const char *xd_version(void);

#ifdef __cplusplus
}
#endif
#endif
