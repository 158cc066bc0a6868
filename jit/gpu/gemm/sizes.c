#include "jit/gpu/gemm/sizes.h"

#include "jit/config.h"

/* A multiple of every tile's sizes, and of the kc of every summation order but the dot
 * product's. */
enum { GRAIN = 256 };

/* The most rows or columns of C in a piece. It keeps the count of a launch's blocks, and of the
 * scan's results, well within an int. */
enum { MOST_LINES = 1 << 20 };

/* The most k in a piece: in steps for df64, and in fragments for split f16. Each piece is added to
 * C in full precision, so these bound the error of the narrower sums. */
enum { DF64_DEPTH = 2048, SPLIT_FRAGMENTS = 64 };

enum { PROBED_ELEMENTS = 1 << 21, PROBED_VOLUME = 1 << 27 };

double xd_shape_elements(const xd_gemm_shape_t *shape) {
    double elements = 0;
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++)
        elements += (double)xd_shape_extent(shape, operand);
    return elements;
}

static xd_gemm_shape_t tightened(xd_gemm_shape_t shape) {
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++)
        xd_shape_tighten(&shape, operand);
    return shape;
}

static xd_gemm_shape_t device_shape(xd_gemm_shape_t shape, bool imaginary_alpha, bool dense) {
    if (!xd_shape_needs(&shape, imaginary_alpha, XD_OPERAND_A))
        shape.k = 0;
    return dense ? tightened(shape) : shape;
}

/* A config that only describes operands, as a GEMV's does, may have no chain. */
xd_gemm_shape_t xd_config_device_shape(const xd_gemm_config_t *config, bool dense) {
    const xd_chain_t *chain = xd_config_chain(config);
    return device_shape(config->shape, chain && chain->options.epilogue.imaginary_alpha, dense);
}

xd_gemm_shape_t xd_request_device_shape(const xd_request_t *request, bool dense) {
    return device_shape(request->problem.gemm.shape,
                        request->chain->options.epilogue.imaginary_alpha, dense);
}

size_t xd_bias_bytes(const xd_gemm_config_t *config) {
    const xd_bias_t kind = xd_config_chain(config)->options.epilogue.bias;
    const int count = kind == XD_BIAS_BY_ROW      ? config->shape.m
                      : kind == XD_BIAS_BY_COLUMN ? config->shape.n
                                                  : 0;
    return (size_t)count * (size_t)xd_type_size(xd_type(config->shape.datatype)->sum);
}

static int *largest_size(xd_gemm_shape_t *s) {
    return s->k >= s->m && s->k >= s->n ? &s->k : s->n >= s->m ? &s->n : &s->m;
}

/* Caps a size at `most`, rounded down to a multiple of GRAIN where that is not 0. */
static void limit(int *size, int64_t most) {
    if (*size > most)
        *size = (int)(most >= GRAIN ? most / GRAIN * GRAIN : most);
}

double xd_launch_work(xd_data_t type, const xd_limits_t *limits) {
    return (double)limits->work / (xd_type(type)->lane == XD_DATATYPE_F64 ? 8 : 1) /
           (xd_is_complex(type) ? 4 : 1);
}

xd_gemm_shape_t xd_piece_shape(xd_gemm_shape_t s, const xd_variant_t *variant,
                               const xd_limits_t *limits) {
    const bool ta = s.transa != 'N', tb = s.transb != 'N';
    int *const rows[] = {ta ? &s.k : &s.m, tb ? &s.n : &s.k, &s.m};
    int *const cols[] = {ta ? &s.m : &s.k, tb ? &s.k : &s.n, &s.n};
    limit(&s.m, MOST_LINES);
    limit(&s.n, MOST_LINES);
    limit(&s.k, limits->depth);
    if (variant->engine == XD_ENGINE_DF64 || variant->refined)
        limit(&s.k, variant->engine == XD_ENGINE_DF64 ? DF64_DEPTH : SPLIT_FRAGMENTS * limits->mk);
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++) {
        const int64_t room = limits->range / xd_variant_size(variant, operand);
        limit(rows[operand], room);
        limit(cols[operand], (room - *rows[operand]) / xd_shape_storage(&s, operand).ld + 1);
    }
    while (xd_shape_volume(&s) > xd_launch_work(s.datatype, limits)) {
        /* A narrow C cannot keep a sum from one piece of k to the next. */
        int *size = variant->output == XD_OUTPUT_SUMS ? largest_size(&s) : s.n >= s.m ? &s.n : &s.m;
        limit(size, *size / 2);
    }
    return s;
}

/* Shrinks a shape to at most `volume` multiply-adds and `elements` elements. */
static xd_gemm_shape_t shrunk(const xd_gemm_shape_t *whole, double volume, double elements) {
    xd_gemm_shape_t s = tightened(*whole);
    while (xd_shape_volume(&s) > volume || xd_shape_elements(&s) > elements) {
        int *size = largest_size(&s);
        *size = *size / (2 * GRAIN) * GRAIN + *size % GRAIN;
        s = tightened(s);
    }
    /* An operand keeps the gaps between its columns if all of it would fit with them. */
    for (xd_operand_t operand = 0; operand < XD_OPERANDS; operand++) {
        const xd_storage_t x = xd_shape_storage(whole, operand);
        if (x.rows == xd_shape_storage(&s, operand).rows && (double)x.ld * x.cols <= elements)
            *xd_shape_ld(&s, operand) = x.ld;
    }
    return s;
}

xd_gemm_shape_t xd_probed_shape(xd_gemm_shape_t shape) {
    return shrunk(&shape, PROBED_VOLUME, PROBED_ELEMENTS);
}

xd_gemm_shape_t xd_timed_shape(xd_gemm_shape_t shape) {
    return shrunk(&shape, XD_TIMED_VOLUME, XD_TIMED_ELEMENTS);
}
