! Module xd, with dispatchers that offer the linked BLAS as a provider. That BLAS runs only if
! XD_GEMM_BACKEND or XD_REQUIRE_TIER asks for it. A program that uses this must link a BLAS.
module xd_jit
  use xd, plain_gemm_dispatch => xd_gemm_dispatch, &
    plain_gemm_dispatch_ptr => xd_gemm_dispatch_ptr, &
    plain_syrk_dispatch => xd_syrk_dispatch, &
    plain_syrk_dispatch_cpy => xd_syrk_dispatch_cpy, &
    plain_syr2k_dispatch => xd_syr2k_dispatch, &
    plain_syr2k_dispatch_cpy => xd_syr2k_dispatch_cpy
  implicit none
  private :: offer_blas
  private :: plain_gemm_dispatch, plain_gemm_dispatch_ptr, plain_syrk_dispatch
  private :: plain_syrk_dispatch_cpy, plain_syr2k_dispatch, plain_syr2k_dispatch_cpy

contains

  subroutine offer_blas()
    interface ! only their addresses are taken
      subroutine dgemm() bind(c, name='dgemm_')
      end subroutine
      subroutine sgemm() bind(c, name='sgemm_')
      end subroutine
    end interface
    type(xd_gemm_backend_t) :: backend
    backend%dgemm_blas = c_funloc(dgemm)
    backend%sgemm_blas = c_funloc(sgemm)
    call xd_gemm_backend_offer(backend)
  end subroutine

  integer(c_int) function xd_gemm_dispatch(config, datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    integer(c_int), intent(in) :: datatype, m, n, k, lda, ldb, ldc
    character(*), intent(in) :: transa, transb
    real(c_double), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: registry
    call offer_blas()
    xd_gemm_dispatch = plain_gemm_dispatch(config, datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, registry=registry)
  end function

  type(c_ptr) function xd_gemm_dispatch_ptr(datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, registry)
    integer(c_int), intent(in) :: datatype, m, n, k, lda, ldb, ldc
    character(*), intent(in) :: transa, transb
    real(c_double), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: registry
    call offer_blas()
    xd_gemm_dispatch_ptr = plain_gemm_dispatch_ptr(datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, registry=registry)
  end function

  type(c_ptr) function xd_syrk_dispatch(datatype, n, k, lda, ldc, registry)
    integer(c_int), intent(in) :: datatype, n, k, lda, ldc
    type(c_ptr), intent(in), optional :: registry
    call offer_blas()
    xd_syrk_dispatch = plain_syrk_dispatch(datatype, n, k, lda, ldc, registry=registry)
  end function

  integer(c_int) function xd_syrk_dispatch_cpy(config, datatype, n, k, lda, &
      ldc, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    integer(c_int), intent(in) :: datatype, n, k, lda, ldc
    type(c_ptr), intent(in), optional :: registry
    call offer_blas()
    xd_syrk_dispatch_cpy = plain_syrk_dispatch_cpy(config, datatype, n, k, lda, &
      ldc, registry=registry)
  end function

  type(c_ptr) function xd_syr2k_dispatch(datatype, n, k, lda, ldb, ldc, registry)
    integer(c_int), intent(in) :: datatype, n, k, lda, ldb, ldc
    type(c_ptr), intent(in), optional :: registry
    call offer_blas()
    xd_syr2k_dispatch = plain_syr2k_dispatch(datatype, n, k, lda, ldb, ldc, registry=registry)
  end function

  integer(c_int) function xd_syr2k_dispatch_cpy(config, datatype, n, k, lda, ldb, &
      ldc, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    integer(c_int), intent(in) :: datatype, n, k, lda, ldb, ldc
    type(c_ptr), intent(in), optional :: registry
    call offer_blas()
    xd_syr2k_dispatch_cpy = plain_syr2k_dispatch_cpy(config, datatype, n, k, lda, ldb, &
      ldc, registry=registry)
  end function
end module
