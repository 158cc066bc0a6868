/* A SYRK or SYR2K without tiles. C is cut into blocks of rows, and each block into bands of
 * columns. Only a band's square on the diagonal goes through a buffer, and the generic kernel adds
 * the rest straight to C, to the same bits. That pays where passing the sums through a buffer, or
 * lowering a complex A for each tile, would take a good part of the time.
 *
 * A complex update is lowered to real products, as xd_lowering_t describes. */
#include "lib/ops/syrk/syrk.h"

#include "lib/cpu/blocking.h"
#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"

enum {
    BAND = 24,      /* the most columns of a square on the diagonal, unless it is mirrored */
    WIDE_BAND = 48, /* the usual `wide_band` */
    SQUARE_BYTES = BAND * BAND * 8,           /* of its sums */
    MIRRORED_BYTES = 2 * BAND * 2 * BAND * 4, /* the same for a mirrored one, in f32 */
    FEW_SQUARE_STEPS =
        8, /* with which a square's calls cost more than its sums beyond the diagonal */
    PANEL_BYTES = 24 << 10, /* of the packed rows that one product reads; they stay in L1 */
    FEW_STEPS = 24,         /* up to which real operands are not worth packing */
    BLOCK_ROWS = 48,        /* of a block, at least, so that the cache lines of C are used whole */
    MOST_COLUMNS = 1024,    /* that are packed at a time, which bounds the scratch buffer */
};

/* An operand as the kernel reads it. Without `packs`, it is n x k with contiguous columns. With it,
 * it is packed into panels where it gives C its rows, and is k x n where it gives C its columns. */
typedef struct {
    const char *data;
    int64_t ld;
} factor_t;

typedef struct {
    const xd_syrk_call_t *call;
    const xd_cpu_kernel_t *kernel, *real_kernel;
    int64_t size; /* of an element */
    int parts;    /* the real numbers of an element */
    bool packs;
    int square;    /* the columns of a square on the diagonal */
    int narrowing; /* the columns of a square that are summed at a time; 0 for all */
    int height;    /* the rows of a panel; with `packs`, a multiple of `square` */
    int wide_band; /* the columns of a band that does not meet the diagonal */
    int block;     /* the rows of a block, a multiple of `height` */
    int64_t step;  /* the current block of k */
    int depth;
    int first_row;          /* of the current block of rows */
    int first_col, end_col; /* the current range of columns */
    /* A and B as they give C its rows, from first_row on, and its columns, from first_col on. */
    factor_t rows[2], cols[2];
} walk_t;

/* A part of C. */
typedef struct {
    int row, rows, col, cols;
} part_t;

/* Whether a square on the diagonal is summed whole and for one term only. In a real SYR2K the other
 * term is its transpose, to the bit, and the tiles of a whole square are faster. */
static bool mirrors(const walk_t *w) {
    return w->call->tiling.terms == 2 && w->parts == 1 &&
           w->call->config->shape.k > FEW_SQUARE_STEPS;
}

/* The size of a panel in the current block of k. 0 without `packs`, where a block is one panel. */
static int64_t panel_bytes(const walk_t *w) {
    return w->packs ? w->parts * w->size * w->depth * w->height : 0;
}

/* Sets `to` to alpha times this term plus beta `to`, on a part that lies within one panel. */
static void multiply(const walk_t *w, int term, part_t part, xd_scalars_t scalars, void *to,
                     int64_t ld) {
    const int last = w->call->tiling.terms - 1, own = xd_syrk_row_operand(w->call, term);
    const factor_t *x = &w->rows[own], *y = &w->cols[last - own];
    const int row = part.row - w->first_row;
    const char *a = x->data + row / w->height * panel_bytes(w) + row % w->height * w->size,
               *b = y->data + (part.col - w->first_col) * (w->packs ? y->ld : 1) * w->size;
    if (!xd_is_zero(scalars.alpha_imaginary) || !xd_is_zero(scalars.beta_imaginary)) {
        /* The even columns of a lowered panel are those of the operand. */
        w->kernel->gemm(&(xd_complex_gemm_t){part.rows,
                                             part.cols,
                                             w->depth,
                                             a,
                                             b,
                                             to,
                                             {1, x->ld},
                                             {1, y->ld},
                                             ld,
                                             .scalars = scalars});
        return;
    }
    xd_product_t product;
    xd_set_block(
        &product, w->parts * part.rows, part.cols, w->parts * w->depth, (xd_strides_t){1, x->ld},
        w->packs ? (xd_strides_t){1, w->parts * y->ld} : (xd_strides_t){y->ld, 1}, ld * w->parts);
    w->real_kernel->multiply(&product, scalars.alpha, scalars.beta, a, b, to);
}

