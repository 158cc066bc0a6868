/* LIBXS's GEMM and SYRK, in xd's stand-in. Each name stands for the one in <xd/xd.h> that has xd_
 * for libxs_, and has its contract. */
#ifndef XD_LIBXS_GEMM_H
#define XD_LIBXS_GEMM_H

#include <xd/xd.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef xd_data_t libxs_data_t;
typedef xd_registry_t libxs_registry_t;
typedef xd_gemm_shape_t libxs_gemm_shape_t;
typedef xd_gemm_config_t libxs_gemm_config_t;
typedef xd_gemm_flags_t libxs_gemm_flags_t;
typedef xd_gemm_backend_t libxs_gemm_backend_t;
typedef xd_xgemm_shape_t libxs_xgemm_shape_t;

#define LIBXS_DATATYPE_F64 XD_DATATYPE_F64
#define LIBXS_DATATYPE_F32 XD_DATATYPE_F32
#define LIBXS_GEMM_FLAGS_DEFAULT XD_GEMM_FLAGS_DEFAULT
#define LIBXS_GEMM_FLAG_NOLOCK XD_GEMM_FLAG_NOLOCK
#define LIBXS_GEMM_FLAG_OWNJIT XD_GEMM_FLAG_OWNJIT

#define libxs_registry_create xd_registry_create
#define libxs_gemm_release_registry xd_gemm_release_registry
#define libxs_gemm_backend_init xd_gemm_backend_init
#define libxs_gemm_dispatch xd_gemm_dispatch
#define libxs_gemm_dispatch_cpy xd_gemm_dispatch_cpy
#define libxs_gemm_dispatch_rt xd_gemm_dispatch_rt
#define libxs_gemm_config_cpy xd_gemm_config_cpy
#define libxs_gemm_call xd_gemm_call
#define libxs_gemm_release xd_gemm_release
#define libxs_gemm_batch xd_gemm_batch
#define libxs_gemm_batch_task xd_gemm_batch_task
#define libxs_gemm_index xd_gemm_index
#define libxs_gemm_index_task xd_gemm_index_task
#define libxs_syrk xd_syrk
#define libxs_syrk_task xd_syrk_task
#define libxs_syrk_dispatch xd_syrk_dispatch
#define libxs_syrk_dispatch_cpy xd_syrk_dispatch_cpy
#define libxs_syrk_dispatch_rt xd_syrk_dispatch_rt
#define libxs_syr2k xd_syr2k
#define libxs_syr2k_task xd_syr2k_task
#define libxs_syr2k_dispatch xd_syr2k_dispatch
#define libxs_syr2k_dispatch_cpy xd_syr2k_dispatch_cpy
#define libxs_syr2k_dispatch_rt xd_syr2k_dispatch_rt

/* Makes xd read the LIBXS_GEMM_ and LIBXS_SYRK_ variables, and offers it the program's BLAS for
 * LIBXS_GEMM_BACKEND. It runs when the program starts; a program need not call it. */
XD_API void xd_libxs_start(void);

/* A linker takes xd_libxs_start from a static library only if something refers to it. */
__attribute__((used)) static void (*const xd_libxs_start_reference)(void) = xd_libxs_start;

#ifdef __cplusplus
}
#endif
#endif
