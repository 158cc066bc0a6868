! The calls that are not generic: each takes one type of operand, unlike those of calls.f90.in.
module xd_plain_calls
  use xd_c
  implicit none
  private
  public :: xd_gemm_batch, xd_gemm_batch_task, xd_gemm_call_packed, xd_gemm, xd_dgemm, xd_sgemm

contains

  subroutine xd_gemm_batch(a_array, b_array, c_array, batchsize, config, stat)
    type(c_ptr), intent(in) :: a_array(*), b_array(*), c_array(*)
    integer(c_int), intent(in) :: batchsize
    type(xd_gemm_config_t), intent(in) :: config
    integer, intent(out), optional :: stat
    call report(c_xd_gemm_batch(a_array, b_array, c_array, batchsize, config), stat)
  end subroutine

  subroutine xd_gemm_batch_task(a_array, b_array, c_array, batchsize, config, tid, ntasks, stat)
    type(c_ptr), intent(in) :: a_array(*), b_array(*), c_array(*)
    integer(c_int), intent(in) :: batchsize, tid, ntasks
    type(xd_gemm_config_t), intent(in) :: config
    integer, intent(out), optional :: stat
    call report(c_xd_gemm_batch_task(a_array, b_array, c_array, batchsize, config, tid, ntasks), stat)
  end subroutine

  ! It stays in this module, whose name is part of the symbol that released programs call.
  subroutine xd_gemm_call_packed(packed, other, c, stat)
    type(c_ptr), intent(in) :: packed, other, c
    integer, intent(out), optional :: stat
    call report(c_xd_gemm_call_packed(packed, other, c), stat)
  end subroutine

  subroutine xd_gemm(desc, a, b, c, stat)
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in) :: a, b, c
    integer, intent(out), optional :: stat
    call report(c_xd_gemm(desc, a, b, c), stat)
  end subroutine

  subroutine xd_dgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stat)
    character(*), intent(in) :: transa, transb
    integer(c_int), intent(in) :: m, n, k, lda, ldb, ldc
    real(c_double), intent(in) :: alpha, beta, a(*), b(*)
    real(c_double), intent(inout) :: c(*)
    integer, intent(out), optional :: stat
    call report(c_xd_dgemm(letter(transa), letter(transb), m, n, k, alpha, a, lda, b, ldb, &
      beta, c, ldc), stat)
  end subroutine

  subroutine xd_sgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stat)
    character(*), intent(in) :: transa, transb
    integer(c_int), intent(in) :: m, n, k, lda, ldb, ldc
    real(c_float), intent(in) :: alpha, beta, a(*), b(*)
    real(c_float), intent(inout) :: c(*)
    integer, intent(out), optional :: stat
    call report(c_xd_sgemm(letter(transa), letter(transb), m, n, k, alpha, a, lda, b, ldb, &
      beta, c, ldc), stat)
  end subroutine
end module
