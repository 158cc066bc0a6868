! SYRK and SYR2K with complex scalars. Their operands are addresses.
module xd_complex_updates
  use xd_c
  implicit none
  private
  public :: xd_syrk_complex, xd_syrk_complex_task, xd_syr2k_complex, xd_syr2k_complex_task

  interface
    integer(c_int) function c_xd_syrk_complex(config, uplo, alpha, beta, a, c) &
        bind(c, name='xd_syrk_complex')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      complex(c_double), intent(in) :: alpha, beta
      type(c_ptr), value :: a, c
    end function
    integer(c_int) function c_xd_syrk_complex_task(config, uplo, alpha, beta, a, c, tid, ntasks) &
        bind(c, name='xd_syrk_complex_task')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      complex(c_double), intent(in) :: alpha, beta
      type(c_ptr), value :: a, c
      integer(c_int), value :: tid, ntasks
    end function
    integer(c_int) function c_xd_syr2k_complex(config, uplo, alpha, beta, a, b, c) &
        bind(c, name='xd_syr2k_complex')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      complex(c_double), intent(in) :: alpha, beta
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_xd_syr2k_complex_task(config, uplo, alpha, beta, a, b, c, tid, ntasks) &
        bind(c, name='xd_syr2k_complex_task')
      import
      type(xd_gemm_config_t), intent(in) :: config
      integer(c_signed_char), value :: uplo
      complex(c_double), intent(in) :: alpha, beta
      type(c_ptr), value :: a, b, c
      integer(c_int), value :: tid, ntasks
    end function
  end interface

contains

  subroutine xd_syrk_complex(config, uplo, alpha, beta, a, c, stat)
    type(xd_gemm_config_t), intent(in) :: config
    character(*), intent(in) :: uplo
    complex(c_double), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a, c
    integer, intent(out), optional :: stat
    call report(c_xd_syrk_complex(config, letter(uplo), alpha, beta, a, c), stat)
  end subroutine

  subroutine xd_syrk_complex_task(config, uplo, alpha, beta, a, c, tid, ntasks, stat)
    type(xd_gemm_config_t), intent(in) :: config
    character(*), intent(in) :: uplo
    complex(c_double), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a, c
    integer(c_int), intent(in) :: tid, ntasks
    integer, intent(out), optional :: stat
    call report(c_xd_syrk_complex_task(config, letter(uplo), alpha, beta, a, c, tid, ntasks), stat)
  end subroutine

  subroutine xd_syr2k_complex(config, uplo, alpha, beta, a, b, c, stat)
    type(xd_gemm_config_t), intent(in) :: config
    character(*), intent(in) :: uplo
    complex(c_double), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a, b, c
    integer, intent(out), optional :: stat
    call report(c_xd_syr2k_complex(config, letter(uplo), alpha, beta, a, b, c), stat)
  end subroutine

  subroutine xd_syr2k_complex_task(config, uplo, alpha, beta, a, b, c, tid, ntasks, stat)
    type(xd_gemm_config_t), intent(in) :: config
    character(*), intent(in) :: uplo
    complex(c_double), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a, b, c
    integer(c_int), intent(in) :: tid, ntasks
    integer, intent(out), optional :: stat
    call report(c_xd_syr2k_complex_task(config, letter(uplo), alpha, beta, a, b, c, tid, ntasks), stat)
  end subroutine
end module
