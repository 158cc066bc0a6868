! A Fortran program that knows only LIBXS, and takes its names from the modules that CP2K and DBCSR
! take them from. It prints nothing unless a check fails.
program client
  use libxs, only: libxs_timer_tick, libxs_timer_duration, libxs_cpuid, LIBXS_TARGET_ARCH_GENERIC, &
    libxs_diff, libxs_matcopy, libxs_otrans, C_NULL_PTR, C_SIZEOF, C_INT64_T
  use libxs_jit, only: libxs_gemm_config_t, libxs_gemm_dispatch, libxs_gemm_call, libxs_gemm_index, &
    LIBXS_DATATYPE_F64, C_LOC
  implicit none
  double precision, target :: a(2, 3), b(3, 2), c(2, 2), copy(2, 3)
  integer, target :: stack(3, 100) = 1
  type(libxs_gemm_config_t) :: config
  integer :: i

  a = reshape([(i, i=1, 6)], shape(a))
  call libxs_otrans(C_LOC(b), C_LOC(a), 8, 2, 3, 2)
  call libxs_matcopy(C_LOC(copy), C_LOC(a), 8, m=2, n=3, ldi=2, ldo=2)
  if (any(abs(b - transpose(a)) > 0) .or. any(abs(copy - a) > 0)) error stop 'copies'

  if (0 == libxs_gemm_dispatch(config, datatype=LIBXS_DATATYPE_F64, transa='N', transb='N', &
    m=2, n=2, k=3, lda=2, ldb=3, ldc=2, alpha=1d0, beta=1d0)) error stop 'dispatch'
  c = 0
  call libxs_gemm_call(config, C_LOC(a), C_LOC(b), C_LOC(c))
  call libxs_gemm_index(C_LOC(a), C_LOC(stack(1, 1)), C_LOC(b), C_LOC(stack(2, 1)), C_LOC(c), C_LOC(stack(3, 1)), &
    3 * int(C_SIZEOF(i)), 1, 100, config)
  if (any(abs(c - 101 * matmul(a, b)) > 0)) error stop 'GEMM'

  if (libxs_timer_duration(0_C_INT64_T, libxs_timer_tick()) <= 0) error stop 'timer'
  if (.not. works_in_pure_code()) error stop 'cpuid or diff'
contains
  pure logical function works_in_pure_code()
    works_in_pure_code = libxs_cpuid(C_NULL_PTR) >= LIBXS_TARGET_ARCH_GENERIC .and. &
      libxs_diff([1, 2], [1, 3]) .and. libxs_diff([1], [1, 2]) .and. .not. libxs_diff([5_C_INT64_T], [5_C_INT64_T])
  end function
end program
