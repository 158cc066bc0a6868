C     The modules XD_JIT and LIBXS_JIT from fixed form, and a BLAS as a
C     provider. The argument is the tier of a plain dispatch.
      PROGRAM FIXED
        USE XD_JIT
        USE XD, ONLY: WITH_PROVIDERS => XD_GEMM_DISPATCH
        IMPLICIT NONE
        INTERFACE
          SUBROUTINE DGEMM() BIND(C, NAME='dgemm_')
          END SUBROUTINE
        END INTERFACE
        TYPE(XD_GEMM_CONFIG_T) :: CONFIG
        REAL(C_DOUBLE), TARGET :: A(2,2), B(2,2), C(2,2)
        TYPE(C_FUNPTR) :: BLAS
        CHARACTER(16) :: TIER

        CALL GET_COMMAND_ARGUMENT(1, TIER)
        A = RESHAPE([1, 2, 3, 4], [2, 2])
        B = RESHAPE([5, 6, 7, 8], [2, 2])
        C = 0
        IF (XD_GEMM_DISPATCH(CONFIG, XD_DATATYPE_F64, 'N', 'N',
     &    2, 2, 2, 2, 2, 2, 1D0, 1D0) == 0) ERROR STOP 1
        IF (XD_GEMM_TIER(CONFIG) /= TIER) ERROR STOP 2
        CALL XD_GEMM_CALL(CONFIG, A, B, C)

        BLAS = C_FUNLOC(DGEMM)
        IF (WITH_PROVIDERS(CONFIG, XD_DATATYPE_F64, 'N', 'N',
     &    2, 2, 2, 2, 2, 2, 1D0, 1D0,
     &    DGEMM_BLAS=BLAS) == 0) ERROR STOP 3
        IF (XD_GEMM_TIER(CONFIG) /= 'blas') ERROR STOP 4
        CALL XD_GEMM_CALL(CONFIG, C_LOC(A), C_LOC(B), C_LOC(C))

        CALL BY_LIBXS_NAMES(A, B, C)
        IF (ANY(ABS(C - 4 * MATMUL(A, B)) > 0)) ERROR STOP 5
        IF (XD_SYRK_DISPATCH_CPY(CONFIG, XD_DATATYPE_F64, 2, 2, 2, 2)
     &    == 0) ERROR STOP 6
        CALL XD_SYRK(CONFIG, 'L', 1D0, 0D0, A, C)
        IF (XD_LAST_TIER() /= TIER) ERROR STOP 7
        IF (ABS(C(2,1) - 14) > 0) ERROR STOP 8
      CONTAINS
        SUBROUTINE BY_LIBXS_NAMES(A, B, C)
          USE LIBXS_JIT, ONLY: LIBXS_GEMM_CONFIG_T, LIBXS_GEMM_DISPATCH,
     &      LIBXS_GEMM_INDEX, LIBXS_DATATYPE_F64, C_LOC, C_SIZEOF
          DOUBLE PRECISION, TARGET :: A(*), B(*), C(*)
          TYPE(LIBXS_GEMM_CONFIG_T) :: STACK_CONFIG
          INTEGER, TARGET :: PARAMS(7,2)
          PARAMS = 1
          IF (LIBXS_GEMM_DISPATCH(STACK_CONFIG,
     &      DATATYPE=LIBXS_DATATYPE_F64, TRANSA='N', TRANSB='N', M=2,
     &      N=2, K=2, LDA=2, LDB=2, LDC=2, ALPHA=1D0, BETA=1D0) == 0)
     &      ERROR STOP 9
          CALL LIBXS_GEMM_INDEX(C_LOC(A), C_LOC(PARAMS(4,1)),
     &      C_LOC(B), C_LOC(PARAMS(5,1)), C_LOC(C), C_LOC(PARAMS(6,1)),
     &      7 * INT(C_SIZEOF(PARAMS(1,1))), 1, 2, STACK_CONFIG)
        END SUBROUTINE
      END PROGRAM
