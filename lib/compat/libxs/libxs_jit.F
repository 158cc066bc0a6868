! The module LIBXS_JIT of the stand-in, which CP2K and DBCSR compile as
! one of their own sources. It is valid in fixed and in free form.
      module libxs_jit
        use libxs
        implicit none
      end module
