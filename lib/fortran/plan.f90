! The calls of <xd/plan.h>. A plan is a type(c_ptr), which is not associated after an error. It does not
! tell its type, so the bases of a run are addresses.
module xd_plans
  use xd_types
  use xd_c
  implicit none
  private
  public :: xd_gemm_plan_stack, xd_gemm_plan_index, xd_gemm_plan_batch
  public :: xd_gemm_plan_run, xd_gemm_plan_run_task, xd_gemm_plan_release

  interface xd_gemm_plan_index
    module procedure plan_index_of_arrays, plan_index_of_addresses
  end interface

  interface
    type(c_ptr) function c_plan_stack(items, count, desc, registry) bind(c, name='xd_gemm_plan_stack')
      import
      type(xd_gemm_item_t), intent(in) :: items(*)
      integer(c_int64_t), value :: count
      type(xd_gemm_desc_t), intent(in) :: desc
      type(c_ptr), value :: registry
    end function
    type(c_ptr) function c_plan_index(stride_a, stride_b, stride_c, index_stride, index_base, &
        batchsize, config) bind(c, name='xd_gemm_plan_index')
      import
      type(c_ptr), value :: stride_a, stride_b, stride_c
      integer(c_int), value :: index_stride, index_base, batchsize
      type(xd_gemm_config_t), intent(in) :: config
    end function
    type(c_ptr) function xd_gemm_plan_batch(a, b, c, batchsize, config) bind(c)
      import
      type(c_ptr), intent(in) :: a(*), b(*), c(*)
      integer(c_int), value :: batchsize
      type(xd_gemm_config_t), intent(in) :: config
    end function
    integer(c_int) function c_run(plan, a, b, c) bind(c, name='xd_gemm_plan_run')
      import
      type(c_ptr), value :: plan, a, b, c
    end function
    integer(c_int) function c_run_task(plan, a, b, c, tid, ntasks) bind(c, name='xd_gemm_plan_run_task')
      import
      type(c_ptr), value :: plan, a, b, c
      integer(c_int), value :: tid, ntasks
    end function
    subroutine xd_gemm_plan_release(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine
  end interface

contains

  type(c_ptr) function xd_gemm_plan_stack(items, desc, registry)
    type(xd_gemm_item_t), intent(in) :: items(:)
    type(xd_gemm_desc_t), intent(in) :: desc
    type(c_ptr), intent(in), optional :: registry
    xd_gemm_plan_stack = &
      c_plan_stack(items, size(items, kind=c_int64_t), desc, registry_or_null(registry))
  end function

  type(c_ptr) function plan_index_of_addresses(stride_a, stride_b, stride_c, index_stride, &
      index_base, batchsize, config) result(plan)
    type(c_ptr), intent(in) :: stride_a, stride_b, stride_c
    integer(c_int), intent(in) :: index_stride, index_base, batchsize
    type(xd_gemm_config_t), intent(in) :: config
    plan = c_plan_index(stride_a, stride_b, stride_c, index_stride, index_base, batchsize, config)
  end function

  type(c_ptr) function plan_index_of_arrays(stride_a, stride_b, stride_c, index_stride, &
      index_base, batchsize, config) result(plan)
    integer(c_int), dimension(*), intent(in), target :: stride_a, stride_b, stride_c
    integer(c_int), intent(in) :: index_stride, index_base, batchsize
    type(xd_gemm_config_t), intent(in) :: config
    plan = c_plan_index(c_loc(stride_a), c_loc(stride_b), c_loc(stride_c), index_stride, &
      index_base, batchsize, config)
  end function

  subroutine xd_gemm_plan_run(plan, a, b, c, stat)
    type(c_ptr), intent(in) :: plan, a, b, c
    integer, intent(out), optional :: stat
    call report(c_run(plan, a, b, c), stat)
  end subroutine

  subroutine xd_gemm_plan_run_task(plan, a, b, c, tid, ntasks, stat)
    type(c_ptr), intent(in) :: plan, a, b, c
    integer(c_int), intent(in) :: tid, ntasks
    integer, intent(out), optional :: stat
    call report(c_run_task(plan, a, b, c, tid, ntasks), stat)
  end subroutine
end module
