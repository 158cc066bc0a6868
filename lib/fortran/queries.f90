! Strings, padded with blanks. Their lengths are fixed, because gfortran keeps the length of a
! deferred-length result in a static variable, which threads would share.
module xd_queries
  use xd_c
  implicit none
  private
  public :: xd_last_error, xd_last_tier, xd_gemm_tier, xd_gemm_dot, xd_isa, xd_version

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
end module
