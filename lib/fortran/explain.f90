! The calls of <xd/explain.h>, with logicals and strings padded with blanks.
module xd_explanations
  use xd_c
  implicit none
  private
  public :: xd_gate_t, xd_explanation_t, xd_gemm_explain, xd_gemm_listing
  public :: xd_gemm_explain_packed, xd_gemm_listing_packed
  public :: xd_candidate_t, xd_candidates_t, xd_gemm_candidates
  public :: XD_LISTING_IR, XD_LISTING_ASSEMBLY, XD_LISTING_PTX
  public :: c_explanation, take_explanation, take_listing ! for the solves, and not for programs

  integer(c_int), parameter :: XD_LISTING_IR = 0, XD_LISTING_ASSEMBLY = 1, XD_LISTING_PTX = 2

  type :: xd_gate_t
    character(32) :: tier = ''
    logical :: passed = .false.
    character(256) :: reason = ''
    character(512) :: plan = ''
  end type

  type :: xd_explanation_t
    real(c_double) :: intensity = 0, intensity_gate = 0
    integer :: warmup = 0, count = 0
    type(xd_gate_t) :: gates(8)
  end type

  type :: xd_candidate_t
    character(512) :: plan = ''
    real(c_double) :: nanoseconds = 0
    logical :: chosen = .false.
  end type

  type :: xd_candidates_t
    integer :: count = 0
    type(xd_candidate_t) :: candidates(16)
  end type

  type, bind(c) :: c_candidate
    character(kind=c_char) :: plan(512)
    real(c_double) :: nanoseconds
    integer(c_int) :: chosen
  end type

  type, bind(c) :: c_candidates
    integer(c_int) :: count
    type(c_candidate) :: candidates(16)
  end type

  type, bind(c) :: c_gate
    character(kind=c_char) :: tier(32)
    integer(c_int) :: passed
    character(kind=c_char) :: reason(256), plan(512)
  end type

  type, bind(c) :: c_explanation
    real(c_double) :: intensity, intensity_gate
    integer(c_int) :: warmup, count
    type(c_gate) :: gates(8)
  end type

  interface
    integer(c_int) function c_xd_gemm_explain(desc, explanation) bind(c, name='xd_gemm_explain')
      import
      type(xd_gemm_desc_t), intent(in) :: desc
      type(c_explanation), intent(out) :: explanation
    end function
    integer(c_int) function c_xd_gemm_candidates(config, candidates) bind(c, name='xd_gemm_candidates')
      import
      type(xd_gemm_config_t), intent(in) :: config
      type(c_candidates), intent(out) :: candidates
    end function
    type(c_ptr) function c_xd_gemm_listing(desc, listing) bind(c, name='xd_gemm_listing')
      import
      type(xd_gemm_desc_t), intent(in) :: desc
      integer(c_int), value :: listing
    end function
    integer(c_int) function c_xd_gemm_explain_packed(packed, explanation) bind(c, name='xd_gemm_explain_packed')
      import
      type(c_ptr), value :: packed
      type(c_explanation), intent(out) :: explanation
    end function
    type(c_ptr) function c_xd_gemm_listing_packed(packed, listing) bind(c, name='xd_gemm_listing_packed')
      import
      type(c_ptr), value :: packed
      integer(c_int), value :: listing
    end function
    subroutine c_free(address) bind(c, name='free')
      import
      type(c_ptr), value :: address
    end subroutine
  end interface

contains

  subroutine xd_gemm_explain(desc, explanation, stat)
    type(xd_gemm_desc_t), intent(in) :: desc
    type(xd_explanation_t), intent(out) :: explanation
    integer, intent(out), optional :: stat
    type(c_explanation) :: x
    integer :: status
    status = c_xd_gemm_explain(desc, x)
    call take_explanation(status, x, explanation, stat)
  end subroutine

  subroutine xd_gemm_explain_packed(packed, explanation, stat)
    type(c_ptr), intent(in) :: packed
    type(xd_explanation_t), intent(out) :: explanation
    integer, intent(out), optional :: stat
    type(c_explanation) :: x
    integer :: status
    status = c_xd_gemm_explain_packed(packed, x)
    call take_explanation(status, x, explanation, stat)
  end subroutine

  subroutine take_explanation(status, x, explanation, stat)
    integer, intent(in) :: status
    type(c_explanation), intent(in) :: x
    type(xd_explanation_t), intent(out) :: explanation
    integer, intent(out), optional :: stat
    integer :: i
    call report(status, stat)
    if (status /= XD_OK) return
    explanation = xd_explanation_t(x%intensity, x%intensity_gate, x%warmup, x%count, xd_gate_t())
    do i = 1, x%count
      explanation%gates(i) = xd_gate_t(padded(x%gates(i)%tier), x%gates(i)%passed /= 0, &
        padded(x%gates(i)%reason), padded(x%gates(i)%plan))
    end do
  end subroutine

  subroutine xd_gemm_candidates(config, candidates, stat)
    type(xd_gemm_config_t), intent(in) :: config
    type(xd_candidates_t), intent(out) :: candidates
    integer, intent(out), optional :: stat
    type(c_candidates) :: x
    integer :: i, status
    status = c_xd_gemm_candidates(config, x)
    call report(status, stat)
    if (status /= XD_OK) return
    candidates%count = x%count
    do i = 1, x%count
      candidates%candidates(i) = xd_candidate_t(padded(x%candidates(i)%plan), x%candidates(i)%nanoseconds, &
        x%candidates(i)%chosen /= 0)
    end do
  end subroutine

  ! `code` stays unallocated on error.
  subroutine xd_gemm_listing(desc, listing, code)
    type(xd_gemm_desc_t), intent(in) :: desc
    integer(c_int), intent(in) :: listing
    character(:), allocatable, intent(out) :: code
    call take_listing(c_xd_gemm_listing(desc, listing), code)
  end subroutine

  subroutine xd_gemm_listing_packed(packed, listing, code)
    type(c_ptr), intent(in) :: packed
    integer(c_int), intent(in) :: listing
    character(:), allocatable, intent(out) :: code
    call take_listing(c_xd_gemm_listing_packed(packed, listing), code)
  end subroutine

  ! Copies and frees the text at `address`, which may be null.
  subroutine take_listing(address, code)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: code
    character(kind=c_char), pointer :: letters(:)
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate(character(size(letters)) :: code)
    code = transfer(letters, code)
    call c_free(address)
  end subroutine
end module
