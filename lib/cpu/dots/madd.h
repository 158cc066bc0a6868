/* vpmaddwd, on two i16. The contract of this file is in lib/cpu/templates/words_tmpl.c. */

enum { SPARE_REGISTERS = 1, OFFSET = 0 };

XD_INLINE vector accumulate(vector a, vector b, vector sum) {
#ifdef __AVX512F__
    sum += (vector)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#else
    sum += (vector)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#endif
    __asm__("" : "+v"(sum)); /* or the compiler regroups the additions, and spills */
    return sum;
}
