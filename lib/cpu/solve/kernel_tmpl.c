/* The generic kernel of solves, compiled once for each element type (XD_BITS) and ISA
 * (XD_PRIMITIVES) under the name XD_KERNEL.
 *
 * An ISA's file defines, for the type `real`:
 *   vector, LANES     a GNU C vector, or with ONE_LANE `real` itself
 *   PIECE             the lanes in 16 bytes, or LANES if that is less
 *   SWEEP_VECTORS     the width of a register tile of four rows, 2 or 4
 *   splat             a number in every lane
 *   fnmadd            c - a * b in each lane, rounded once
 *   root, magnitude   the square root and the absolute value
 *   larger            x > y ? x : y in each lane, for numbers that are no NaN
 *   mask_t            a choice of lanes
 *   mask_of, bits_of  convert a mask from and to an integer with a bit for each lane
 *   greater, equal    compare, and are false for a NaN; so is at_least
 *   blend             x in the chosen lanes, and y in the others
 *   load_where        reads only the chosen lanes, and has zeros in the others
 *   store_where       writes only the chosen lanes
 *   load_pieces       fills piece q of a vector from base + at[q * PIECE]
 *   store_pieces      the reverse
 * It may define MASKED_FNMADD and `fnmadd_where`, if it has an instruction for that.
 * Addresses are aligned to their element only. */
#include "lib/cpu/solve/kernel.h"
#include "registry/base/arith.h"

#include <float.h>
#include <math.h>
#include <string.h>

#if XD_BITS == 64
typedef double real;
typedef int64_t lane_index_t;
#define LEAST_NORMAL DBL_MIN
#define MATH(name) name
#else
typedef float real;
typedef int32_t lane_index_t;
#define LEAST_NORMAL FLT_MIN
#define MATH(name) name##f
#endif

#define UNROLL _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 1")

#include XD_PRIMITIVES

enum { ALL_LANES = (1 << LANES) - 1 };

#include "lib/cpu/solve/move_tmpl.h"
#include "lib/cpu/solve/sweep_tmpl.h"

#include "lib/cpu/solve/columns_tmpl.h"
#include "lib/cpu/solve/group_tmpl.h"
#include "lib/cpu/solve/long_sweep_tmpl.h"
#include "lib/cpu/solve/substitute_tmpl.h"

extern const xd_solve_kernel_t XD_KERNEL;
const xd_solve_kernel_t XD_KERNEL = {LANES, run_group, substitute, cholesky, lu, swap_rows};
