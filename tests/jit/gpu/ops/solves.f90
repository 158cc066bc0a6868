! A solve on the CUDA device, from Fortran.
program test_resident
  use xd
  implicit none
  real(c_double), target :: a(2, 2) = reshape([0, 2, 4, 0], [2, 2]), b(2) = [8, 6]
  integer(c_int), target :: numbers(3)
  type(c_ptr) :: config, on_a, on_b, on_ipiv

  on_a = xd_device_alloc(XD_PLACEMENT_CUDA, 60_c_size_t)
  on_b = xd_device_advance(on_a, 32_c_size_t)
  on_ipiv = xd_device_advance(on_b, 16_c_size_t)
  call xd_device_write(on_a, c_loc(a), 32_c_size_t)
  call xd_device_write(on_b, c_loc(b), 16_c_size_t)
  config = xd_solve_dispatch(xd_solve_desc_t(op=XD_SOLVE_GESV, n=2, nrhs=1, lda=2, ldb=2, &
    accuracy=XD_ACCURACY_REPRODUCIBLE, placement=XD_PLACEMENT_CUDA))
  call xd_solve_strided(on_a, 4_c_int64_t, on_ipiv, on_b, 2_c_int64_t, xd_device_advance(on_ipiv, 8_c_size_t), &
    1_c_int64_t, config)
  call xd_device_read(c_loc(b), on_b, 16_c_size_t)
  call xd_device_read(c_loc(numbers), on_ipiv, 12_c_size_t)
  call xd_device_free(on_a)
  if (xd_last_tier() /= 'cuda-f64' .or. any(abs(b - [3, 2]) > 0) .or. any(numbers /= [2, 2, 0])) then
    print *, b, numbers, trim(xd_last_error())
    error stop 1
  end if
end program
