/* What a kernel is specialised by. The includer defines CONSTANT(id, name): the host as an index,
 * GLSL as a specialisation constant and CUDA as a value from its command line. The ids count up,
 * and B's come right after A's. */

/* 0 leaves each to the launch. */
CONSTANT(0, FIXED_M)
CONSTANT(1, FIXED_N)
CONSTANT(2, FIXED_K)
CONSTANT(3, FIXED_LDA)
CONSTANT(4, FIXED_LDB)
CONSTANT(5, FIXED_LDC)

/* 1 if the operand is contiguous along k. */
CONSTANT(6, A_ALONG_K)
CONSTANT(7, B_ALONG_K)

/* A tile of C belongs to TX x TY teams of TEAM threads, each with RM x RN fragments of MM x MN. An
 * instruction multiplies MK steps of k. Without matrix instructions, TEAM and a fragment are 1. */
CONSTANT(8, TX)
CONSTANT(9, TY)
CONSTANT(10, TEAM)
CONSTANT(11, RM)
CONSTANT(12, RN)
CONSTANT(13, MM)
CONSTANT(14, MN)
CONSTANT(15, MK)

/* A block works on the tiles of SLOTS items at once, BK steps of k at a time. */
CONSTANT(16, SLOTS)
CONSTANT(17, BK)

/* Shared memory has STAGES pairs of panels. Their rows are PITCH apart and they are PANEL long, in
 * elements, of which a thread reads VM or VN at once. */
CONSTANT(18, STAGES)
CONSTANT(19, PITCH_A)
CONSTANT(20, PITCH_B)
CONSTANT(21, PANEL_A)
CONSTANT(22, PANEL_B)
CONSTANT(23, VM)
CONSTANT(24, VN)

/* The order of summation, as on the CPU. */
CONSTANT(25, KC)
CONSTANT(26, LANES)

/* 1 for the refined form of the arithmetic: f16 with corrections, or df64 by fused operations. */
CONSTANT(27, REFINED)

/* The most binades that a row of A or a column of B may span; 0 is any. */
CONSTANT(28, SPREAD)

/* The operands are f16 (1) or bf16 (2), or of the kernel's own type (0); and 1 if C is like them.
 */
CONSTANT(29, HALVES)
CONSTANT(30, NARROW_C)
