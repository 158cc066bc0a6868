! The types and constants of xd's C headers.
module xd_types
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: XD_DATATYPE_F64 = 0, XD_DATATYPE_F32 = 1, XD_DATATYPE_C64 = 2, &
    XD_DATATYPE_C32 = 3, XD_DATATYPE_F16 = 4, XD_DATATYPE_BF16 = 5, XD_DATATYPE_I8 = 6, &
    XD_DATATYPE_U8 = 7, XD_DATATYPE_I32 = 8
  integer(c_int), parameter :: XD_OK = 0, XD_ERROR_ARGUMENT = 1, XD_ERROR_MEMORY = 2, &
    XD_ERROR_UNAVAILABLE = 3, XD_ERROR_PLACEMENT = 4, XD_ERROR_DEVICE = 5
  integer(c_int), parameter :: XD_ACCURACY_DEFAULT = 0, XD_ACCURACY_REPRODUCIBLE = 1, &
    XD_ACCURACY_REDUCED = 2, XD_ACCURACY_FULL = 3
  integer(c_int), parameter :: XD_PLACEMENT_HOST = 0, XD_PLACEMENT_DEVICE = 1, &
    XD_PLACEMENT_CUDA = 2, XD_PLACEMENT_VULKAN = 3
  integer(c_int), parameter :: XD_BIAS_NONE = 0, XD_BIAS_BY_ROW = 1, XD_BIAS_BY_COLUMN = 2
  integer(c_int), parameter :: XD_ACTIVATION_NONE = 0, XD_ACTIVATION_RELU = 1, &
    XD_ACTIVATION_LEAKY_RELU = 2, XD_ACTIVATION_CLAMP = 3
  integer(c_int), parameter :: XD_OUTPUT_SUMS = 0, XD_OUTPUT_F16 = 1, XD_OUTPUT_BF16 = 2, &
    XD_OUTPUT_I8 = 3, XD_OUTPUT_U8 = 4
  integer(c_int), parameter :: XD_GEMM_FLAGS_DEFAULT = 0, XD_GEMM_FLAG_NOLOCK = 1, &
    XD_GEMM_FLAG_OWNJIT = 2, XD_GEMM_FLAG_STREAM = 4

  type, bind(c) :: xd_gemm_shape_t
    integer(c_int) :: datatype = XD_DATATYPE_F64
    character(kind=c_char) :: transa = 'N', transb = 'N'
    integer(c_int) :: m = 0, n = 0, k = 0, lda = 0, ldb = 0, ldc = 0
    real(c_double) :: alpha = 1, beta = 0
  end type

  type, bind(c) :: xd_epilogue_t
    integer(c_int) :: bias_kind = XD_BIAS_NONE, activation = XD_ACTIVATION_NONE
    type(c_ptr) :: bias = c_null_ptr
    real(c_double) :: slope = 0, low = 0, high = 0
    type(c_funptr) :: map = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  type, bind(c) :: xd_requantisation_t
    type(c_ptr) :: scale = c_null_ptr
    integer(c_int) :: scale_kind = XD_BIAS_NONE, zero_point = 0
  end type

  type, bind(c) :: xd_gemm_desc_t
    integer(c_size_t) :: size = 160
    type(xd_gemm_shape_t) :: shape
    integer(c_int) :: accuracy = XD_ACCURACY_DEFAULT, placement = XD_PLACEMENT_HOST
    type(xd_epilogue_t) :: epilogue = xd_epilogue_t()
    real(c_double) :: alpha_imaginary = 0, beta_imaginary = 0
    type(xd_requantisation_t) :: requantisation = xd_requantisation_t()
    integer(c_int) :: output = XD_OUTPUT_SUMS, reserved = 0
  end type

  type, bind(c) :: xd_gemm_config_t
    type(xd_gemm_shape_t) :: shape
    integer(c_int) :: flags = XD_GEMM_FLAGS_DEFAULT
    integer(c_int), private :: reserved_word = 0
    integer(c_int64_t), private :: reserved(9) = 0
  end type

  ! The offsets count from 0, as in C.
  type, bind(c) :: xd_gemm_item_t
    integer(c_int) :: m = 0, n = 0, k = 0
    integer(c_int64_t) :: a = 0, b = 0, c = 0
  end type

  type, bind(c) :: xd_gemm_backend_t
    type(c_funptr) :: jit_create_dgemm = c_null_funptr, jit_get_dgemm = c_null_funptr
    type(c_funptr) :: jit_create_sgemm = c_null_funptr, jit_get_sgemm = c_null_funptr
    type(c_funptr) :: xgemm_dispatch = c_null_funptr
    type(c_funptr) :: dgemm_blas = c_null_funptr, sgemm_blas = c_null_funptr
    type(c_funptr) :: jit_destroy = c_null_funptr
  end type
end module
