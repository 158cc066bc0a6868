! What this machine can do, as <xd/caps.h> has it, but with logicals and strings padded with blanks.
module xd_capabilities
  use xd_c
  implicit none
  private
  public :: xd_tier_caps_t, xd_device_caps_t, xd_caps_t, xd_caps, xd_df64_usable, xd_coopmat_usable

  type :: xd_tier_caps_t
    logical :: usable
    character(256) :: reason
  end type

  type :: xd_device_caps_t
    logical :: usable, software
    integer :: index, count
    character(256) :: name, driver, reason
  end type

  type :: xd_caps_t
    type(xd_device_caps_t) :: cuda, vulkan
    type(xd_tier_caps_t) :: llvm, cublas, cuda_f64, cuda_f32, cuda_wmma
    type(xd_tier_caps_t) :: vulkan_f64, vulkan_df64, vulkan_f32, vulkan_coopmat
  end type

  type, bind(c) :: c_tier
    integer(c_int) :: usable
    character(kind=c_char) :: reason(256)
  end type

  type, bind(c) :: c_device
    integer(c_int) :: usable, software, index, count
    character(kind=c_char) :: name(256), driver(256), reason(256)
  end type

  type, bind(c) :: c_caps
    type(c_device) :: devices(2)
    type(c_tier) :: tiers(9)
  end type

  interface
    type(c_ptr) function c_xd_caps() bind(c, name='xd_caps')
      import
    end function
    integer(c_int) function c_xd_df64_usable() bind(c, name='xd_df64_usable')
      import
    end function
    integer(c_int) function c_xd_coopmat_usable() bind(c, name='xd_coopmat_usable')
      import
    end function
  end interface

contains

  type(xd_tier_caps_t) function tier(x)
    type(c_tier), intent(in) :: x
    tier = xd_tier_caps_t(x%usable /= 0, padded(x%reason))
  end function

  type(xd_device_caps_t) function device(x)
    type(c_device), intent(in) :: x
    device = xd_device_caps_t(x%usable /= 0, x%software /= 0, x%index, x%count, padded(x%name), &
      padded(x%driver), padded(x%reason))
  end function

  type(xd_caps_t) function xd_caps()
    type(c_caps), pointer :: x
    call c_f_pointer(c_xd_caps(), x)
    xd_caps = xd_caps_t(device(x%devices(1)), device(x%devices(2)), tier(x%tiers(1)), &
      tier(x%tiers(2)), tier(x%tiers(3)), tier(x%tiers(4)), tier(x%tiers(5)), tier(x%tiers(6)), &
      tier(x%tiers(7)), tier(x%tiers(8)), tier(x%tiers(9)))
  end function

  logical function xd_df64_usable()
    xd_df64_usable = c_xd_df64_usable() /= 0
  end function

  logical function xd_coopmat_usable()
    xd_coopmat_usable = c_xd_coopmat_usable() /= 0
  end function
end module
