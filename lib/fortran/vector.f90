! GEMV and the reductions. Every argument that is a pointer in C is a c_ptr here, since operands
! may lie on a device.
module xd_vectors
  use xd_c
  implicit none
  private
  public :: xd_gemv, xd_dot, xd_norm

  interface
    integer(c_int) function c_xd_gemv(placement, datatype, trans, m, n, alpha, a, lda, x, incx, &
        beta, y, incy) bind(c, name='xd_gemv')
      import
      integer(c_int), value :: placement, datatype, m, n, lda, incx, incy
      integer(c_signed_char), value :: trans
      type(c_ptr), value :: alpha, a, x, beta, y
    end function
    integer(c_int) function c_xd_dot(placement, datatype, n, x, incx, y, incy, result) &
        bind(c, name='xd_dot')
      import
      integer(c_int), value :: placement, datatype, n, incx, incy
      type(c_ptr), value :: x, y, result
    end function
    integer(c_int) function c_xd_norm(placement, datatype, n, x, incx, result) &
        bind(c, name='xd_norm')
      import
      integer(c_int), value :: placement, datatype, n, incx
      type(c_ptr), value :: x, result
    end function
  end interface

contains

  subroutine xd_gemv(placement, datatype, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, stat)
    integer(c_int), intent(in) :: placement, datatype, m, n, lda, incx, incy
    character(*), intent(in) :: trans
    type(c_ptr), intent(in) :: alpha, a, x, beta, y
    integer, intent(out), optional :: stat
    call report(c_xd_gemv(placement, datatype, letter(trans), m, n, alpha, a, lda, x, incx, &
      beta, y, incy), stat)
  end subroutine

  subroutine xd_dot(placement, datatype, n, x, incx, y, incy, result, stat)
    integer(c_int), intent(in) :: placement, datatype, n, incx, incy
    type(c_ptr), intent(in) :: x, y, result
    integer, intent(out), optional :: stat
    call report(c_xd_dot(placement, datatype, n, x, incx, y, incy, result), stat)
  end subroutine

  subroutine xd_norm(placement, datatype, n, x, incx, result, stat)
    integer(c_int), intent(in) :: placement, datatype, n, incx
    type(c_ptr), intent(in) :: x, result
    integer, intent(out), optional :: stat
    call report(c_xd_norm(placement, datatype, n, x, incx, result), stat)
  end subroutine
end module
