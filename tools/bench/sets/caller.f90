! The benchmark's loop of calls, as a Fortran program writes it.
subroutine call_from_fortran(config, a, b, c, repeats) bind(c)
  use xd
  implicit none
  type(xd_gemm_config_t), intent(in) :: config
  real(c_double), intent(in) :: a(*), b(*)
  real(c_double), intent(inout) :: c(*)
  integer(c_long), value :: repeats
  integer(c_long) :: i
  do i = 1, repeats
    call xd_gemm_call(config, a, b, c)
  end do
end subroutine
