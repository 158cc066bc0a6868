/* vpdpbusd, on four i8 of A and four u8 of B. The contract of this file is in
 * lib/cpu/templates/words_tmpl.c. */

enum { SPARE_REGISTERS = 0, OFFSET = 1 };

XD_INLINE vector accumulate(vector a, vector b, vector sum) {
#ifdef __AVX512F__
    return (vector)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)b, (__m512i)a);
#else
    return (vector)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)b, (__m256i)a);
#endif
}
