/* LIBXS's levels of instruction sets, with its values, in xd's stand-in. */
#ifndef XD_LIBXS_CPUID_H
#define XD_LIBXS_CPUID_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LIBXS_TARGET_ARCH_UNKNOWN 0
#define LIBXS_TARGET_ARCH_GENERIC 1
#define LIBXS_X86_GENERIC 1002
#define LIBXS_X86_SSE3 1003
#define LIBXS_X86_SSE42 1004
#define LIBXS_X86_AVX 1005
#define LIBXS_X86_AVX2 1006
#define LIBXS_X86_AVX512 1100
#define LIBXS_AARCH64 2001
#define LIBXS_AARCH64_SVE128 2201
#define LIBXS_AARCH64_SVE256 2301
#define LIBXS_AARCH64_SVE512 2401

/* Never defined: the stand-in gives no details of the CPU. */
typedef struct xd_libxs_cpuid_t libxs_cpuid_t;

#define libxs_cpuid xd_libxs_cpuid

/* The highest of these levels that the CPU has, whatever XD_REQUIRE_ISA says. Pass NULL. Any thread
 * may call it. */
XD_API int xd_libxs_cpuid(const libxs_cpuid_t *info);

#ifdef __cplusplus
}
#endif
#endif
