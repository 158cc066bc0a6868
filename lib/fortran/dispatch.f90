! Dispatch, in LIBXS's convention: a copy form returns 1, or 0 on error; a pointer form returns an
! address for c_f_pointer, or a null one. Scalars are double for every datatype.
module xd_dispatch
  use xd_c
  implicit none
  private
  public :: xd_gemm_dispatch, xd_gemm_dispatch_ptr, xd_gemm_dispatch_rt, xd_gemm_dispatch_desc
  public :: xd_gemm_dispatch_desc_cpy, xd_gemm_config_cpy, xd_gemm_promote, xd_registry_wait
  public :: xd_syrk_dispatch, xd_syrk_dispatch_cpy, xd_syrk_dispatch_desc
  public :: xd_syr2k_dispatch, xd_syr2k_dispatch_cpy, xd_syr2k_dispatch_desc
  public :: xd_syrk_dispatch_desc_cpy, xd_syr2k_dispatch_desc_cpy

  interface xd_gemm_config_cpy
    module procedure copy_from_address, copy_from_config
  end interface

contains

  ! Fills in `backend` and returns its address, or a null one if no callback is present.
  type(c_ptr) function providers(backend, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas)
    type(xd_gemm_backend_t), intent(out), target :: backend
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    providers = c_null_ptr
    call take(jit_create_dgemm, backend%jit_create_dgemm)
    call take(jit_get_dgemm, backend%jit_get_dgemm)
    call take(jit_create_sgemm, backend%jit_create_sgemm)
    call take(jit_get_sgemm, backend%jit_get_sgemm)
    call take(xgemm_dispatch, backend%xgemm_dispatch)
    call take(dgemm_blas, backend%dgemm_blas)
    call take(sgemm_blas, backend%sgemm_blas)
  contains
    subroutine take(callback, member)
      type(c_funptr), intent(in), optional :: callback
      type(c_funptr), intent(inout), target :: member
      if (.not. present(callback)) return
      member = callback
      providers = c_loc(backend)
    end subroutine
  end function

  type(xd_gemm_shape_t) function shape_of(datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta)
    integer(c_int), intent(in) :: datatype, m, n, k, lda, ldb, ldc
    character(*), intent(in) :: transa, transb
    real(c_double), intent(in), optional :: alpha, beta
    shape_of = xd_gemm_shape_t(datatype, transa, transb, m, n, k, lda, ldb, ldc)
    if (present(alpha)) shape_of%alpha = alpha
    if (present(beta)) shape_of%beta = beta
  end function

  ! A null `cached` comes from a dispatch that failed. It is not passed on to C, which would
  ! overwrite that dispatch's error message.
  integer(c_int) function copy_from_address(config, cached)
    type(xd_gemm_config_t), intent(inout) :: config
    type(c_ptr), intent(in) :: cached
    copy_from_address = 0
    if (c_associated(cached)) copy_from_address = c_xd_gemm_config_cpy(config, cached)
  end function

  integer(c_int) function copy_from_config(config, cached)
    type(xd_gemm_config_t), intent(inout) :: config
    type(xd_gemm_config_t), intent(in), target :: cached
    copy_from_config = c_xd_gemm_config_cpy(config, c_loc(cached))
  end function

  integer(c_int) function xd_gemm_dispatch(config, datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    integer(c_int), intent(in) :: datatype, m, n, k, lda, ldb, ldc
    character(*), intent(in) :: transa, transb
    real(c_double), intent(in), optional :: alpha, beta
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(c_ptr), intent(in), optional :: registry
    type(xd_gemm_backend_t), target :: backend
    type(xd_gemm_desc_t) :: desc
    desc%shape = shape_of(datatype, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta)
    if (c_associated(providers(backend, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas))) then
      xd_gemm_dispatch = copy_from_address(config, &
        xd_gemm_dispatch_rt(desc%shape, backend=backend, registry=registry))
    else
      xd_gemm_dispatch = xd_gemm_dispatch_desc_cpy(config, desc, registry)
    end if
  end function

  type(c_ptr) function xd_gemm_dispatch_ptr(datatype, transa, transb, m, n, k, lda, ldb, ldc, &
      alpha, beta, jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    integer(c_int), intent(in) :: datatype, m, n, k, lda, ldb, ldc
    character(*), intent(in) :: transa, transb
    real(c_double), intent(in), optional :: alpha, beta
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(c_ptr), intent(in), optional :: registry
    type(xd_gemm_backend_t), target :: backend
    type(xd_gemm_shape_t) :: shape
    shape = shape_of(datatype, transa, transb, m, n, k, lda, ldb, ldc, alpha, beta)
    xd_gemm_dispatch_ptr = c_xd_gemm_dispatch_rt(shape, shape, providers(backend, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas), registry_or_null(registry))
  end function

  type(c_ptr) function xd_gemm_dispatch_rt(shape, kernel_shape, backend, registry)
    type(xd_gemm_shape_t), intent(in) :: shape
    type(xd_gemm_shape_t), intent(in), optional :: kernel_shape
    type(xd_gemm_backend_t), intent(in), optional, target :: backend
    type(c_ptr), intent(in), optional :: registry
    type(xd_gemm_shape_t) :: inner
    type(c_ptr) :: address
    inner = shape
    if (present(kernel_shape)) inner = kernel_shape
    address = c_null_ptr
    if (present(backend)) address = c_loc(backend)
    xd_gemm_dispatch_rt = c_xd_gemm_dispatch_rt(shape, inner, address, registry_or_null(registry))
  end function

  integer(c_int) function xd_gemm_dispatch_desc_cpy(config, desc, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    xd_gemm_dispatch_desc_cpy = c_xd_gemm_dispatch_desc_cpy(config, desc, registry_or_null(registry))
  end function

  type(c_ptr) function xd_gemm_dispatch_desc(desc, registry)
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    xd_gemm_dispatch_desc = c_xd_gemm_dispatch_desc(desc, registry_or_null(registry))
  end function

  integer(c_int) function xd_syrk_dispatch_desc_cpy(config, desc, registry) result(done)
    type(xd_gemm_config_t), intent(inout) :: config
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    done = c_xd_syrk_dispatch_desc_cpy(config, desc, registry_or_null(registry))
  end function

  integer(c_int) function xd_syr2k_dispatch_desc_cpy(config, desc, registry) result(done)
    type(xd_gemm_config_t), intent(inout) :: config
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    done = c_xd_syr2k_dispatch_desc_cpy(config, desc, registry_or_null(registry))
  end function

  type(c_ptr) function xd_syrk_dispatch_desc(desc, registry)
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    xd_syrk_dispatch_desc = c_xd_syrk_dispatch_desc(desc, registry_or_null(registry))
  end function

  type(c_ptr) function xd_syr2k_dispatch_desc(desc, registry)
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    xd_syr2k_dispatch_desc = c_xd_syr2k_dispatch_desc(desc, registry_or_null(registry))
  end function

  type(c_ptr) function xd_syr2k_dispatch(datatype, n, k, lda, ldb, ldc, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    integer(c_int), intent(in) :: datatype, n, k, lda, ldb, ldc
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(c_ptr), intent(in), optional :: registry
    type(xd_gemm_backend_t), target :: backend
    xd_syr2k_dispatch = c_xd_syr2k_dispatch_rt(datatype, n, k, lda, ldb, ldc, providers(backend, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas), registry_or_null(registry))
  end function

  type(c_ptr) function xd_syrk_dispatch(datatype, n, k, lda, ldc, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    integer(c_int), intent(in) :: datatype, n, k, lda, ldc
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(c_ptr), intent(in), optional :: registry
    type(xd_gemm_backend_t), target :: backend
    xd_syrk_dispatch = c_xd_syrk_dispatch_rt(datatype, n, k, lda, ldc, providers(backend, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas), registry_or_null(registry))
  end function

  integer(c_int) function xd_syr2k_dispatch_cpy(config, datatype, n, k, lda, ldb, ldc, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    integer(c_int), intent(in) :: datatype, n, k, lda, ldb, ldc
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(c_ptr), intent(in), optional :: registry
    xd_syr2k_dispatch_cpy = copy_from_address(config, xd_syr2k_dispatch(datatype, n, k, &
      lda, ldb, ldc, jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry))
  end function

  integer(c_int) function xd_syrk_dispatch_cpy(config, datatype, n, k, lda, ldc, &
      jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry)
    type(xd_gemm_config_t), intent(inout) :: config
    integer(c_int), intent(in) :: datatype, n, k, lda, ldc
    type(c_funptr), intent(in), optional :: jit_create_dgemm, jit_get_dgemm, &
      jit_create_sgemm, jit_get_sgemm, xgemm_dispatch, dgemm_blas, sgemm_blas
    type(c_ptr), intent(in), optional :: registry
    xd_syrk_dispatch_cpy = copy_from_address(config, xd_syrk_dispatch(datatype, n, k, &
      lda, ldc, jit_create_dgemm, jit_get_dgemm, jit_create_sgemm, jit_get_sgemm, &
      xgemm_dispatch, dgemm_blas, sgemm_blas, registry))
  end function

  subroutine xd_gemm_promote(config, stat)
    type(xd_gemm_config_t), intent(in) :: config
    integer, intent(out), optional :: stat
    call report(c_xd_gemm_promote(config), stat)
  end subroutine

  subroutine xd_registry_wait(registry)
    type(c_ptr), intent(in), optional :: registry
    call c_xd_registry_wait(registry_or_null(registry))
  end subroutine
end module
