#include "lib/cpu/blocking.h"

enum {
    SMALL_WORK = 1 << 21,     /* multiply-adds; about where packing begins to pay */
    SMALL_BYTES = 640 << 10,  /* about what stays in L2 */
    LONG_C_BYTES = 32 << 10,  /* about what stays in L1 */
    B_BYTES = 160 << 10,      /* a block of B, which leaves room in L2 for what passes through */
    A_BYTES = 4 << 20,        /* the packed panels of A, in L3 */
    A_ONCE_BYTES = 1 << 20,   /* A_BYTES if each panel is used once; enough for long reads */
    A_THIN_BYTES = 128 << 10, /* the same if lowering A is most of the work; it stays in L2 */
    STREAM_BYTES = 256 << 10, /* a block of an A that is read once, in place */
    UNPACKED_ROWS = 4096, /* so that a thin C stays in the cache from one block of k to the next */
    MAX_COLUMNS = 1024,   /* of C in a block: each may be a page, and the TLB holds them all */
    PACK_B_ROWS = 512,    /* with fewer, copying an untransposed B measures no faster */
    KEPT_ROWS = 512,      /* of the sums that are kept for a narrow C; with MAX_COLUMNS, 2 MB */
    LOWERED_ROWS = 96,    /* of a block whose sums may go to a buffer, which is to stay in L2 */
    LONG_ROWS = 4,        /* one tile of dot products */
    TILE_COLUMNS = 12,    /* whole tiles of 4 or of 6 columns */
    UNLOWERED_COLUMNS = 48, /* with more, lowering a complex A repays itself */
    NARROW_COLUMNS = 64,    /* up to which an A in the caches is read faster in place */
    TURNED_COLUMNS = 16,    /* the same for a transposed A of any size */
    FLAT_ROWS = 16,         /* up to which a transposed complex B is read faster in place */
    FLAT_BYTES = 12 << 20,  /* of such a product, which must stay in L3 */
    THIN_COLUMNS = 4,       /* one tile wide, so that A is read only once */
};

bool xd_is_small(const xd_product_t *p) {
    return p->k == 0 || (p->k <= p->order.kc && xd_product_flops(p) <= 2.0 * SMALL_WORK &&
                         xd_product_bytes(p) <= SMALL_BYTES);
}

bool xd_is_long(const xd_product_t *p) {
    if (xd_has_long_rows(p))
        return xd_streams_rows(p) || xd_product_bytes(p) <= A_BYTES;
    const int64_t c_bytes = (int64_t)p->m * p->n * xd_type_size(p->type);
    const bool is_complex = xd_parts(p) == 2;
    /* The driver would pack the large operand, for the sake of few tiles. */
    const int fewest = p->b.row == 1 ? p->n : (int)xd_min(p->m, p->n);
    /* Dot products gain from the driver only if they are large. Even then, each of its blocks would
     * gather an A with gaps again. */
    if (p->order.lanes > 1 && p->b.row == 1)
        return !xd_is_small(p) && c_bytes <= LONG_C_BYTES &&
               xd_product_bytes(p) <= (p->a.col != 1 ? A_BYTES : SMALL_BYTES / 2);
    const bool is_narrow = !xd_is_lowered(p) && p->order.lanes == 1 &&
                           ((fewest <= NARROW_COLUMNS && xd_product_bytes(p) <= A_BYTES) ||
                            (p->n <= TURNED_COLUMNS && p->a.row != 1));
    const bool is_flat =
        is_complex && p->b.row != 1 && p->m <= 2 * FLAT_ROWS && xd_product_bytes(p) <= FLAT_BYTES;
    if (is_narrow || is_flat ||
        (is_complex && p->n <= UNLOWERED_COLUMNS)) /* packing would be much of the work */
        return !xd_is_small(p) && c_bytes <= B_BYTES;
    xd_product_t block = *p;
    block.k = p->order.kc;
    return (is_complex || !xd_is_lowered(p)) && p->order.lanes == 1 && p->k > block.k &&
           xd_is_small(&block) && c_bytes <= LONG_C_BYTES;
}

