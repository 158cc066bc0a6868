! What a program can ask about xd, and the number of threads. Strings are padded with blanks. Their
! lengths are fixed, because gfortran keeps the length of a deferred-length result in a static
! variable, which threads would share.
module xd_queries
  use xd_c
  implicit none
  private
  public :: xd_last_error, xd_last_tier, xd_gemm_tier, xd_gemm_dot, xd_isa, xd_version
  public :: xd_set_num_threads, xd_get_num_threads, xd_num_threads_source, xd_gemm_tier_packed
  public :: copy ! for the solves, and not for programs

  interface
    integer(c_int) function c_xd_set_num_threads(count) bind(c, name='xd_set_num_threads')
      import
      integer(c_int), value :: count
    end function
    integer(c_int) function xd_get_num_threads() bind(c)
      import
    end function
    type(c_ptr) function c_xd_num_threads_source() bind(c, name='xd_num_threads_source')
      import
    end function
  type(c_ptr) function c_xd_gemm_tier_packed(packed) bind(c, name='xd_gemm_tier_packed')
      import
      type(c_ptr), value :: packed
    end function
  end interface

contains

  subroutine copy(address, text)
    type(c_ptr), intent(in) :: address
    character(*), intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    text = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [min(len(text), int(c_strlen(address)))])
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end subroutine

  character(384) function xd_last_error()
    call copy(c_xd_last_error(), xd_last_error)
  end function

  character(16) function xd_last_tier()
    call copy(c_xd_last_tier(), xd_last_tier)
  end function

  character(16) function xd_gemm_tier(config)
    type(xd_gemm_config_t), intent(in) :: config
    call copy(c_xd_gemm_tier(config), xd_gemm_tier)
  end function

  character(16) function xd_gemm_tier_packed(packed)
    type(c_ptr), intent(in) :: packed
    call copy(c_xd_gemm_tier_packed(packed), xd_gemm_tier_packed)
  end function

  character(16) function xd_gemm_dot(config)
    type(xd_gemm_config_t), intent(in) :: config
    call copy(c_xd_gemm_dot(config), xd_gemm_dot)
  end function

  character(16) function xd_isa()
    call copy(c_xd_isa(), xd_isa)
  end function

  character(16) function xd_version()
    call copy(c_xd_version(), xd_version)
  end function

  subroutine xd_set_num_threads(count, stat)
    integer(c_int), intent(in) :: count
    integer, intent(out), optional :: stat
    call report(c_xd_set_num_threads(count), stat)
  end subroutine

  character(64) function xd_num_threads_source()
    call copy(c_xd_num_threads_source(), xd_num_threads_source)
  end function
end module
