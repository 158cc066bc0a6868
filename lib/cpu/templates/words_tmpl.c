/* The generic kernel for words of i8 or of paired bf16 (see lib/cpu/convert.h), compiled per ISA
 * (XD_PRIMITIVES) and instruction (XD_DOT) under the name XD_KERNEL. Its lanes are i32 if
 * XD_INTEGER is defined, and else f32. Its operands are always packed.
 *
 * An instruction's file defines:
 *   accumulate        adds to each lane of a sum the products of the steps in a word of A and of B
 *   SPARE_REGISTERS   how many vector registers `accumulate` needs for temporaries
 *   OFFSET            1 if B's words have 128 added to each byte; see registry/target/dot.h */
#include "lib/cpu/kernel.h"

#ifdef XD_INTEGER
typedef int32_t real;
#else
typedef float real;
#endif

#include XD_PRIMITIVES

#include XD_DOT

#ifdef XD_INTEGER
/* Overflow wraps around, since the integer kernels are compiled with -fwrapv. */
XD_INLINE vector fmadd(vector a, vector b, vector c) {
    return a * b + c;
}
#endif

#include "lib/cpu/templates/vector_tmpl.h"

#include "lib/cpu/templates/finish_tmpl.h"
#include "lib/cpu/templates/tile_tmpl.h"

static void multiply(const xd_product_t *p, double alpha, double beta, const void *a, const void *b,
                     void *c) {
    const block_t x = block_of(p, alpha, beta, a, b, c);
    if (x.k == 0)
        scale(&x);
    else
        multiply_tiles(&x);
}

extern const xd_cpu_kernel_t XD_KERNEL;
const xd_cpu_kernel_t XD_KERNEL = {.multiply = multiply, .finish = finish};
