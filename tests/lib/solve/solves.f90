! The Fortran forms of the solves. The argument is the tier that a promoted config is to have.
program solves
  use xd
  implicit none
  integer, parameter :: n = 3
  integer(c_int64_t), parameter :: items = 21, square = n * n, column = n
  real(c_double), parameter :: matrix(n, n) = reshape([1, 4, 2, 3, 0, 2, 2, 4, 5], [n, n])
  real(c_double), parameter :: solution(n) = [1, -2, 3]
  real(c_double), target :: a(n, n, items), b(n, items)
  real(c_float) :: narrow(n, n), sides(n, 2)
  integer(c_int), target :: ipiv(n, items), info(items)
  type(xd_solve_desc_t) :: desc
  type(xd_explanation_t) :: explanation
  type(c_ptr) :: config
  character(:), allocatable :: code
  character(16) :: tier
  integer :: stat, tid

  call get_command_argument(1, tier)
  call check(c_sizeof(desc) == desc%size, 'the size of a descriptor')
  desc = xd_solve_desc_t(op=XD_SOLVE_GESV, n=n, nrhs=1, lda=n, ldb=n)
  config = xd_solve_dispatch(desc)
  call check(xd_solve_tier(config) == 'generic', 'the first tier')

  call fill()
  call xd_solve_call(config, a(:, :, 1), ipiv(:, 1), b(:, 1), info(1), stat)
  call check(stat == XD_OK .and. info(1) == 0 .and. ipiv(1, 1) == 2 .and. solved(1, 1), 'a single call')
  call xd_solve_call(config, a(1, 1, 2), ipiv(1, 2), b(1, 2), info(2))
  call xd_solve_call(config, c_loc(a(1, 1, 3)), c_loc(ipiv(1, 3)), c_loc(b(1, 3)), info(3))
  call check(solved(2, 3), 'elements and addresses')

  call xd_solve_promote(config, stat)
  call check(stat == XD_OK .and. xd_solve_tier(config) == tier, 'the promoted tier')
  call fill()
  a(:, 2, items) = 0
  call xd_solve_strided(a, square, ipiv, b, column, info, items, config, stat)
  call check(stat == XD_OK .and. solved(1, int(items) - 1) .and. info(items) == 2, 'a batch')
  call check(xd_last_tier() == tier, 'the tier of the batch')

  call fill()
  config = xd_solve_dispatch(xd_solve_desc_t(op=XD_SOLVE_GETRF, n=n, lda=n))
  call xd_solve_strided(a, square, ipiv, info=info, batchsize=items, config=config)
  config = xd_solve_dispatch(xd_solve_desc_t(op=XD_SOLVE_GETRS, n=n, nrhs=1, lda=n, ldb=n))
  do tid = 0, 2
    call xd_solve_strided_task(a, 0_c_int64_t, ipiv, b, column, batchsize=items, config=config, tid=tid, ntasks=3)
  end do
  call check(solved(1, int(items)), 'tasks on a shared factor')

  ! X U' = B, for a unit upper triangle.
  narrow = real(matrix, c_float)
  sides = reshape([4, 4, 4, 1, 1, 1], [n, 2])
  config = xd_solve_dispatch(xd_solve_desc_t(op=XD_SOLVE_TRSM, datatype=XD_DATATYPE_F32, n=2, nrhs=n, &
    lda=n, ldb=n, uplo='U', trans='T', diag='U', side='R'))
  call xd_solve_call(config, narrow, b=sides, stat=stat)
  call check(stat == XD_OK .and. all(abs(sides - 1) < 1e-6), 'every letter')
  call xd_solve_call(config, a(:, :, 1), b=b, stat=stat)
  call check(stat == XD_ERROR_ARGUMENT .and. index(xd_last_error(), 'datatype 1') > 0, 'the wrong kind')
  call xd_solve_call(config, narrow, stat=stat)
  call check(stat == XD_ERROR_ARGUMENT .and. index(xd_last_error(), 'b is NULL') > 0, 'a missing array')
  config = xd_solve_dispatch(xd_solve_desc_t(op=XD_SOLVE_INVERSE, datatype=XD_DATATYPE_C64, n=n, lda=n))
  call check(.not. c_associated(config) .and. index(xd_last_error(), 'c64') > 0, 'a complex type')

  call xd_solve_explain(desc, explanation, stat)
  call check(stat == XD_OK .and. explanation%count == 2, 'an explanation')
  call check(explanation%gates(2)%passed .eqv. tier == 'llvm', 'its gate')
  call xd_solve_listing(desc, XD_LISTING_IR, code)
  call check(allocated(code) .eqv. tier == 'llvm', 'a listing')
  if (allocated(code)) deallocate (code)

contains

  subroutine fill()
    a = spread(matrix, 3, items)
    b = spread(matmul(matrix, solution), 2, items)
    info = -1
  end subroutine

  pure logical function solved(first, last)
    integer, intent(in) :: first, last
    solved = all(abs(b(:, first:last) - spread(solution, 2, last - first + 1)) < 1d-13) &
      .and. all(info(first:last) == 0)
  end function

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'failed: ', what, '; ', trim(xd_last_error())
    error stop
  end subroutine
end program
