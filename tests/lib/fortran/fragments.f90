! Runs the Fortran fragments of the manual, which tests/fragments.awk has extracted. None may set an error.
program fragments
  use, intrinsic :: iso_c_binding
  use xd
  implicit none

  ! What the fragments take as given.
  integer, parameter :: count = 2
  real(c_double), target :: a(25), b(25), c(25)
  type(xd_gemm_item_t) :: items(1)
  type(xd_gemm_desc_t) :: desc
  type(c_ptr) :: plan, config, inverse
  integer :: stat, finished = 0

  include 'fragments.inc'
  if (finished < 3) error stop 'some fragments were not found'

contains

  subroutine begin_fragment()
    a = 0
    b = 0
    c = 0
    stat = 0
    items(1) = xd_gemm_item_t(5, 5, 5, 0, 0, 0)
    desc%shape%datatype = XD_DATATYPE_F64
  end subroutine

  subroutine end_fragment(place)
    character(*), intent(in) :: place
    if (stat /= 0 .or. len_trim(xd_last_error()) > 0) then
      print *, place, ': ', trim(xd_last_error())
      error stop
    end if
    finished = finished + 1
  end subroutine
end program
