/* sdot, on four i8. The contract of this file is in lib/cpu/templates/words_tmpl.c. */

enum { SPARE_REGISTERS = 0, OFFSET = 0 };

XD_INLINE vector accumulate(vector a, vector b, vector sum) {
    return vdotq_s32(sum, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
}
