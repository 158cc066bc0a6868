! The module LIBXS of xd's stand-in. Its procedures lie in a module of another name, so that their
! symbols cannot be those of a real LIBXS. The C headers beside this file have their contracts.
module xd_libxs
  use, intrinsic :: iso_c_binding
  use xd, only: xd_gemm_backend_t, xd_gemm_backend_offer, xd_gemm_config_t, xd_gemm_dispatch
  implicit none
  private
  public :: libxs_gemm_dispatch, libxs_timer_tick, libxs_timer_duration, libxs_cpuid
  public :: libxs_diff, libxs_matcopy, libxs_otrans

  integer(c_int), parameter, public :: LIBXS_TIMER_TICK_KIND = c_long_long, &
    LIBXS_TARGET_ARCH_UNKNOWN = 0, LIBXS_TARGET_ARCH_GENERIC = 1, LIBXS_X86_GENERIC = 1002, &
    LIBXS_X86_SSE3 = 1003, LIBXS_X86_SSE42 = 1004, LIBXS_X86_AVX = 1005, LIBXS_X86_AVX2 = 1006, &
    LIBXS_X86_AVX512 = 1100, LIBXS_AARCH64 = 2001, LIBXS_AARCH64_SVE128 = 2201, &
    LIBXS_AARCH64_SVE256 = 2301, LIBXS_AARCH64_SVE512 = 2401

  abstract interface
    pure subroutine copy_routine(outm, inm, typesize, m, n, ldi, ldo) bind(c)
      import
      type(c_ptr), intent(in), value :: outm, inm
      integer(c_int), intent(in), value :: typesize, m, n, ldi, ldo
    end subroutine
  end interface
  procedure(copy_routine), bind(c, name='xd_libxs_matcopy') :: c_matcopy
  procedure(copy_routine), bind(c, name='xd_libxs_otrans') :: c_otrans

  interface
    subroutine start() bind(c, name='xd_libxs_start')
    end subroutine
    integer(c_long_long) function libxs_timer_tick() bind(c, name='xd_libxs_timer_tick')
      import
    end function
    pure real(c_double) function libxs_timer_duration(tick0, tick1) bind(c, name='xd_libxs_timer_duration')
      import
      integer(c_long_long), intent(in), value :: tick0, tick1
    end function
    pure integer(c_int) function libxs_cpuid(info) bind(c, name='xd_libxs_cpuid')
      import
      type(c_ptr), intent(in), value :: info
    end function
  end interface

  ! Whether two arrays differ, in size or in any element.
  interface libxs_diff
    module procedure diff_int32, diff_int64
  end interface

contains

  ! Dispatches on xd's own kernels. The callbacks are only offered, for LIBXS_GEMM_BACKEND to choose:
  ! with xd_gemm_dispatch, a program that passes its BLAS would never leave it.
  integer(c_int) function libxs_gemm_dispatch(config, datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    character(*), intent(in) :: transa, transb
    integer(c_int), intent(in) :: datatype, m, n, k, lda, ldb, ldc
    real(c_double), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: registry
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(xd_gemm_backend_t) :: backend
    if (present(jit_create_dgemm)) backend%jit_create_dgemm = jit_create_dgemm
    if (present(jit_get_dgemm)) backend%jit_get_dgemm = jit_get_dgemm
    if (present(jit_create_sgemm)) backend%jit_create_sgemm = jit_create_sgemm
    if (present(jit_get_sgemm)) backend%jit_get_sgemm = jit_get_sgemm
    if (present(xgemm_dispatch)) backend%xgemm_dispatch = xgemm_dispatch
    if (present(dgemm_blas)) backend%dgemm_blas = dgemm_blas
    if (present(sgemm_blas)) backend%sgemm_blas = sgemm_blas
    call start()
    call xd_gemm_backend_offer(backend)
    libxs_gemm_dispatch = xd_gemm_dispatch(config, datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, registry=registry)
  end function

  pure logical function diff_int32(a, b)
    integer(c_int32_t), intent(in) :: a(:), b(:)
    diff_int32 = size(a) /= size(b)
    if (.not. diff_int32) diff_int32 = any(a /= b)
  end function

  pure logical function diff_int64(a, b)
    integer(c_int64_t), intent(in) :: a(:), b(:)
    diff_int64 = size(a) /= size(b)
    if (.not. diff_int64) diff_int64 = any(a /= b)
  end function

  pure integer(c_int) function given_or(given, default)
    integer(c_int), intent(in), optional :: given
    integer(c_int), intent(in) :: default
    given_or = default
    if (present(given)) given_or = given
  end function

  pure subroutine libxs_matcopy(outm, inm, typesize, m, n, ldi, ldo)
    type(c_ptr), intent(in) :: outm, inm
    integer(c_int), intent(in) :: typesize, m, n, ldi
    integer(c_int), intent(in), optional :: ldo
    call c_matcopy(outm, inm, typesize, m, n, ldi, given_or(ldo, m))
  end subroutine

  pure subroutine libxs_otrans(outm, inm, typesize, m, n, ldi, ldo)
    type(c_ptr), intent(in) :: outm, inm
    integer(c_int), intent(in) :: typesize, m, n, ldi
    integer(c_int), intent(in), optional :: ldo
    call c_otrans(outm, inm, typesize, m, n, ldi, given_or(ldo, n))
  end subroutine
end module

module libxs
  use, intrinsic :: iso_c_binding
  use xd_libxs
  use xd, only: libxs_gemm_config_t => xd_gemm_config_t, &
    LIBXS_DATATYPE_F64 => XD_DATATYPE_F64, LIBXS_DATATYPE_F32 => XD_DATATYPE_F32, &
    LIBXS_GEMM_FLAGS_DEFAULT => XD_GEMM_FLAGS_DEFAULT, LIBXS_GEMM_FLAG_NOLOCK => XD_GEMM_FLAG_NOLOCK, &
    libxs_gemm_call => xd_gemm_call, libxs_gemm_release => xd_gemm_release, &
    libxs_gemm_batch => xd_gemm_batch, libxs_gemm_batch_task => xd_gemm_batch_task, &
    libxs_gemm_index => xd_gemm_index, libxs_gemm_index_task => xd_gemm_index_task
  implicit none
end module