/* Sums one term on a square's triangle, and on what else its vectors cover. */
static void sum_triangle(const walk_t *w, int term, int first, int size, char *sums) {
    const int width = w->narrowing ? w->narrowing : size;
    for (int col = 0; col < size; col += width) {
        const int cols = (int)xd_min(width, size - col), row = w->call->upper ? 0 : col;
        const int rows = w->call->upper ? col + cols : size - col;
        multiply(w, term, (part_t){first + row, rows, first + col, cols},
                 (xd_scalars_t){.alpha = 1}, sums + (row + (int64_t)col * size) * w->size, size);
    }
}

/* Merges the triangle of each term's sums into C. */
static void merge_square(const walk_t *w, int first, int size, const void *sums, const void *more) {
    const xd_syrk_call_t *call = w->call;
    const xd_sums_t triangle = xd_syrk_triangle(call, sums, more, size, size);
    const xd_scalars_t scalars = xd_syrk_scalars(call, w->step == 0);
    w->kernel->merge(&triangle, &scalars, xd_syrk_c_at(call, first, first),
                     call->config->shape.ldc);
}

/* This and run_square are not inlined, so that the stack holds only one's buffers. */
__attribute__((noinline)) static void run_mirrored_square(const walk_t *w, int first, int size) {
    _Alignas(XD_CACHE_LINE) char sums[2][MIRRORED_BYTES];
    multiply(w, 0, (part_t){first, size, first, size}, (xd_scalars_t){.alpha = 1}, sums[0], size);
    w->kernel->pack(sums[1], size, sums[0], (xd_strides_t){size, 1}, size, size);
    merge_square(w, first, size, sums[0], sums[1]);
}

__attribute__((noinline)) static void run_square(const walk_t *w, int first, int size) {
    _Alignas(XD_CACHE_LINE) char sums[2][SQUARE_BYTES];
    const int terms = w->call->tiling.terms;
    for (int term = 0; term < terms; term++)
        sum_triangle(w, term, first, size, sums[term]);
    merge_square(w, first, size, sums[0], terms == 2 ? sums[1] : NULL);
}

/* Updates a part that does not meet the diagonal, one panel after another. It may have no rows. */
static void run_rectangle(const walk_t *w, part_t part) {
    for (const int end = part.row + part.rows; part.row < end; part.row += part.rows) {
        part.rows = (int)xd_min(end - part.row, w->height - (part.row - w->first_row) % w->height);
        for (int term = 0; term < w->call->tiling.terms; term++)
            multiply(w, term, part, xd_syrk_scalars(w->call, w->step == 0 && term == 0),
                     xd_syrk_c_at(w->call, part.row, part.col), w->call->config->shape.ldc);
    }
}

/* Updates the columns from `col` on of the triangle from `first` to just before `end`, but for
 * their square on the diagonal. */
static void run_beside_square(const walk_t *w, int first, int end, int col, int cols) {
    run_rectangle(w, w->call->upper ? (part_t){first, col - first, col, cols}
                                    : (part_t){col + cols, end - col - cols, col, cols});
}

/* Updates the current columns in the rows from w->first_row to just before `end`. Those rows meet
 * the diagonal all or not at all. A band's own triangle is cut into narrower bands in turn, so that
 * few sums beyond the diagonal are computed. */
static void run_block(const walk_t *w, int end) {
    const int first = w->first_row, band = (int)xd_round_up(BAND, w->square);
    const bool meets_diagonal = first >= w->first_col && first < w->end_col;
    for (int col = first, cols; meets_diagonal && col < end; col += cols) {
        cols = (int)xd_min(band, end - col);
        for (int inner = col, size; inner < col + cols; inner += size) {
            size = (int)xd_min(w->square, col + cols - inner);
            (mirrors(w) ? run_mirrored_square : run_square)(w, inner, size);
            run_beside_square(w, col, col + cols, inner, size);
        }
        run_beside_square(w, first, end, col, cols);
    }
    const int end_col = w->call->upper ? w->end_col : (int)xd_min(first, w->end_col);
    for (int col = w->call->upper ? (int)xd_max(end, w->first_col) : w->first_col, cols;
         col < end_col; col += cols) {
        cols = (int)xd_min(w->wide_band, end_col - col);
        run_rectangle(w, (part_t){first, end - first, col, cols});
    }
}

/* Whether an operand has to be transposed to give C its columns. */
static bool is_turned(const walk_t *w) {
    return (w->call->config->shape.transa == 'N') == w->packs;
}

