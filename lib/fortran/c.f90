! The interfaces of libxd's C functions, and helpers that the bindings share. A function that needs
! no wrapper keeps its C name; the others have the prefix c_.
module xd_c
  use xd_types
  implicit none

  ! The datatype of operands that are given by their addresses.
  integer(c_int), parameter :: untyped = -1

  ! Signatures that several C functions share.
  abstract interface
    type(c_ptr) function text_fn() bind(c)
      import
    end function
    type(c_ptr) function config_text_fn(config) bind(c)
      import
      type(xd_gemm_config_t), intent(in) :: config
    end function
    type(c_ptr) function dispatch_fn(desc, registry) bind(c)
      import
      type(xd_gemm_desc_t), intent(in) :: desc
      type(c_ptr), value :: registry
    end function
    integer(c_int) function copy_fn(config, desc, registry) bind(c)
      import
      type(xd_gemm_config_t), intent(inout) :: config
      type(xd_gemm_desc_t), intent(in) :: desc
      type(c_ptr), value :: registry
    end function
    type(c_ptr) function pack_fn(config, a) bind(c)
      import
      type(xd_gemm_config_t), intent(in) :: config
      type(c_ptr), value :: a
    end function
  end interface

  procedure(text_fn), bind(c, name='xd_last_error') :: c_xd_last_error
  procedure(text_fn), bind(c, name='xd_last_tier') :: c_xd_last_tier
  procedure(text_fn), bind(c, name='xd_isa') :: c_xd_isa
  procedure(text_fn), bind(c, name='xd_version') :: c_xd_version
  procedure(config_text_fn), bind(c, name='xd_gemm_tier') :: c_xd_gemm_tier
  procedure(config_text_fn), bind(c, name='xd_gemm_dot') :: c_xd_gemm_dot
  procedure(dispatch_fn), bind(c, name='xd_gemm_dispatch_desc') :: c_xd_gemm_dispatch_desc
  procedure(dispatch_fn), bind(c, name='xd_syrk_dispatch_desc') :: c_xd_syrk_dispatch_desc
  procedure(dispatch_fn), bind(c, name='xd_syr2k_dispatch_desc') :: c_xd_syr2k_dispatch_desc
  procedure(copy_fn), bind(c, name='xd_gemm_dispatch_desc_cpy') :: c_xd_gemm_dispatch_desc_cpy
  procedure(copy_fn), bind(c, name='xd_syrk_dispatch_desc_cpy') :: c_xd_syrk_dispatch_desc_cpy
  procedure(copy_fn), bind(c, name='xd_syr2k_dispatch_desc_cpy') :: c_xd_syr2k_dispatch_desc_cpy
  procedure(pack_fn), bind(c, name='xd_gemm_pack_a') :: c_xd_gemm_pack_a
  procedure(pack_fn), bind(c, name='xd_gemm_pack_b') :: c_xd_gemm_pack_b
  procedure(pack_fn), bind(c, name='xd_gemm_bind_a') :: c_xd_gemm_bind_a
  procedure(pack_fn), bind(c, name='xd_gemm_bind_b') :: c_xd_gemm_bind_b

  interface
    type(c_ptr) function xd_registry_create() bind(c)
      import
    end function
    subroutine xd_gemm_release_registry(registry) bind(c)
      import
      type(c_ptr), value :: registry
    end subroutine
    subroutine xd_gemm_release(config) bind(c)
      import
      type(xd_gemm_config_t), intent(inout) :: config
    end subroutine
    subroutine xd_gemm_release_packed(packed) bind(c)
      import
      type(c_ptr), value :: packed
    end subroutine
    subroutine xd_gemm_backend_offer(backend) bind(c)
      import
      type(xd_gemm_backend_t), intent(in) :: backend
    end subroutine
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_xd_check_datatype(datatype, given) &
        bind(c, name='xd_check_datatype')
      import
      integer(c_int), value :: datatype, given
    end function
    subroutine c_xd_registry_wait(registry) bind(c, name='xd_registry_wait')
      import
      type(c_ptr), value :: registry
    end subroutine
    integer(c_int) function c_xd_gemm(desc, a, b, c) bind(c, name='xd_gemm')
      import
      type(xd_gemm_desc_t), intent(in) :: desc
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_xd_gemm_promote(config) bind(c, name='xd_gemm_promote')
      import
      type(xd_gemm_config_t), intent(in) :: config
    end function
    type(c_ptr) function c_xd_gemm_dispatch_rt(shape, kernel_shape, backend, registry) &
        bind(c, name='xd_gemm_dispatch_rt')
      import
      type(xd_gemm_shape_t), intent(in) :: shape, kernel_shape
      type(c_ptr), value :: backend, registry
    end function
    integer(c_int) function c_xd_gemm_config_cpy(config, cached) &
        bind(c, name='xd_gemm_config_cpy')
      import
      type(xd_gemm_config_t), intent(inout) :: config
      type(c_ptr), value :: cached
    end function
    type(c_ptr) function c_xd_syrk_dispatch_rt(datatype, n, k, lda, ldc, backend, registry) &
        bind(c, name='xd_syrk_dispatch_rt')
      import
      integer(c_int), value :: datatype, n, k, lda, ldc
      type(c_ptr), value :: backend, registry
    end function
    type(c_ptr) function c_xd_syr2k_dispatch_rt(datatype, n, k, lda, ldb, ldc, backend, &
        registry) bind(c, name='xd_syr2k_dispatch_rt')
      import
      integer(c_int), value :: datatype, n, k, lda, ldb, ldc
      type(c_ptr), value :: backend, registry
    end function
    integer(c_int) function c_xd_gemm_call(config, a, b, c) bind(c, name='xd_gemm_call')
      import
      type(xd_gemm_config_t), intent(in) :: config
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_xd_gemm_batch(a, b, c, batchsize, config) &
        bind(c, name='xd_gemm_batch')
      import
      type(c_ptr), intent(in) :: a(*), b(*), c(*)
      integer(c_int), value :: batchsize
      type(xd_gemm_config_t), intent(in) :: config
    end function
    integer(c_int) function c_xd_gemm_index(a, stride_a, b, stride_b, c, stride_c, &
        index_stride, index_base, batchsize, config) bind(c, name='xd_gemm_index')
      import
      type(c_ptr), value :: a, stride_a, b, stride_b, c, stride_c
      integer(c_int), value :: index_stride, index_base, batchsize
      type(xd_gemm_config_t), intent(in) :: config
    end function
    integer(c_int) function c_xd_gemm_strided(a, stride_a, b, stride_b, c, stride_c, &
        batchsize, config) bind(c, name='xd_gemm_strided')
      import
      type(c_ptr), value :: a, b, c
      integer(c_int64_t), value :: stride_a, stride_b, stride_c, batchsize
      type(xd_gemm_config_t), intent(in) :: config
    end function
    integer(c_int) function c_xd_gemm_stack(a, b, c, items, count, desc, registry) &
        bind(c, name='xd_gemm_stack')
      import
      type(c_ptr), value :: a, b, c, registry
      type(xd_gemm_item_t), intent(in) :: items(*)
      integer(c_int64_t), value :: count
      type(xd_gemm_desc_t), intent(in) :: desc
    end function
    integer(c_int) function c_xd_syrk(config, uplo, alpha, beta, a, c) &
        bind(c, name='xd_syrk')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      real(c_double), value :: alpha, beta
      type(c_ptr), value :: a, c
    end function
    integer(c_int) function c_xd_syr2k(config, uplo, alpha, beta, a, b, c) &
        bind(c, name='xd_syr2k')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      real(c_double), value :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_xd_gemm_batch_task(a, b, c, batchsize, config, tid, ntasks) &
        bind(c, name='xd_gemm_batch_task')
      import
      type(c_ptr), intent(in) :: a(*), b(*), c(*)
      integer(c_int), value :: batchsize, tid, ntasks
      type(xd_gemm_config_t), intent(in) :: config
    end function
    integer(c_int) function c_xd_gemm_index_task(a, stride_a, b, stride_b, c, stride_c, &
        index_stride, index_base, batchsize, config, tid, ntasks) &
        bind(c, name='xd_gemm_index_task')
      import
      type(c_ptr), value :: a, stride_a, b, stride_b, c, stride_c
      integer(c_int), value :: index_stride, index_base, batchsize, tid, ntasks
      type(xd_gemm_config_t), intent(in) :: config
    end function
    integer(c_int) function c_xd_gemm_strided_task(a, stride_a, b, stride_b, c, stride_c, &
        batchsize, config, tid, ntasks) bind(c, name='xd_gemm_strided_task')
      import
      type(c_ptr), value :: a, b, c
      integer(c_int64_t), value :: stride_a, stride_b, stride_c, batchsize
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_xd_gemm_stack_task(a, b, c, items, count, desc, registry, tid, &
        ntasks) bind(c, name='xd_gemm_stack_task')
      import
      type(c_ptr), value :: a, b, c, registry
      type(xd_gemm_item_t), intent(in) :: items(*)
      integer(c_int64_t), value :: count
      type(xd_gemm_desc_t), intent(in) :: desc
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_xd_syrk_task(config, uplo, alpha, beta, a, c, tid, ntasks) &
        bind(c, name='xd_syrk_task')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      real(c_double), value :: alpha, beta
      type(c_ptr), value :: a, c
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_xd_syr2k_task(config, uplo, alpha, beta, a, b, c, tid, ntasks) &
        bind(c, name='xd_syr2k_task')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      real(c_double), value :: alpha, beta
      type(c_ptr), value :: a, b, c
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_xd_dgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, &
        c, ldc) bind(c, name='xd_dgemm')
      import
      integer(c_signed_char), value :: transa, transb
      integer(c_int), value :: m, n, k, lda, ldb, ldc
      real(c_double), value :: alpha, beta
      real(c_double), intent(in) :: a(*), b(*)
      real(c_double), intent(inout) :: c(*)
    end function
    integer(c_int) function c_xd_sgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, &
        c, ldc) bind(c, name='xd_sgemm')
      import
      integer(c_signed_char), value :: transa, transb
      integer(c_int), value :: m, n, k, lda, ldb, ldc
      real(c_float), value :: alpha, beta
      real(c_float), intent(in) :: a(*), b(*)
      real(c_float), intent(inout) :: c(*)
    end function
    integer(c_int) function c_xd_gemm_call_packed(packed, other, c) &
        bind(c, name='xd_gemm_call_packed')
      import
      type(c_ptr), value :: packed, other, c
    end function
  end interface

contains

  ! The first character of a string, which is all that the BLAS reads of an option.
  integer(c_signed_char) function letter(text)
    character(*), intent(in) :: text
    character :: first
    first = text
    letter = transfer(first, letter)
  end function

  ! A C string in an array, with blanks for its terminator and all after it.
  function padded(letters)
    character(kind=c_char), intent(in) :: letters(:)
    character(size(letters)) :: padded
    padded = transfer(letters, padded)
    padded(index(padded, c_null_char):) = ''
  end function

  type(c_ptr) function registry_or_null(registry)
    type(c_ptr), intent(in), optional :: registry
    registry_or_null = c_null_ptr
    if (present(registry)) registry_or_null = registry
  end function

  subroutine report(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) stat = status
  end subroutine

  ! Whether arrays of the datatype `given` suit a shape. If not, it calls `report` with the error.
  logical function suits(shape, given, stat)
    type(xd_gemm_shape_t), intent(in) :: shape
    integer(c_int), intent(in) :: given
    integer, intent(out), optional :: stat
    suits = given == untyped .or. given == shape%datatype
    if (.not. suits) call report(c_xd_check_datatype(shape%datatype, given), stat)
  end function
end module
