! A block-sparse product under OpenMP: a banded matrix of 13 x 13 blocks times itself.
program stack
  use xd
  implicit none
  integer, parameter :: blocks = 40, edge = 13, area = edge * edge, tasks = 8
  real(c_double), save :: a(area * 3 * blocks), c(area * 5 * blocks)
  integer(c_int) :: at_a(9 * blocks), at_b(9 * blocks), at_c(9 * blocks)
  type(xd_gemm_config_t) :: config
  integer :: count, row, first, second, tid, stat

  a = 1
  c = 0
  count = 0
  do row = 0, blocks - 1
    do first = max(0, 1 - row), min(2, blocks - row)
      do second = 0, 2
        count = count + 1
        at_a(count) = 1 + (row * 3 + first) * area
        at_b(count) = 1 + ((row + first - 1) * 3 + second) * area
        at_c(count) = 1 + (row * 5 + first + second) * area
      end do
    end do
  end do

  if (xd_gemm_dispatch(config, XD_DATATYPE_F64, 'N', 'N', edge, edge, edge, edge, edge, edge, &
      alpha=1d0, beta=1d0) == 0) then
    print *, trim(xd_last_error())
    error stop
  end if
  ! Several items update each block of C. It belongs to one task, so no lock is needed.
  !$omp parallel do private(stat)
  do tid = 0, tasks - 1
    call xd_gemm_index_task(a, at_a, a, at_b, c, at_c, int(c_sizeof(at_a(1))), 1, count, config, &
      tid, tasks, stat)
    if (stat /= XD_OK) error stop
  end do

  print *, count, 'products; an element on the diagonal is', c(1 + (7 * 5 + 2) * area)
  if (abs(c(1 + (7 * 5 + 2) * area) - 3 * edge) > 0) error stop
end program