/* The leading dimension of such a copy. */
static int64_t turned_ld(const walk_t *w) {
    return xd_uncrowded_ld(
        w->packs ? w->depth : xd_round_up(w->call->config->shape.n, XD_CACHE_LINE / w->size),
        w->size);
}

/* Sets w->cols[operand] for the current block of k and range of columns, with `copy` as room to
 * transpose it. */
static void find_columns(walk_t *w, int operand, char *copy) {
    const xd_gemm_shape_t *s = &w->call->config->shape;
    const factor_t given = {xd_syrk_operand_at(w->call, operand, w->first_col, w->step),
                            operand ? s->ldb : s->lda};
    const int cols = w->end_col - w->first_col;
    w->cols[operand] = is_turned(w) ? (factor_t){copy, turned_ld(w)} : given;
    if (is_turned(w))
        w->kernel->pack(copy, (int)turned_ld(w), given.data, (xd_strides_t){given.ld, 1},
                        w->packs ? w->depth : cols, w->packs ? cols : w->depth);
}

/* Sets w->rows[operand] for the rows before `end`, with `panels` as room to lower them. */
static void find_rows(walk_t *w, int operand, int end, char *panels) {
    if (!w->packs) {
        w->rows[operand] = w->cols[operand];
        w->rows[operand].data += w->first_row * w->size;
        return;
    }
    const xd_strides_t strides = xd_syrk_strides(w->call, operand);
    w->rows[operand] = (factor_t){panels, (int64_t)w->parts * w->height};
    if (w->parts == 1) {
        w->kernel->pack(panels, w->height,
                        xd_syrk_operand_at(w->call, operand, w->first_row, w->step), strides,
                        end - w->first_row, w->depth);
        return;
    }
    /* A few columns at a time through all panels, so that memory is read in long runs. */
    const int together = strides.row == 1 ? 8 : w->depth;
    for (int p = 0; p < w->depth; p += together) {
        char *to = panels + 2 * w->size * w->height * p;
        for (int row = w->first_row; row < end; row += w->height, to += panel_bytes(w))
            w->kernel->expand(to, 2 * w->height,
                              &(xd_lines_t){xd_syrk_operand_at(w->call, operand, row, w->step + p),
                                            strides.row, strides.col,
                                            (int)xd_min(w->height, end - row),
                                            .steps = (int)xd_min(together, w->depth - p)});
    }
}

/* Updates the current columns in the rows from `first` to just before `end`. Each operand's `room`
 * has `copy` bytes for its transposed copy, and then its panels. */
static void run_columns(walk_t *w, int first, int end, char *const room[2], int64_t copy) {
    const int terms = w->call->tiling.terms == 2 ? 2 : 1;
    for (int x = 0; x < terms; x++)
        find_columns(w, x, room[x]);
    if (w->call->upper)
        end = (int)xd_min(end, w->end_col);
    else
        first = (int)xd_max(first, w->first_col);
    /* Rows that do not fill a tile go where the triangle is narrow. */
    const int rest = w->call->upper || first > w->first_col ? 0 : (end - first) % w->square;
    for (int row = first, next; row < end; row = next) {
        const int edge = row < w->first_col ? w->first_col : row < w->end_col ? w->end_col : end;
        next =
            (int)xd_min(xd_min(end, edge), (int64_t)row + (row == first && rest ? rest : w->block));
        w->first_row = row;
        for (int x = 0; x < terms; x++)
            find_rows(w, x, next, room[x] + copy);
        run_block(w, next);
    }
}

/* Whether the steps of an operand that is read in place would overfill a set of L1. */
static bool crowds_l1(const xd_gemm_shape_t *s) {
    enum { WAYS = 8, CROWDING_BYTES = 2048 };
    return s->transa == 'N' && s->k > WAYS &&
           (int64_t)s->lda * xd_type_size(s->datatype) % CROWDING_BYTES == 0;
}

