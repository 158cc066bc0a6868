! Every binding of <xd/caps.h> and <xd/device.h>, on a Vulkan device with native f64.
program test_device
  use xd
  implicit none
  integer(c_size_t), parameter :: bytes = 6 * 6 * 8
  real(c_double), target :: a(6, 6), c(6, 6)
  type(xd_caps_t) :: caps
  type(xd_gemm_config_t) :: config
  type(c_ptr) :: on_a, on_b, on_c, event
  logical :: reached
  integer :: i, stat

  caps = xd_caps()
  call expect(caps%vulkan%usable .and. caps%vulkan%software .and. caps%vulkan%count == 1, 'device')
  call expect(index(caps%vulkan%name, 'llvmpipe') == 1 .and. caps%vulkan%reason == '', 'its name')
  call expect(caps%vulkan_f64%usable .and. xd_df64_usable(), 'usable tiers')
  call expect(.not. xd_coopmat_usable() .and. caps%vulkan_coopmat%reason /= '', 'the last tier')

  a = reshape([(mod(i * 7, 11) - 5, i = 1, 36)], [6, 6])
  on_a = xd_device_alloc(XD_PLACEMENT_VULKAN, 3 * bytes)
  on_b = xd_device_advance(on_a, bytes)
  on_c = xd_device_advance(on_b, bytes)
  call xd_device_use_stream(c_null_ptr)
  call xd_device_write(on_a, c_loc(a), bytes)
  call xd_device_copy(on_b, on_a, bytes)
  call xd_device_zero(on_c, bytes)
  call expect(xd_gemm_dispatch_desc_cpy(config, xd_gemm_desc_t(placement=XD_PLACEMENT_VULKAN, &
    shape=xd_gemm_shape_t(m=6, n=6, k=6, lda=6, ldb=6, ldc=6, beta=1))) == 1, 'dispatch')
  call xd_gemm_call(config, on_a, on_b, on_c)
  event = xd_event_record(XD_PLACEMENT_VULKAN)
  call xd_event_follow(event)
  call xd_event_wait(event)
  call xd_event_query(event, reached)
  call xd_event_release(event)
  call xd_device_wait(XD_PLACEMENT_VULKAN)
  call xd_device_read(c_loc(c), on_c, bytes)
  call expect(reached .and. xd_last_error() == '' .and. xd_last_tier() == 'vulkan-f64', 'the calls')
  call expect(all(abs(c - matmul(a, a)) <= 0), 'the product')

  call xd_gemm_call(config, a, a, c, stat)
  call expect(stat == XD_ERROR_PLACEMENT, 'operands on the host')
  call expect(xd_gemm_dispatch_desc_cpy(config, xd_gemm_desc_t(placement=XD_PLACEMENT_VULKAN, &
    shape=config%shape, accuracy=XD_ACCURACY_REPRODUCIBLE)) == 0, 'reproducible accuracy')
  call xd_device_free(on_a, stat)
  call expect(stat == XD_OK, 'free')

contains

  subroutine expect(truth, what)
    logical, intent(in) :: truth
    character(*), intent(in) :: what
    if (.not. truth) print *, what, ': ', trim(xd_last_error())
    if (.not. truth) error stop 1
  end subroutine
end program
