/* One i8 to a word. The contract of this file is in lib/cpu/templates/words_tmpl.c. */

enum { SPARE_REGISTERS = 0, OFFSET = 0 };

XD_INLINE vector accumulate(vector a, vector b, vector sum) {
    return a * b + sum;
}
