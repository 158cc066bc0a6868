! The calls of <xd/packed.h> that take a prepacked or bound operand, but for the one in plain.f90. Such an
! operand does not tell its type, so the other operands are addresses.
module xd_packed_calls
  use xd_c
  implicit none
  private
  public :: xd_gemm_strided_packed, xd_gemm_strided_packed_task
  public :: xd_gemm_promote_packed, xd_gemm_skips_zeros

  interface
    integer(c_int) function c_strided(packed, other, stride_other, c, stride_c, batchsize) &
        bind(c, name='xd_gemm_strided_packed')
      import
      type(c_ptr), value :: packed, other, c
      integer(c_int64_t), value :: stride_other, stride_c, batchsize
    end function
    integer(c_int) function c_strided_task(packed, other, stride_other, c, stride_c, batchsize, &
        tid, ntasks) bind(c, name='xd_gemm_strided_packed_task')
      import
      type(c_ptr), value :: packed, other, c
      integer(c_int64_t), value :: stride_other, stride_c, batchsize
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_promote(packed) bind(c, name='xd_gemm_promote_packed')
      import
      type(c_ptr), value :: packed
    end function
    integer(c_int) function c_skips_zeros(packed) bind(c, name='xd_gemm_skips_zeros')
      import
      type(c_ptr), value :: packed
    end function
  end interface

contains

  subroutine xd_gemm_strided_packed(packed, other, stride_other, c, stride_c, batchsize, stat)
    type(c_ptr), intent(in) :: packed, other, c
    integer(c_int64_t), intent(in) :: stride_other, stride_c, batchsize
    integer, intent(out), optional :: stat
    call report(c_strided(packed, other, stride_other, c, stride_c, batchsize), stat)
  end subroutine

  subroutine xd_gemm_strided_packed_task(packed, other, stride_other, c, stride_c, batchsize, &
      tid, ntasks, stat)
    type(c_ptr), intent(in) :: packed, other, c
    integer(c_int64_t), intent(in) :: stride_other, stride_c, batchsize
    integer(c_int), intent(in) :: tid, ntasks
    integer, intent(out), optional :: stat
    call report(c_strided_task(packed, other, stride_other, c, stride_c, batchsize, tid, ntasks), stat)
  end subroutine

  subroutine xd_gemm_promote_packed(packed, stat)
    type(c_ptr), intent(in) :: packed
    integer, intent(out), optional :: stat
    call report(c_promote(packed), stat)
  end subroutine

  logical function xd_gemm_skips_zeros(packed)
    type(c_ptr), intent(in) :: packed
    xd_gemm_skips_zeros = c_skips_zeros(packed) /= 0
  end function
end module
