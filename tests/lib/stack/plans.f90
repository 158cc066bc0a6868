! Every binding of <xd/plan.h>. Each plan adds A B to both blocks of C.
program test_plans
  use xd
  implicit none
  real(c_double), target :: a(3, 2), b(2, 4), c(3, 4, 2) = 0
  integer(c_int), target :: at(3, 2) = reshape([1, 1, 13, 1, 1, 1], [3, 2])
  type(xd_gemm_desc_t) :: desc
  type(xd_gemm_config_t) :: config
  type(c_ptr) :: plans(4), bases(3)
  integer :: i, tid, stat

  a = reshape([(i - 3, i = 1, 6)], [3, 2])
  b = reshape([(mod(5 * i, 7), i = 1, 8)], [2, 4])
  desc = xd_gemm_desc_t(shape=xd_gemm_shape_t(m=3, n=4, k=2, lda=3, ldb=2, ldc=3, beta=1))
  call expect(xd_gemm_dispatch_desc_cpy(config, desc) == 1, 'dispatch')
  plans(1) = xd_gemm_plan_stack([xd_gemm_item_t(3, 4, 2), xd_gemm_item_t(3, 4, 2, c=12)], desc)
  plans(2) = xd_gemm_plan_index(at(1, :), at(2, :), at(3, :), 4, 1, 2, config)
  plans(3) = xd_gemm_plan_index(c_loc(at(1, 1)), c_loc(at(2, 1)), c_loc(at(3, 1)), 12, 1, 2, config)
  plans(4) = xd_gemm_plan_batch([c_loc(a), c_loc(a)], [c_loc(b), c_loc(b)], &
    [c_loc(c), c_loc(c(1, 1, 2))], 2, config)
  bases = [c_loc(a), c_loc(b), c_loc(c)]
  do i = 1, 4
    if (i == 4) bases = c_null_ptr
    call xd_gemm_plan_run(plans(i), bases(1), bases(2), bases(3), stat)
    call expect(stat == XD_OK, 'a run')
    do tid = 0, 2
      call xd_gemm_plan_run_task(plans(i), bases(1), bases(2), bases(3), tid, 3)
    end do
    call expect(all(abs(c - spread(2 * i * matmul(a, b), 3, 2)) <= 0), 'the products')
    call xd_gemm_plan_run_task(plans(i), bases(1), bases(2), bases(3), 3, 3, stat)
    call expect(stat == XD_ERROR_ARGUMENT, 'a bad task')
    call xd_gemm_plan_release(plans(i))
  end do
  call expect(.not. c_associated(xd_gemm_plan_stack([xd_gemm_item_t(-1, 4, 2)], desc)), 'a bad item')

contains

  subroutine expect(truth, what)
    logical, intent(in) :: truth
    character(*), intent(in) :: what
    if (.not. truth) print *, what, ': ', trim(xd_last_error())
    if (.not. truth) error stop 1
  end subroutine
end program
