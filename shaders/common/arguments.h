/* The arguments of each family of kernels, in a form that C, CUDA and GLSL lay out alike. A struct
 * that Vulkan uses has at most 128 bytes, apart from a GEMM's EpilogueArgs, since that is all that
 * Vulkan promises for push constants. It begins with the address of each binding that it uses, in
 * the order of the bindings, because jit/vulkan/queue.c turns those addresses into indices without
 * knowing the family.
 *
 * The includer supplies the types; WIDE(type, name), which declares a member of 64 bits; and
 * MODE(name, value), which declares an integer constant. A scalar holds the bits of an f64, or
 * those of an f32 in its low word; FROM_WIDE reads it. Offsets and strides count real elements,
 * but for a GEMM's, which count whole ones. */

/* The values of a GEMM's epilogue. They lie beyond the 128 bytes, so GLSL has them in a buffer and
 * not in GemmArgs; a kernel reads them through EPILOGUE(p). `first` and `second` are the bounds of
 * a clamp, the slope of a leaky ReLU, or the imaginary parts of alpha and beta. */
struct EpilogueArgs {
    WIDE(bias_place, bias);
    WIDE(offset, first);
    WIDE(offset, second);
    WIDE(offset, unfinished); /* 1 if a later launch takes more of k, and applies the epilogue */
};

/* A batch of GEMMs, for the product kernels and for scan.h. The items form `groups` groups, and the
 * items of a group update the same C in order.
 *
 * If `group_size` is not 0, every group has that many items. stride_a and stride_b then lead from
 * one item to the next, and stride_c from one group to the next. Otherwise `table` holds, for each
 * group and longest first, its first item, its length and the offset of its C; and after the groups
 * the offsets of each item's A and B. stack.h finds its items in other ways, which it describes. */
struct GemmArgs {
    WIDE(place, a);
    WIDE(place, b);
    WIDE(c_place, c);
    WIDE(table_place, table);
    WIDE(exponent_place, exponents); /* the scan's flag, then m + n exponents for each item */
    WIDE(offset, lda);
    WIDE(offset, ldb);
    WIDE(offset, ldc);
    WIDE(offset, stride_a);
    WIDE(offset, stride_b);
    WIDE(offset, stride_c);
    WIDE(offset, alpha);
    WIDE(offset, beta);
    int m, n, k, groups, items, group_size;
#ifndef EPILOGUE_IN_BUFFER
    struct EpilogueArgs epilogue;
#endif
};

/* What gemv.h computes for each row of A. */
MODE(GEMV_PLAIN, 0)     /* the row times x */
MODE(GEMV_CONJUGATE, 1) /* the row's conjugate times x */
MODE(GEMV_SUM, 2)       /* the sum of the row */
MODE(GEMV_LARGEST, 3)   /* the largest magnitude in the row */
MODE(GEMV_SQUARES, 4)   /* the sum of the squares of `factor` times each element */

/* y = alpha A x + beta y, or another of the modes above in place of A x. Each row is cut into
 * `chunks` chunks of `chunk_cols` columns. With several chunks, alpha, beta and incy are ignored,
 * and y receives the results of each row's chunks side by side. */
struct GemvArgs {
    WIDE(place, a);
    WIDE(place, x);
    WIDE(c_place, y);
    WIDE(offset, row_stride);
    WIDE(offset, col_stride);
    WIDE(offset, incx);
    WIDE(offset, incy);
    WIDE(offset, alpha);
    WIDE(offset, alpha_imaginary);
    WIDE(offset, beta);
    WIDE(offset, beta_imaginary);
    WIDE(offset, factor);
    int rows, cols, chunks, chunk_cols, mode;
};

/* One step of an FFT; registry/problem/fft_plan.h defines the terms. `first` and `last` are 1 in
 * the plan's first and last step, whose source and target respectively are interleaved. */
struct FftArgs {
    WIDE(place, source);
    WIDE(place, table);
    WIDE(c_place, target);
    WIDE(offset, pitch);       /* from the real to the imaginary plane of a buffer */
    WIDE(offset, table_pitch); /* likewise in the table; 0 if the step has none */
    int count, stride, radix, twiddles, first, last, conjugate;
};

/* A batch of solves, for CUDA alone. The right-hand sides of an item are cut into `chunks` chunks
 * of `chunk`, and there is only one chunk if the kernel factors A. `info` may be null if it does
 * not. */
struct SolveArgs {
    WIDE(c_place, a);
    WIDE(c_place, b);
    WIDE(exponent_place, ipiv);
    WIDE(exponent_place, info);
    WIDE(offset, lda);
    WIDE(offset, ldb);
    WIDE(offset, stride_a);
    WIDE(offset, stride_b);
    WIDE(offset, stride_ipiv);
    int items, nrhs, chunk, chunks;
};

/* Y = alpha S X + beta Y for a constant S, for CUDA alone. An item has `width` columns, and all
 * items together `columns`. ldx and ldy are the one of a matrix's two strides that need not be 1.
 */
struct OperatorArgs {
    WIDE(place, x);
    WIDE(table_place, table);
    WIDE(c_place, y);
    WIDE(offset, ldx);
    WIDE(offset, ldy);
    WIDE(offset, stride_x);
    WIDE(offset, stride_y);
    WIDE(offset, alpha);
    WIDE(offset, beta);
    int width, columns;
#ifndef EPILOGUE_IN_BUFFER
    struct EpilogueArgs epilogue; /* its bias goes by the rows or the columns of Y */
#endif
};

/* The struct that a kernel takes. A kernel of another family defines it before the prelude. */
#ifndef ARGS
#define ARGS GemmArgs
#endif
