/* The compile-time constants that specialise a kernel. The includer defines CONSTANT(id, name): C
 * makes it an index, GLSL a specialisation constant, and CUDA a value from the command line. The
 * ids count up from 0. Each constant of B, or of n, directly follows its counterpart of A, or of m;
 * jit/gpu/gemm/plan.c relies on that. */

/* Sizes that are known at compile time. Where one is 0, the launch's argument applies. */
CONSTANT(0, FIXED_M)
CONSTANT(1, FIXED_N)
CONSTANT(2, FIXED_K)
CONSTANT(3, FIXED_LDA)
CONSTANT(4, FIXED_LDB)
CONSTANT(5, FIXED_LDC)

/* 1 if the operand is contiguous along k. */
CONSTANT(6, A_ALONG_K)
CONSTANT(7, B_ALONG_K)

/* A tile of C is computed by TX x TY teams of TEAM threads; a team is a warp or subgroup. Each team
 * holds RM x RN fragments of MM x MN elements, and one instruction multiplies MK steps of k.
 * Without matrix instructions, TEAM, MM, MN and MK are 1. */
CONSTANT(8, TX)
CONSTANT(9, TY)
CONSTANT(10, TEAM)
CONSTANT(11, RM)
CONSTANT(12, RN)
CONSTANT(13, MM)
CONSTANT(14, MN)
CONSTANT(15, MK)

/* A block works on SLOTS tiles at once, each of another group of items, and takes BK steps of k at
 * a time. The threads that share a tile are called a slot. */
CONSTANT(16, SLOTS)
CONSTANT(17, BK)

/* A panel is BK steps of a tile's part of A or B. Shared memory holds STAGES pairs of them. PITCH
 * is the distance between a panel's rows and PANEL its whole length, both in elements. A thread
 * reads VM elements of A's panel, or VN of B's, as one vector. */
CONSTANT(18, STAGES)
CONSTANT(19, PITCH_A)
CONSTANT(20, PITCH_B)
CONSTANT(21, PANEL_A)
CONSTANT(22, PANEL_B)
CONSTANT(23, VM)
CONSTANT(24, VN)

/* The order of summation, as on the CPU: C is updated after every KC steps of k, which are summed
 * in LANES interleaved partial sums. */
CONSTANT(25, KC)
CONSTANT(26, LANES)

/* 1 for the refined form of an arithmetic. For matrix.h that adds correction products, which give
 * f32's accuracy; df64 then finds a product's rounding error with fma(). */
CONSTANT(27, REFINED)

/* The most binades that a row of op(A) or a column of op(B) may span; 0 for no limit. */
CONSTANT(28, SPREAD)

/* The type of A and B: 0 for the kernel's own, 1 for f16 and 2 for bf16. */
CONSTANT(29, HALVES)
/* 1 if C has that 16-bit type too. */
CONSTANT(30, NARROW_C)

/* 1 if the complex operand is conjugated. */
CONSTANT(31, CONJUGATE_A)
CONSTANT(32, CONJUGATE_B)

/* The kind of epilogue, as an xd_bias_t and an xd_activation_t. */
CONSTANT(33, BIAS)
CONSTANT(34, ACTIVATION)
