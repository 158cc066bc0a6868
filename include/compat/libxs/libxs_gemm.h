/* The few names of LIBXS that the multiplications of DBCSR and CP2K use, on top of xd. It covers
 * GEMM alone: it is no replacement for LIBXS as a whole. Opt in with `pkg-config xd-libxs`. */
#ifndef LIBXS_GEMM_H
#define LIBXS_GEMM_H

#include <xd/xd.h>

typedef xd_data_t libxs_data_t;
typedef xd_gemm_config_t libxs_gemm_config_t;

#define LIBXS_DATATYPE_F64 XD_DATATYPE_F64
#define LIBXS_DATATYPE_F32 XD_DATATYPE_F32

#define libxs_gemm_dispatch xd_gemm_dispatch
#define libxs_gemm_call xd_gemm_call
#define libxs_gemm_batch xd_gemm_batch
#define libxs_gemm_batch_task xd_gemm_batch_task
#define libxs_gemm_index xd_gemm_index
#define libxs_gemm_index_task xd_gemm_index_task

#endif
