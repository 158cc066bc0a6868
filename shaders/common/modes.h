/* What the `run` of a routine's piece says. The includer defines MODE(name, value). */

MODE(GEMV_PLAIN, 0)
MODE(GEMV_CONJUGATE, 1) /* of A */
MODE(GEMV_SUM, 2)       /* as if x were all ones */
MODE(GEMV_LARGEST, 3)   /* of A's magnitudes, in place of a sum */
MODE(GEMV_SQUARES, 4)   /* of A's elements, each times a factor */

/* Bits, for a step without a radix. */
MODE(FFT_FIRST, 1)
MODE(FFT_LAST, 2)
MODE(FFT_CONJUGATE, 4)
