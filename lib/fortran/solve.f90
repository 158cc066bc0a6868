! The types and the calls of <xd/solve.h> that take no arrays. A config is a c_ptr.
module xd_solves
  use xd_c
  use xd_queries, only: copy
  use xd_explanations
  implicit none

  integer(c_int), parameter :: XD_SOLVE_POTRF = 0, XD_SOLVE_POTRS = 1, XD_SOLVE_POSV = 2, &
    XD_SOLVE_GETRF = 3, XD_SOLVE_GETRS = 4, XD_SOLVE_GESV = 5, XD_SOLVE_INVERSE = 6, XD_SOLVE_TRSM = 7

  type, bind(c) :: xd_solve_desc_t
    integer(c_size_t) :: size = 48
    integer(c_int) :: op = XD_SOLVE_POTRF, datatype = XD_DATATYPE_F64
    integer(c_int) :: n = 0, nrhs = 0, lda = 0, ldb = 0
    character(kind=c_char) :: uplo = 'L', trans = 'N', diag = 'N', side = 'L'
    integer(c_int) :: padding = 0, accuracy = XD_ACCURACY_DEFAULT, placement = XD_PLACEMENT_HOST
  end type

  interface
    type(c_ptr) function c_xd_solve_dispatch(desc, registry) bind(c, name='xd_solve_dispatch')
      import
      type(xd_solve_desc_t), intent(in) :: desc
      type(c_ptr), value :: registry
    end function
    integer(c_int) function c_xd_solve_call(config, a, ipiv, b, info) bind(c, name='xd_solve_call')
      import
      type(c_ptr), value :: config, a, ipiv, b, info
    end function
    integer(c_int) function c_xd_solve_strided(a, stride_a, ipiv, b, stride_b, info, batchsize, config) &
        bind(c, name='xd_solve_strided')
      import
      type(c_ptr), value :: a, ipiv, b, info, config
      integer(c_int64_t), value :: stride_a, stride_b, batchsize
    end function
    integer(c_int) function c_xd_solve_strided_task(a, stride_a, ipiv, b, stride_b, info, batchsize, &
        config, tid, ntasks) bind(c, name='xd_solve_strided_task')
      import
      type(c_ptr), value :: a, ipiv, b, info, config
      integer(c_int64_t), value :: stride_a, stride_b, batchsize
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_xd_solve_promote(config) bind(c, name='xd_solve_promote')
      import
      type(c_ptr), value :: config
    end function
    type(c_ptr) function c_xd_solve_tier(config) bind(c, name='xd_solve_tier')
      import
      type(c_ptr), value :: config
    end function
    integer(c_int) function c_xd_solve_check_datatype(config, given) bind(c, name='xd_solve_check_datatype')
      import
      type(c_ptr), value :: config
      integer(c_int), value :: given
    end function
    integer(c_int) function c_xd_solve_explain(desc, explanation) bind(c, name='xd_solve_explain')
      import
      type(xd_solve_desc_t), intent(in) :: desc
      type(c_explanation), intent(out) :: explanation
    end function
    type(c_ptr) function c_xd_solve_listing(desc, listing) bind(c, name='xd_solve_listing')
      import
      type(xd_solve_desc_t), intent(in) :: desc
      integer(c_int), value :: listing
    end function
  end interface

contains

  ! Returns c_null_ptr on error.
  type(c_ptr) function xd_solve_dispatch(desc, registry)
    type(xd_solve_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    xd_solve_dispatch = c_xd_solve_dispatch(desc, registry_or_null(registry))
  end function

  subroutine xd_solve_promote(config, stat)
    type(c_ptr), intent(in) :: config
    integer, intent(out), optional :: stat
    call report(c_xd_solve_promote(config), stat)
  end subroutine

  character(16) function xd_solve_tier(config)
    type(c_ptr), intent(in) :: config
    call copy(c_xd_solve_tier(config), xd_solve_tier)
  end function

  subroutine xd_solve_explain(desc, explanation, stat)
    type(xd_solve_desc_t), intent(in) :: desc
    type(xd_explanation_t), intent(out) :: explanation
    integer, intent(out), optional :: stat
    type(c_explanation) :: x
    integer :: status
    status = c_xd_solve_explain(desc, x)
    call take_explanation(status, x, explanation, stat)
  end subroutine

  ! `code` stays unallocated on error.
  subroutine xd_solve_listing(desc, listing, code)
    type(xd_solve_desc_t), intent(in) :: desc
    integer(c_int), intent(in) :: listing
    character(:), allocatable, intent(out) :: code
    call take_listing(c_xd_solve_listing(desc, listing), code)
  end subroutine

  ! Whether arrays of the datatype `given` suit a config. If not, it calls `report` with the error.
  logical function suits_solve(config, given, stat)
    type(c_ptr), intent(in) :: config
    integer(c_int), intent(in) :: given
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = XD_OK
    if (given /= untyped) status = c_xd_solve_check_datatype(config, given)
    suits_solve = status == XD_OK
    call report(status, stat)
  end function
end module
