! The module xd. Operands are small integers, so that every result equals matmul's exactly.
program test_module
  use xd
  implicit none
  real(c_double), target :: a(6, 6), b(6, 6), c(6, 6), ab(6, 6)
  character(16) :: hot_tier
  integer :: i

  call get_command_argument(1, hot_tier)
  a = reshape([(mod(i * 7, 11) - 5, i = 1, 36)], [6, 6])
  b = reshape([(mod(i * 5, 13) - 6, i = 1, 36)], [6, 6])
  ab = matmul(a, b)
  call layout()
  call operand_forms()
  call bound_operands()
  call batches()
  call promotion()
  call updates()
  call epilogues()
  call complex_numbers()
  call integers()
  call best_paths()
  call explanations()
  call refusals()

contains

  subroutine expect(truth, what)
    logical, intent(in) :: truth
    character(*), intent(in) :: what
    if (truth) return
    print *, 'failed: ', what, '; the last error: ', trim(xd_last_error())
    error stop 1
  end subroutine

  logical function same(x, y)
    real(c_double), intent(in) :: x(:, :), y(:, :)
    same = all(abs(x - y) <= 0)
  end function

  subroutine expect_error(refused, part)
    logical, intent(in) :: refused
    character(*), intent(in) :: part
    call expect(refused .and. index(xd_last_error(), part) > 0, part)
  end subroutine

  type(xd_gemm_config_t) function adding() result(config)
    call expect(xd_gemm_dispatch(config, datatype=XD_DATATYPE_F64, transa='n', transb='No', m=6, &
      n=6, k=6, lda=6, ldb=6, ldc=6, alpha=1d0, beta=1d0) == 1, 'dispatch')
  end function

  subroutine layout()
    interface
      integer(c_int) function check_layout(sizes, desc, config, item, backend, constants) bind(c)
        import
        integer(c_size_t), intent(in) :: sizes(5)
        type(xd_gemm_desc_t), intent(in) :: desc
        type(xd_gemm_config_t), intent(in) :: config
        type(xd_gemm_item_t), intent(in) :: item
        type(xd_gemm_backend_t), intent(in) :: backend
        integer(c_int), intent(in) :: constants(16)
      end function
    end interface
    type(xd_gemm_desc_t) :: desc
    type(xd_gemm_config_t) :: config
    type(xd_gemm_item_t) :: item
    type(xd_gemm_backend_t) :: backend
    type(c_funptr) :: f(8)
    do i = 1, 8
      f(i) = transfer(int(i, c_intptr_t), f(i))
    end do
    desc%shape = xd_gemm_shape_t(datatype=XD_DATATYPE_F32, transa='a', transb='b', m=1, n=2, k=3, &
      lda=4, ldb=5, ldc=6, alpha=7, beta=8)
    config%shape = desc%shape
    config%flags = 9
    item = xd_gemm_item_t(m=1, n=2, k=3, a=4, b=5, c=6)
    backend = xd_gemm_backend_t(jit_create_dgemm=f(1), jit_get_dgemm=f(2), jit_create_sgemm=f(3), &
      jit_get_sgemm=f(4), xgemm_dispatch=f(5), dgemm_blas=f(6), sgemm_blas=f(7), jit_destroy=f(8))
    call expect(check_layout([c_sizeof(desc%shape), c_sizeof(desc), c_sizeof(config), &
      c_sizeof(item), c_sizeof(backend)], desc, config, item, backend, &
      [XD_DATATYPE_F64, XD_DATATYPE_F32, XD_DATATYPE_C64, XD_DATATYPE_C32, XD_DATATYPE_F16, &
      XD_DATATYPE_BF16, XD_DATATYPE_I8, XD_DATATYPE_U8, XD_DATATYPE_I32, XD_OK, XD_ERROR_ARGUMENT, &
      XD_ERROR_MEMORY, XD_ERROR_UNAVAILABLE, XD_GEMM_FLAGS_DEFAULT, XD_GEMM_FLAG_NOLOCK, &
      XD_GEMM_FLAG_OWNJIT]) == 0, 'the layout of the types')
  end subroutine

  subroutine bound_operands()
    type(xd_gemm_config_t) :: config
    type(xd_explanation_t) :: explanation
    type(c_ptr) :: bound
    real(c_double) :: twice(6, 6)
    real(c_double), target :: blocks(6, 6, 2)
    character(:), allocatable :: code
    integer :: i, stat
    twice = reshape([(merge(2, 0, mod(i, 7) == 0), i = 0, 35)], [6, 6])
    config = adding()
    config%flags = XD_GEMM_FLAG_STREAM
    blocks = 0
    bound = xd_gemm_bind_a(config, twice)
    call xd_gemm_promote_packed(bound)
    call xd_gemm_strided_packed(bound, c_loc(b), 0_c_int64_t, c_loc(blocks), 36_c_int64_t, 2_c_int64_t)
    call expect(xd_gemm_skips_zeros(bound), 'a diagonal matrix is sparse')
    call expect(any(xd_gemm_tier_packed(bound) == ['generic', 'llvm   ']), 'the tier of a bound operand')
    call xd_gemm_explain_packed(bound, explanation)
    call xd_gemm_listing_packed(bound, XD_LISTING_IR, code)
    call expect(explanation%gates(1)%passed .eqv. allocated(code), 'a bound operand is explained')
    call xd_gemm_release_packed(bound)
    bound = xd_gemm_bind_b(config, twice)
    do i = 0, 2
      call xd_gemm_strided_packed_task(bound, c_loc(a), 0_c_int64_t, c_loc(blocks), 36_c_int64_t, 2_c_int64_t, &
        i, 2, stat)
    end do
    call expect(stat == XD_ERROR_ARGUMENT, 'there is no third task')
    call xd_gemm_release_packed(bound)
    call expect(same(blocks(:, :, 1), 2 * (a + b)) .and. same(blocks(:, :, 2), 2 * (a + b)), 'bound operands')
  end subroutine

  subroutine operand_forms()
    type(xd_gemm_config_t) :: config
    type(c_ptr) :: packed
    real(c_double) :: flat(36), spread_out(12, 6)
    real(c_float) :: single(6, 6)
    config = adding()
    c = 0
    call xd_gemm_call(config, c_loc(a), c_loc(b), c_loc(c))
    call xd_gemm_call(config, a, b, c)
    call xd_gemm_call(config, a(1, 1), b(1, 1), c(1, 1))
    packed = xd_gemm_pack_b(config, b)
    call xd_gemm_call_packed(packed, c_loc(a), c_loc(c))
    call xd_gemm_release_packed(packed)
    call xd_dgemm('N', 'N', 6, 6, 6, 2d0, a, 6, b, 6, 1d0, c, 6)
    call expect(same(c, 6 * ab), 'addresses, matrices, elements, packed, one shot')
    flat = 0
    call xd_gemm_call(config, [a], [b], flat)
    call expect(same(reshape(flat, [6, 6]), ab), 'vectors')
    spread_out = 0
    call xd_gemm_call(config, a, b, spread_out(1:12:2, :))
    call expect(same(spread_out(1:12:2, :), ab), 'a section')

    call expect(xd_gemm_dispatch(config, XD_DATATYPE_F32, 'T', 'N', 6, 6, 6, 6, 6, 6, 0.5d0) == 1, 'f32')
    call xd_gemm_call(config, real(a, c_float), real(b, c_float), single)
    call xd_sgemm('T', 'N', 6, 6, 6, 0.5, real(a, c_float), 6, real(b, c_float), 6, 1.0, single, 6)
    call expect(same(real(single, c_double), matmul(transpose(a), b)), 'f32')
  end subroutine

  subroutine batches()
    integer(c_int64_t), parameter :: none = 0, block = 36, two = 2
    type(xd_gemm_config_t) :: config
    type(xd_gemm_desc_t) :: desc
    integer(c_int), target :: at(3, 2)
    real(c_double), target :: many(6, 6, 2)
    integer :: tid
    config = adding()
    desc%shape%beta = 1
    at = reshape([1, 1, 37, 1, 1, 1], [3, 2])
    many = 0
    call xd_gemm_index(c_loc(a), c_loc(at(1, 1)), c_loc(b), c_loc(at(2, 1)), c_loc(many), &
      c_loc(at(3, 1)), 12, 1, 2, config)
    call xd_gemm_batch([c_loc(a), c_loc(a)], [c_loc(b), c_loc(b)], &
      [c_loc(many), c_loc(many(1, 1, 2))], 2, config)
    call xd_gemm_strided(reshape(a, [6, 6, 1]), none, reshape(b, [6, 6, 1]), none, many, block, &
      two, config)
    call xd_gemm_stack(c_loc(a), c_loc(b), c_loc(many), &
      [xd_gemm_item_t(6, 6, 6), xd_gemm_item_t(6, 6, 6, c=36)], desc)
    do tid = 0, 2
      call xd_gemm_index_task(a(1, 1), at(1, :), b(1, 1), at(2, :), many(1, 1, 1), at(3, :), 4, 1, &
        2, config, tid, 3)
      call xd_gemm_batch_task([c_loc(a), c_loc(a)], [c_loc(b), c_loc(b)], &
        [c_loc(many), c_loc(many(1, 1, 2))], 2, config, tid, 3)
      call xd_gemm_strided_task(c_loc(a), none, c_loc(b), none, c_loc(many), block, two, config, tid, 3)
      call xd_gemm_stack_task(a(1, 1), b(1, 1), many(1, 1, 1), &
        [xd_gemm_item_t(6, 6, 6), xd_gemm_item_t(6, 6, 6, c=36)], desc, tid, 3)
    end do
    call expect(same(many(:, :, 1), 8 * ab) .and. same(many(:, :, 2), 8 * ab), 'batches')
    call expect(xd_last_tier() == 'generic' .or. xd_last_tier() == hot_tier, 'the last tier')
  end subroutine

  subroutine promotion()
    type(xd_gemm_config_t) :: configs(3)
    type(xd_gemm_config_t), pointer :: cached
    type(c_ptr) :: registry
    integer :: k
    registry = xd_registry_create()
    do k = 1, 3
      call expect(xd_gemm_dispatch(configs(k), XD_DATATYPE_F64, 'N', 'N', 6, 6, k + 1, 6, 6, 6, &
        1d0, 0d0, registry=registry) == 1, 'dispatch')
      call expect(xd_gemm_tier(configs(k)) == 'generic', 'a cold shape')
      do i = 1, 1000
        call xd_gemm_call(configs(k), a, b, c)
      end do
      call expect(same(c, matmul(a(:, :k + 1), b(:k + 1, :))), 'a thousand calls')
    end do
    call xd_registry_wait(registry)
    do k = 1, 3
      call expect(xd_gemm_tier(configs(k)) == hot_tier, 'promotion of a copy')
    end do
    call c_f_pointer(xd_gemm_dispatch_ptr(XD_DATATYPE_F64, 'N', 'T', 6, 6, 6, 6, 6, 6, &
      registry=registry), cached)
    call expect(xd_gemm_config_cpy(configs(1), cached) == 1, 'copying')
    call xd_gemm_promote(cached)
    call xd_gemm_release(cached)
    call xd_gemm_call(configs(1), a, b, c)
    call expect(xd_gemm_tier(configs(1)) == hot_tier .and. same(c, matmul(a, transpose(b))), 'pointer')
    call xd_gemm_release_registry(registry)
  end subroutine

  subroutine updates()
    type(xd_gemm_config_t) :: config
    logical :: lower(6, 6)
    integer :: j
    lower = reshape([((i >= j, i = 1, 6), j = 1, 6)], [6, 6])
    call expect(xd_syrk_dispatch_cpy(config, XD_DATATYPE_F64, 6, 6, 6, 6) == 1, 'SYRK')
    c = 9
    call xd_syrk(config, 'Lower', 2d0, 0d0, a, c)
    call xd_syrk_task(config, 'l', 1d0, 1d0, c_loc(a), c_loc(c), 0, 1)
    call expect(same(c, merge(3 * matmul(a, transpose(a)), 9d0, lower)), 'SYRK')
    call expect(xd_gemm_config_cpy(config, xd_syr2k_dispatch_desc(xd_gemm_desc_t(shape= &
      xd_gemm_shape_t(transa='T', n=6, k=6, lda=6, ldb=6, ldc=6)))) == 1, 'SYR2K')
    c = 9
    call xd_syr2k(config, 'U', 1d0, 0d0, a, b, c)
    call xd_syr2k_task(config, 'U', 1d0, 1d0, a, b, c, 0, 1)
    call expect(same(c, merge(2 * (matmul(transpose(a), b) + matmul(transpose(b), a)), 9d0, &
      transpose(lower))), 'SYR2K')
  end subroutine

  subroutine epilogues()
    type(xd_gemm_config_t) :: config
    type(xd_gemm_desc_t) :: desc
    desc%shape = xd_gemm_shape_t(m=6, n=6, k=6, lda=6, ldb=6, ldc=6)
    desc%epilogue = xd_epilogue_t(XD_BIAS_BY_COLUMN, XD_ACTIVATION_CLAMP, c_loc(b), low=-9, high=20)
    call expect(xd_gemm_dispatch_desc_cpy(config, desc) == 1, 'a clamp')
    call xd_gemm_call(config, a, b, c)
    call expect(same(c, min(max(ab + spread(b(:, 1), 1, 6), -9d0), 20d0)), 'a clamp')
    desc%epilogue = xd_epilogue_t(XD_BIAS_BY_ROW, XD_ACTIVATION_LEAKY_RELU, c_loc(b), slope=0)
    call expect(xd_gemm_dispatch_desc_cpy(config, desc) == 1, 'a leaky ReLU')
    call xd_gemm_call(config, a, b, c)
    call expect(same(c, max(ab + spread(b(:, 1), 2, 6), 0d0)), 'a leaky ReLU')
  end subroutine

  subroutine complex_numbers()
    complex(c_double), parameter :: alpha = (2, -1)
    complex(c_double), target :: x(6, 6), z(6, 6), square(6, 6)
    type(xd_gemm_config_t) :: config
    type(xd_gemm_desc_t) :: desc
    x = cmplx(a, b, c_double)
    desc%shape = xd_gemm_shape_t(XD_DATATYPE_C64, 'C', 'N', 6, 6, 6, 6, 6, 6, alpha=real(alpha))
    desc%alpha_imaginary = aimag(alpha)
    call expect(xd_gemm_dispatch_desc_cpy(config, desc) == 1 .and. xd_gemm_dot(config) == '', 'c64')
    call xd_gemm_call(config, x, x, z)
    call xd_gemm(desc, c_loc(x), c_loc(x), c_loc(square))
    call expect(all(abs(z - square) <= 0), 'a one-shot call')
    call expect(all(abs(z - alpha * matmul(conjg(transpose(x)), x)) <= 0), 'a conjugate transpose')
    call expect(xd_syrk_dispatch_cpy(config, XD_DATATYPE_C64, 6, 6, 6, 6) == 1, 'a complex SYRK')
    square = alpha * matmul(x, transpose(x))
    call xd_syrk_complex(config, 'L', alpha, 0 * alpha, c_loc(x), c_loc(z))
    call xd_syrk_complex_task(config, 'U', alpha, 0 * alpha, c_loc(x), c_loc(z), 0, 1)
    call expect(all(abs(z - square) <= 0), 'a complex SYRK')
    desc = xd_gemm_desc_t(shape=config%shape)
    call expect(xd_syrk_dispatch_desc_cpy(config, desc) + xd_syr2k_dispatch_desc_cpy(config, desc) == 2, &
      'copies from a descriptor')
    call xd_syr2k_complex(config, 'L', alpha, 0 * alpha, c_loc(x), c_loc(x), c_loc(z))
    call xd_syr2k_complex_task(config, 'U', alpha, 0 * alpha, c_loc(x), c_loc(x), c_loc(z), 0, 1)
    call expect(all(abs(z - 2 * square) <= 0), 'a complex SYR2K')
  end subroutine

  subroutine integers()
    integer(c_int8_t), target :: x(6, 6), y(6, 6), z(6, 6)
    real(c_float), target :: scale
    type(xd_gemm_config_t) :: config
    type(xd_gemm_desc_t) :: desc
    x = int(a, c_int8_t)
    y = int(b, c_int8_t)
    scale = 3
    desc%shape = xd_gemm_shape_t(XD_DATATYPE_I8, m=6, n=6, k=6, lda=6, ldb=6, ldc=6)
    desc%output = XD_OUTPUT_I8
    desc%requantisation = xd_requantisation_t(c_loc(scale), zero_point=-5)
    call expect(xd_gemm_dispatch_desc_cpy(config, desc) == 1, 'i8')
    call xd_gemm_call(config, c_loc(x), c_loc(y), c_loc(z))
    call expect(all(z == min(max(3 * nint(ab) - 5, -128), 127)), 'a requantisation')
  end subroutine

  subroutine best_paths()
    real(c_double), target :: y(6, 1), number
    complex(c_float) :: spectrum(4)
    integer :: stat
    call xd_gemm_f64(6, 6, 6, b, a, c)
    call expect(same(c, ab), 'a row-major product')
    call xd_gemv_f64(6, 6, a, b, y)
    call expect(same(y, matmul(transpose(a), b(:, 1:1))), 'a row-major GEMV')
    call xd_gemv(XD_PLACEMENT_HOST, XD_DATATYPE_F64, 'n', 6, 6, c_null_ptr, c_loc(a), 6, c_loc(b), 1, &
      c_null_ptr, c_loc(y), -1)
    call expect(same(y, ab(6:1:-1, 1:1)), 'a GEMV')
    call xd_dot(XD_PLACEMENT_HOST, XD_DATATYPE_F64, 6, c_loc(a), 6, c_loc(b), 1, c_loc(number))
    call expect(abs(number - ab(1, 1)) <= 0, 'a dot product')
    call xd_norm(XD_PLACEMENT_HOST, XD_DATATYPE_F64, 36, c_loc(a), 1, c_loc(number))
    call expect(abs(number - sqrt(sum(a**2))) <= 0, 'a norm')
    call xd_pairwise_sq_dist_f64(1, 6, 6, a, b, y)
    call expect(all(abs(y(:, 1) - sum((b - spread(a(:, 1), 2, 6))**2, 1)) <= 1d-10), 'distances')
    call xd_fft_f32(4, cmplx([0, 1, 0, 0], kind=c_float), spectrum)
    call expect(all(abs(spectrum - [(1, 0), (0, -1), (-1, 0), (0, 1)]) <= 0), 'an FFT')
    call xd_gemm_cpu_f64(-1, 6, 6, a, b, c, stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, 'm is -1')
  end subroutine

  subroutine explanations()
    type(xd_gemm_desc_t) :: desc
    type(xd_explanation_t) :: explanation
    type(xd_gemm_config_t) :: config
    type(xd_candidates_t) :: list
    type(xd_cache_info_t) :: cache
    character(:), allocatable :: code
    integer :: stat
    desc%shape = xd_gemm_shape_t(m=6, n=6, k=6, lda=6, ldb=6, ldc=6)
    call xd_gemm_explain(desc, explanation, stat)
    call expect(stat == XD_OK .and. abs(explanation%intensity - 0.5) <= 0 .and. &
      explanation%warmup == 8 .and. explanation%gates(1)%tier == 'llvm', 'the explanation')
    call expect(explanation%gates(1)%passed .eqv. hot_tier == 'llvm', 'the gate')
    call xd_gemm_listing(desc, XD_LISTING_IR, code)
    call expect(allocated(code) .eqv. hot_tier == 'llvm', 'the listing')
    if (allocated(code)) call expect(index(code, 'define ') > 0 .and. &
      index(explanation%gates(1)%plan, '6 x 6 x 6') > 0, 'the code and the plan')
    call expect(xd_gemm_dispatch(config, XD_DATATYPE_F64, 'N', 'N', 6, 6, 7, 6, 7, 6) /= 0, 'a config to time')
    call xd_gemm_promote(config)
    call xd_registry_wait()
    call xd_gemm_candidates(config, list, stat)
    call expect(stat == XD_OK .and. (list%count > 1 .eqv. hot_tier == 'llvm'), 'the candidates')
    if (list%count > 1) call expect(count(list%candidates%chosen) == 1 .and. list%candidates(1)%nanoseconds > 0 .and. &
      list%candidates(list%count)%plan == 'the generic kernel', 'their times')
    call xd_cache_info(cache)
    call expect(cache%cap == 256 * 1024**2 .and. (cache%writable .eqv. cache%reason == ''), 'the cache')
    if (cache%writable) then
      print '(a)', "SKIP module, in part: the cache is the user's own, so it is not cleared"
      return
    end if
    call xd_cache_clear(stat)
    call expect_error(stat == XD_ERROR_UNAVAILABLE, trim(cache%reason))
  end subroutine

  subroutine refusals()
    type(xd_gemm_config_t) :: config, empty
    real(c_float) :: single(6, 6)
    integer :: stat
    config = adding()
    c = 0
    call expect_error(xd_gemm_dispatch(config, XD_DATATYPE_F64, 'N', 'N', 5, 5, 5, 2, 5, 5) == 0, &
      'lda is 2, but must be at least 5')
    call expect_error(xd_gemm_dispatch(config, XD_DATATYPE_F64, 'N', 'N', -3, 5, 5, 5, 5, 5) == 0, &
      'm is -3')
    call expect_error(.not. c_associated(xd_gemm_dispatch_ptr(XD_DATATYPE_F64, 'X', 'N', 5, 5, 5, &
      5, 5, 5)), "transa is 'X'")
    call expect_error(xd_syr2k_dispatch_cpy(config, XD_DATATYPE_F64, 5, 5, 5, 4, 5) == 0, 'ldb is 4')
    call xd_gemm_call(empty, a, b, c, stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, 'config is empty')
    call xd_gemm_call(config, c_loc(a), c_null_ptr, c_loc(c), stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, 'b is NULL')
    call xd_gemm_call(config, real(a, c_float), real(b, c_float), single, stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, 'the arrays have the datatype 1')
    call xd_dgemm('', 'N', 6, 6, 6, 1d0, a, 6, b, 6, 1d0, c, 6, stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, "transa is ' '")
    call expect(xd_syrk_dispatch_cpy(config, XD_DATATYPE_F64, 6, 6, 6, 6) == 1, 'SYRK')
    call xd_syrk(config, 'X', 1d0, 0d0, a, c, stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, "uplo is 'X'")
    call expect(same(c, 0 * ab), 'C after refusals')
    call xd_syrk(config, 'U', 1d0, 0d0, a, c, stat)
    call expect(stat == XD_OK .and. xd_version() /= '' .and. xd_isa() /= '', 'success')
    call xd_set_num_threads(-1, stat)
    call expect_error(stat == XD_ERROR_ARGUMENT, 'count is -1')
    call xd_set_num_threads(3)
    call expect(merge(xd_get_num_threads() == 3, xd_get_num_threads() == 1, &
      xd_num_threads_source() == 'xd_set_num_threads') .and. xd_num_threads_source() /= 'XD_NUM_THREADS', 'threads')
    call xd_set_num_threads(0)
  end subroutine
end program
