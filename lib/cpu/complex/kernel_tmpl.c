/* The generic kernel for complex numbers whose parts have XD_BITS, compiled as
 * lib/cpu/templates/kernel_tmpl.c is, under the name XD_COMPLEX. Most complex products are lowered
 * to real ones, for which it only packs and merges. */
#include "lib/cpu/kernel.h"

#if XD_BITS == 64
typedef double real;
#else
typedef float real;
#endif

#include XD_PRIMITIVES

#include "lib/cpu/templates/vector_tmpl.h"

#include "lib/cpu/templates/merge_tmpl.h"
#include "lib/cpu/templates/partials_tmpl.h"

#include "lib/cpu/complex/pairs_tmpl.h"

#include "lib/cpu/complex/gemv_columns_tmpl.h"
#include "lib/cpu/complex/gemv_rows_tmpl.h"
#include "lib/cpu/complex/panels_tmpl.h"

#include "lib/cpu/complex/gemm_tmpl.h"
#include "lib/cpu/complex/gemv_tmpl.h"
#include "lib/cpu/complex/triangle_tmpl.h"

extern const xd_cpu_kernel_t XD_COMPLEX;
const xd_cpu_kernel_t XD_COMPLEX = {.pack = pack_complex,
                                    .merge = merge_complex,
                                    .expand = expand,
                                    .gemv = gemv,
                                    .gemm = gemm,
                                    .update_triangle = update_triangle};
