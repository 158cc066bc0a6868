! Device memory, streams and events. Both sides of a copy are addresses, as c_loc gives them.
module xd_devices
  use xd_c
  implicit none
  private
  public :: xd_device_alloc, xd_device_free, xd_device_write, xd_device_read, xd_device_copy
  public :: xd_device_zero, xd_device_advance, xd_device_use_stream, xd_device_wait
  public :: xd_event_record, xd_event_wait, xd_event_query, xd_event_follow, xd_event_release

  ! Signatures that several C functions share.
  abstract interface
    integer(c_int) function handle_fn(buffer) bind(c)
      import
      type(c_ptr), value :: buffer
    end function
    integer(c_int) function transfer_fn(to, from, bytes) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function
  end interface

  procedure(handle_fn), bind(c, name='xd_device_free') :: c_xd_device_free
  procedure(handle_fn), bind(c, name='xd_event_wait') :: c_xd_event_wait
  procedure(handle_fn), bind(c, name='xd_event_follow') :: c_xd_event_follow
  procedure(transfer_fn), bind(c, name='xd_device_copy') :: c_xd_device_copy
  procedure(transfer_fn), bind(c, name='xd_device_write') :: c_xd_device_write
  procedure(transfer_fn), bind(c, name='xd_device_read') :: c_xd_device_read

  interface
    type(c_ptr) function xd_device_alloc(placement, bytes) bind(c)
      import
      integer(c_int), value :: placement
      integer(c_size_t), value :: bytes
    end function
    subroutine xd_device_use_stream(stream) bind(c)
      import
      type(c_ptr), value :: stream
    end subroutine
    type(c_ptr) function xd_event_record(placement) bind(c)
      import
      integer(c_int), value :: placement
    end function
    subroutine xd_event_release(event) bind(c)
      import
      type(c_ptr), value :: event
    end subroutine
    integer(c_int) function c_xd_event_query(event, reached) bind(c, name='xd_event_query')
      import
      type(c_ptr), value :: event
      integer(c_int), intent(inout) :: reached
    end function
    integer(c_int) function c_xd_device_zero(device, bytes) bind(c, name='xd_device_zero')
      import
      type(c_ptr), value :: device
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_xd_device_wait(placement) bind(c, name='xd_device_wait')
      import
      integer(c_int), value :: placement
    end function
  end interface

contains

  ! Fortran has no arithmetic on addresses.
  type(c_ptr) function xd_device_advance(device, bytes)
    type(c_ptr), intent(in) :: device
    integer(c_size_t), intent(in) :: bytes
    xd_device_advance = transfer(transfer(device, 0_c_intptr_t) + bytes, device)
  end function

  subroutine xd_event_query(event, reached, stat)
    type(c_ptr), intent(in) :: event
    logical, intent(out) :: reached
    integer, intent(out), optional :: stat
    integer(c_int) :: flag
    flag = 0
    call report(c_xd_event_query(event, flag), stat)
    reached = flag /= 0
  end subroutine

  subroutine xd_device_free(buffer, stat)
    type(c_ptr), intent(in) :: buffer
    integer, intent(out), optional :: stat
    call report(c_xd_device_free(buffer), stat)
  end subroutine

  subroutine xd_device_write(device, host, bytes, stat)
    type(c_ptr), intent(in) :: device, host
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call report(c_xd_device_write(device, host, bytes), stat)
  end subroutine

  subroutine xd_device_read(host, device, bytes, stat)
    type(c_ptr), intent(in) :: host, device
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call report(c_xd_device_read(host, device, bytes), stat)
  end subroutine

  subroutine xd_device_copy(to, from, bytes, stat)
    type(c_ptr), intent(in) :: to, from
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call report(c_xd_device_copy(to, from, bytes), stat)
  end subroutine

  subroutine xd_device_zero(device, bytes, stat)
    type(c_ptr), intent(in) :: device
    integer(c_size_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    call report(c_xd_device_zero(device, bytes), stat)
  end subroutine

  subroutine xd_device_wait(placement, stat)
    integer(c_int), intent(in) :: placement
    integer, intent(out), optional :: stat
    call report(c_xd_device_wait(placement), stat)
  end subroutine

  subroutine xd_event_wait(event, stat)
    type(c_ptr), intent(in) :: event
    integer, intent(out), optional :: stat
    call report(c_xd_event_wait(event), stat)
  end subroutine

  subroutine xd_event_follow(event, stat)
    type(c_ptr), intent(in) :: event
    integer, intent(out), optional :: stat
    call report(c_xd_event_follow(event), stat)
  end subroutine
end module
