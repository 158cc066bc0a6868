! The few names of LIBXS that the multiplications of DBCSR and CP2K use, on top of xd. It covers
! GEMM alone: it is no replacement for LIBXS as a whole. Opt in with `pkg-config xd-libxs`.
module libxs_jit
  use, intrinsic :: iso_c_binding
  use xd, only: libxs_gemm_config_t => xd_gemm_config_t, &
    LIBXS_DATATYPE_F64 => XD_DATATYPE_F64, LIBXS_DATATYPE_F32 => XD_DATATYPE_F32, &
    libxs_gemm_dispatch => xd_gemm_dispatch, libxs_gemm_call => xd_gemm_call, &
    libxs_gemm_batch => xd_gemm_batch, libxs_gemm_batch_task => xd_gemm_batch_task, &
    libxs_gemm_index => xd_gemm_index, libxs_gemm_index_task => xd_gemm_index_task
  implicit none
end module