/* Whether a complex product has a transposed A and so few columns that lowering A would take
 * several times as long as the arithmetic. */
static bool is_thin_complex(const xd_product_t *p) {
    enum { COLUMNS = 2, LEAST_ROWS = 5, LEAST_STEPS = 8, LEAST_ELEMENTS = 1024 };
    const int64_t rows = p->m / 2, steps = p->lowering.steps;
    return xd_parts(p) == 2 && p->a.row != 1 && p->n <= COLUMNS && rows >= LEAST_ROWS &&
           steps >= LEAST_STEPS && rows * steps >= LEAST_ELEMENTS;
}

/* Beyond a few columns, the driver is faster for an A that is transposed, or whose columns share a
 * few sets of the caches. */
bool xd_skips_packing(const xd_product_t *p) {
    const bool crowded = xd_is_crowding(p, p->a.col);
    return xd_is_long(p) &&
           (p->n == 1 || p->order.kc == XD_KC_FEW || (p->order.lanes > 1 && p->a.col == 1) ||
            (p->a.row == 1 && p->order.lanes == 1 &&
             p->n <= (crowded ? TURNED_COLUMNS : NARROW_COLUMNS)));
}

bool xd_skips_lowering(const xd_product_t *p) {
    enum { FEW_WORDS = 8, MANY_SUMS = 512 }; /* where its tiles take longer to set up than to run */
    if (p->k <= FEW_WORDS && (int64_t)p->m * p->n >= MANY_SUMS)
        return false;
    return xd_parts(p) == 2 && p->k > 0 && p->n <= UNLOWERED_COLUMNS &&
           (xd_is_small(p) || xd_is_long(p) || is_thin_complex(p));
}

/* The size that cuts `total` into nearly equal blocks of at most about `most`. It is a multiple of
 * `unit`, unless a single block covers `total`. */
static int balanced(int64_t total, int64_t most, int unit) {
    const int64_t blocks = xd_ceil_div(total, xd_max(most, unit));
    return (int)xd_min(total, xd_round_up(xd_ceil_div(total, blocks), unit));
}

static int block_rows(const xd_product_t *p, bool pack_a, int mr, int64_t depth) {
    if (xd_has_long_rows(p))
        return (int)xd_min(p->m, LONG_ROWS);
    if (p->n <= THIN_COLUMNS && !pack_a)
        return balanced(p->m, STREAM_BYTES / depth, 4 * mr);
    if (p->m <= 2 * mr)
        return p->m;
    const int64_t most =
        xd_min(XD_STACK_PANEL / depth, xd_is_lowered(p) ? LOWERED_ROWS : INT32_MAX);
    return (int)xd_min(p->m, xd_max(1, most / mr) * mr);
}

/* Whether B already consists of words, and so can be read in place. */
static bool has_words_in_b(const xd_product_t *p) {
    return !xd_is_lowered(p) || (xd_parts(p) == 2 && p->b.row == 1);
}

/* A transposed B that comes from memory is packed even for a single block of rows. Tiles would wait
 * for each of its cache lines, whereas packing reads it in long runs. */
static bool is_worth_packing_b(const xd_product_t *p, int mb) {
    if (p->order.lanes > 1 || p->n <= THIN_COLUMNS)
        return false;
    if (p->b.row == 1)
        return p->m > mb && p->m >= PACK_B_ROWS;
    return p->m > mb || (int64_t)p->k * p->n * xd_type_size(p->type) > A_BYTES;
}

/* Sets `buffered` and nc. If sums must be kept between blocks of k, it also limits mc and nc, to
 * bound the buffer. */
