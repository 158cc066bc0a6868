! The gradient of a field on one spectral element of n x n x n points: the derivative matrix D is
! applied along each axis in turn. Passing an element of an array starts an operand there.
program gradient
  use xd
  implicit none
  integer, parameter :: n = 8
  real(c_double) :: x(n), w(n), d(n, n), error
  real(c_double), dimension(n, n, n) :: u, ur, us, ut
  type(xd_gemm_config_t) :: along_r, along_s, along_t
  integer :: i, j, k

  ! D differentiates the polynomial through Chebyshev points.
  x = [(cos(acos(-1d0) * (i - 1) / (n - 1)), i = 1, n)]
  w = [(merge(2, 1, i == 1 .or. i == n) * (-1)**i, i = 1, n)]
  d = 0
  do concurrent (i = 1:n, j = 1:n, i /= j)
    d(i, j) = w(i) / w(j) / (x(i) - x(j))
  end do
  do i = 1, n
    d(i, i) = -sum(d(i, :))
  end do
  do concurrent (i = 1:n, j = 1:n, k = 1:n)
    u(i, j, k) = x(i) * x(j)**2 * x(k)**3
  end do

  if (xd_gemm_dispatch(along_r, XD_DATATYPE_F64, 'N', 'N', n, n * n, n, n, n, n) == 0) error stop
  if (xd_gemm_dispatch(along_s, XD_DATATYPE_F64, 'N', 'T', n, n, n, n, n, n) == 0) error stop
  if (xd_gemm_dispatch(along_t, XD_DATATYPE_F64, 'N', 'T', n * n, n, n, n * n, n, n * n) == 0) error stop
  call xd_gemm_call(along_r, d(1, 1), u(1, 1, 1), ur(1, 1, 1))
  do k = 1, n
    call xd_gemm_call(along_s, u(:, :, k), d, us(:, :, k))
  end do
  call xd_gemm_call(along_t, u(1, 1, 1), d(1, 1), ut(1, 1, 1))

  error = sum([(((abs(ur(i, j, k) - x(j)**2 * x(k)**3) + abs(us(i, j, k) - 2 * x(i) * x(j) * x(k)**3) &
    + abs(ut(i, j, k) - 3 * x(i) * x(j)**2 * x(k)**2), i = 1, n), j = 1, n), k = 1, n)]) / n**3
  print '(a, es8.1)', 'mean error', error
  if (.not. error < 1d-13) error stop
end program
