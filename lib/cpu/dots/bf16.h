/* vdpbf16ps, on two bf16. The contract of this file is in lib/cpu/templates/words_tmpl.c. */

enum { SPARE_REGISTERS = 0, OFFSET = 0 };

XD_INLINE vector accumulate(vector a, vector b, vector sum) {
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}