static void choose_buffer(xd_blocking_t *b, const xd_product_t *p) {
    const bool narrow = p->epilogue.output != XD_OUTPUT_SUMS;
    b->nc = p->n;
    b->buffered = narrow || xd_is_imaginary(p->epilogue);
    if (!narrow || p->k <= b->kc)
        return;
    b->mc = (int)xd_round_up(balanced(p->m, KEPT_ROWS, b->mb), b->mb);
    b->nc = (int)xd_round_up(balanced(p->n, MAX_COLUMNS, b->nb), b->nb);
    b->buffered = b->mc / b->mb * (b->nc / b->nb);
}

xd_blocking_t xd_blocking(const xd_product_t *p, const xd_isa_t *isa) {
    const int size = xd_type_size(p->type), lanes = xd_isa_lanes(isa, size);
    const int mr = isa->panel_vectors * lanes;
    xd_blocking_t b = {.kc = (int)xd_min(p->k, p->order.kc)};
    const int64_t depth = xd_max(1, b.kc) * size; /* the bytes of a row of A, or a column of B */

    /* An A whose columns lie at most 2 mr apart is as good as packed. */
    b.pack_a = xd_is_lowered(p) ||
               (p->order.lanes == 1 &&
                (p->a.row != 1 || (p->n > THIN_COLUMNS && p->a.col > 2 * (int64_t)mr)));
    b.mb = block_rows(p, b.pack_a, mr, depth);
    b.nb = balanced(p->n, xd_min(B_BYTES / depth, MAX_COLUMNS), TILE_COLUMNS);
    b.pack_b = !has_words_in_b(p) || is_worth_packing_b(p, b.mb);
    b.ma = (int)xd_round_up(b.mb, lanes);
    b.kb = (int)xd_uncrowded_ld(xd_round_up(depth, XD_CACHE_LINE) / size, size);

    const int64_t once = xd_is_lowered(p) && p->n <= 2 * TILE_COLUMNS ? A_THIN_BYTES : A_ONCE_BYTES;
    const int64_t rows = (p->n > b.nb ? A_BYTES : once) / depth;
    b.mc = (int)xd_round_up(balanced(p->m, b.pack_a ? rows : UNPACKED_ROWS, b.mb), b.mb);
    b.mc = xd_has_long_rows(p) ? b.mb : b.mc;
    choose_buffer(&b, p);
    return b;
}

xd_blocking_t xd_small_blocking(const xd_product_t *p, const xd_isa_t *isa) {
    const int mr = isa->panel_vectors * xd_isa_lanes(isa, xd_type_size(p->type));
    return (xd_blocking_t){.mb = mr, .kc = p->k};
}

void xd_shrink_for_stack(xd_blocking_t *b, const xd_product_t *p, bool prepacked_a) {
    if (!prepacked_a)
        b->mb = b->ma = XD_CACHE_LINE / xd_type_size(p->type);
    b->mc = b->mb;
    b->nb = b->nc = 1;
    b->buffered = b->buffered > 0;
}

xd_product_t xd_block(const xd_product_t *product, const xd_blocking_t *blocking, bool later) {
    xd_product_t block = *product;
    block.m = blocking->mb;
    block.n = blocking->nb;
    block.k = blocking->kc;
    if (blocking->pack_a)
        block.a = (xd_strides_t){1, blocking->ma};
    if (blocking->pack_b)
        block.b = (xd_strides_t){1, blocking->kb};
    if (later)
        block.beta = XD_SCALAR_ONE;
    if (blocking->buffered)
        block.c.col = blocking->ma;
    if (xd_is_imaginary(product->epilogue)) { /* the scalars come when the sums are merged */
        block.alpha = XD_SCALAR_ONE;
        block.beta = XD_SCALAR_ZERO;
    }
    block.lowering = (xd_lowering_t){.group = 0};
    if (product->k > blocking->kc || xd_is_lowered(product))
        block.epilogue = (xd_epilogue_kind_t){.mapped = false};
    block.swapped = false;
    return block;
}
