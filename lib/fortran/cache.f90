! The disk cache, as <xd/cache.h> has it, but with logicals and strings padded with blanks.
module xd_disk_cache
  use xd_c
  implicit none
  private
  public :: xd_cache_info_t, xd_cache_info, xd_cache_clear

  type :: xd_cache_info_t
    logical :: readable, writable
    integer(c_int64_t) :: files, bytes, cap, loaded, compiled, stored
    character(4096) :: folder
    character(256) :: reason
  end type

  type, bind(c) :: c_info
    integer(c_int) :: readable, writable
    integer(c_int64_t) :: files, bytes, cap, loaded, compiled, stored
    character(kind=c_char) :: folder(4096), reason(256)
  end type

  interface
    integer(c_int) function c_xd_cache_info(info) bind(c, name='xd_cache_info')
      import
      type(c_info), intent(out) :: info
    end function
    integer(c_int) function c_xd_cache_clear() bind(c, name='xd_cache_clear')
      import
    end function
  end interface

contains

  subroutine xd_cache_info(info, stat)
    type(xd_cache_info_t), intent(out) :: info
    integer, intent(out), optional :: stat
    type(c_info) :: x
    call report(c_xd_cache_info(x), stat)
    info = xd_cache_info_t(x%readable /= 0, x%writable /= 0, x%files, x%bytes, x%cap, x%loaded, &
      x%compiled, x%stored, padded(x%folder), padded(x%reason))
  end subroutine

  subroutine xd_cache_clear(stat)
    integer, intent(out), optional :: stat
    call report(c_xd_cache_clear(), stat)
  end subroutine
end module