static walk_t begin_walk(const xd_syrk_call_t *call, int rows) {
    const xd_gemm_shape_t *s = &call->config->shape;
    walk_t w = {call,
                xd_cpu_kernel(s->datatype),
                xd_cpu_kernel(xd_type(s->datatype)->lane),
                xd_type_size(s->datatype),
                1 + xd_is_complex(s->datatype),
                xd_is_complex(s->datatype) || s->k > FEW_STEPS || s->n > MOST_COLUMNS ||
                    crowds_l1(s),
                .height = rows,
                .block = rows,
                .depth = (int)xd_min(s->k, xd_tile_depth(s))};
    const xd_isa_t *isa = xd_cpu_isa();
    /* With AVX2, complex operands that about fit L2 are fastest in tiles of three vectors, and with
     * one panel at a time, which then stays in L1 across all columns. */
    const bool by_panels =
        w.parts == 2 && isa->id == XD_ISA_AVX2 &&
        call->tiling.terms * w.size * s->n * w.depth <= xd_cpu_second_cache() * 5 / 4;
    const int64_t tile = xd_max(2, (isa->panel_vectors + by_panels) * isa->vector_bytes / w.size);
    const int64_t unit = w.depth <= FEW_SQUARE_STEPS ? xd_round_up(BAND / 2, tile) : tile;
    w.square = (int)(unit > BAND && !mirrors(&w) ? 16 : unit);
    const int vector = isa->vector_bytes / (int)w.size;
    w.narrowing = vector >= 8 && w.depth > 2 * FEW_SQUARE_STEPS ? vector : 0;
    w.wide_band = by_panels ? MOST_COLUMNS : WIDE_BAND;
    if (!w.packs)
        return w;
    const int64_t units = xd_max(1, PANEL_BYTES / (w.parts * w.size * w.depth * unit));
    w.height = (int)xd_min(units * unit, xd_round_up(rows, unit));
    w.block = by_panels ? w.height : (int)xd_round_up(xd_min(rows, BLOCK_ROWS), w.height);
    return w;
}

/* A narrow call's tiles are faster where they read the operands from the caches and have enough
 * steps to hide the merge. A narrow complex SYR2K is always left out, since its tiles take one term
 * as the transpose of the other, which rounds differently from two products. */
bool xd_syrk_suits_bands(const xd_syrk_call_t *call) {
    enum { FEWEST_STEPS = 4, MANY_ROWS = 64, CACHED_BYTES = 512 << 10 };
    const xd_gemm_config_t *config = call->config;
    const xd_gemm_shape_t *s = &config->shape;
    if (s->n < BAND || !xd_syrk_may_skip_tiles(call))
        return false;
    if (!xd_is_narrow(config, call->tiling))
        return true;
    const bool single = call->tiling.terms == 1, many_rows = s->n >= MANY_ROWS;
    /* Whether k makes up for few rows. With AVX2, or in c64, tiles are up to a third faster. */
    const bool avx2 = xd_cpu_isa()->id == XD_ISA_AVX2,
               deep = s->k > FEW_STEPS && !avx2 && s->datatype == XD_DATATYPE_C32;
    if (avx2 && s->datatype == XD_DATATYPE_C64 && s->k > FEW_SQUARE_STEPS)
        return false;
    if (xd_is_complex(s->datatype))
        return single &&
               (many_rows || (s->k <= xd_tile_depth(s) &&
                              (deep || (s->n >= 2 * BAND && (avx2 || s->k <= FEW_SQUARE_STEPS)))));
    /* Each tile would transpose its rows again, into a panel that is too low or too large for L1.
     */
    const bool transposes_much =
        s->transa != 'N' && (int64_t)s->k * 2 * xd_cpu_isa()->vector_bytes > XD_STACK_PANEL;
    return (s->n >= 2 * BAND && s->k <= FEWEST_STEPS) ||
           (single && many_rows &&
            (transposes_much || (int64_t)s->n * s->k * xd_type_size(s->datatype) > CACHED_BYTES));
}

bool xd_syrk_in_bands(const xd_syrk_call_t *call, int first, int end) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const int terms = call->tiling.terms == 2 ? 2 : 1;
    walk_t w = begin_walk(call, end - first);
    const int64_t lines = w.packs ? xd_min(s->n, MOST_COLUMNS) : w.depth;
    const int64_t copy = xd_round_up(is_turned(&w) * lines * turned_ld(&w) * w.size, XD_CACHE_LINE);
    const int64_t panel = w.block / w.height * panel_bytes(&w);
    const int64_t each = xd_round_up(copy + panel, XD_CACHE_LINE);
    char none, *space = each ? xd_scratch_take(XD_SCRATCH_TILES, (size_t)(terms * each)) : &none;
    if (!space)
        return false;
    /* Without `packs`, the rows are read from the same copy as the columns. */
    const int first_col = w.packs && call->upper ? first : 0,
              end_col = w.packs && !call->upper ? end : s->n;
    for (; w.step < s->k; w.step += w.depth) {
        w.depth = (int)xd_min(w.depth, s->k - w.step);
        for (w.first_col = first_col; w.first_col < end_col; w.first_col = w.end_col) {
            w.end_col = (int)xd_min(end_col, (int64_t)w.first_col + MOST_COLUMNS);
            run_columns(&w, first, end, (char *[]){space, space + (terms - 1) * each}, copy);
        }
    }
    if (each)
        xd_scratch_return(XD_SCRATCH_TILES, space);
    xd_set_last_tier(xd_generic_tier.name);
    return true;
}
