#include "work.h"

#include "../../common/shape_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_FLOPS = 200000000, MAX_STACK_ITEMS = 300000, MEAN_RUN = 16 };
enum { L1_POOL = 16 << 10, MOST_UNLABELLED_PADDING = 3 };

xd_gemm_shape_t make_shape(xd_data_t type, const char *trans, int m, int n, int k, int pad,
                           double alpha, double beta) {
    xd_gemm_shape_t s = {type, trans[0], trans[1], m, n, k, .alpha = alpha, .beta = beta};
    s.lda = stored_rows(&s, 0) + pad;
    s.ldb = stored_rows(&s, 1) + pad;
    s.ldc = stored_rows(&s, 2) + pad;
    return s;
}

int64_t block_size(const xd_gemm_shape_t *s, int operand) {
    const int64_t ld[] = {s->lda, s->ldb, s->ldc};
    const int columns[] = {s->transa == 'N' ? s->k : s->m, s->transb == 'N' ? s->n : s->k, s->n};
    return ld[operand] * columns[operand];
}

static scalar_t make_scalar(xd_data_t type, double value) {
    const bool wide = type == XD_DATATYPE_F64 || type == XD_DATATYPE_C64;
    return wide ? (scalar_t){.f64 = {value}} : (scalar_t){.f32 = {(float)value}};
}

static work_t begin_work(xd_gemm_shape_t s, int count) {
    work_t w = {s, make_scalar(s.datatype, s.alpha), make_scalar(s.datatype, s.beta),
                .count = count, .items = allocate((size_t)count * sizeof *w.items)};
    const int length = snprintf(w.label, sizeof w.label, "%s %c%c %dx%dx%d",
                                type_of(s.datatype)->name, s.transa, s.transb, s.m, s.n, s.k);
    if (s.alpha != 1)
        snprintf(w.label + length, sizeof w.label - (size_t)length, " scaled");
    else if (s.lda > stored_rows(&s, 0) + MOST_UNLABELLED_PADDING)
        snprintf(w.label + length, sizeof w.label - (size_t)length, " lda=%d", s.lda);
    return w;
}

static xd_data_t type_of_operand(const work_t *w, int operand) {
    return operand == 2 ? type_of(w->shape.datatype)->accumulator : w->shape.datatype;
}

static void set_offsets(const work_t *w) {
    for (int i = 0; i < w->count; i++) {
        w->offset[0][i] = (int)w->items[i].a;
        w->offset[1][i] = (int)w->items[i].b;
        w->offset[2][i] = (int)w->items[i].c;
    }
}

/* Gives the work its operands and index arrays, once its items and sizes are known. */
static work_t finish_work(work_t w, int shift) {
    char **const bases[3] = {&w.a, &w.b, &w.c};
    for (int x = 0; x < 3; x++) {
        const xd_data_t type = type_of_operand(&w, x);
        const size_t size = (size_t)type_of(type)->size;
        w.memory[x] = allocate((w.elements[x] + (size_t)shift) * size);
        *bases[x] = (char *)w.memory[x] + (size_t)shift * size;
        fill_randomly(type, *bases[x], w.elements[x]);
        w.offset[x] = allocate((size_t)w.count * sizeof(int));
    }
    set_offsets(&w);
    for (const xd_gemm_item_t *item = w.items; item < w.items + w.count; item++)
        w.flops += (is_complex(w.shape.datatype) ? 8.0 : 2.0) * item->m * item->n * item->k;
    return w;
}

/* `shared` is the operand that all items have in common, or -1. */
static work_t strided_work(xd_gemm_shape_t s, int count, int shift, int shared) {
    work_t w = begin_work(s, count);
    int64_t step[3];
    w.strided = true;
    for (int x = 0; x < 3; x++) {
        step[x] = x == shared ? 0 : block_size(&s, x);
        w.elements[x] = (size_t)((count - 1) * step[x] + block_size(&s, x));
    }
    for (int64_t i = 0; i < count; i++)
        w.items[i] = (xd_gemm_item_t){s.m, s.n, s.k, i * step[0], i * step[1], i * step[2]};
    return finish_work(w, shift);
}

work_t shared_operand_work(xd_gemm_shape_t s, int operand, size_t bytes) {
    const int64_t item = (block_size(&s, !operand) + block_size(&s, 2)) * type_of(s.datatype)->size;
    return strided_work(s, (int)((int64_t)bytes / item) + 1, 0, operand);
}

work_t single_work(xd_gemm_shape_t shape, int shift) {
    return strided_work(shape, 1, shift, -1);
}

work_t syrk_work(xd_gemm_shape_t s, int terms, char uplo) {
    const char *trans = s.transa == 'N' ? "NT" : "TN";
    work_t w = single_work(make_shape(s.datatype, trans, s.n, s.n, s.k, s.ldc - s.m, 1, 1), 0);
    snprintf(w.label, sizeof w.label, "%s %c%c n=%d k=%d", terms == 1 ? "SYRK" : "SYR2K", uplo,
             s.transa, s.n, s.k);
    w.b = terms == 1 ? w.a : w.b;
    w.terms = terms;
    w.uplo = uplo;
    w.flops = (is_complex(s.datatype) ? 4.0 : 1.0) * terms * s.n * (s.n + 1) * s.k;
    return w;
}

work_t stream_work(xd_gemm_shape_t s, size_t bytes) {
    const int64_t item =
        (block_size(&s, 0) + block_size(&s, 1) + block_size(&s, 2)) * type_of(s.datatype)->size;
    return strided_work(s, (int)((int64_t)bytes / item) + 2, 0, -1);
}

work_t shuffled_work(xd_gemm_shape_t s, size_t bytes) {
    work_t w = stream_work(s, bytes);
    for (int i = w.count - 1; i > 0; i--) {
        const int other = random_below(i + 1);
        const xd_gemm_item_t item = w.items[other];
        w.items[other] = w.items[i];
        w.items[i] = item;
    }
    set_offsets(&w);
    return w;
}

/* Returns `size` or `other` at random, or always `size` if `other` is 0. */
static int either(int size, int other) {
    return other && random_below(2) ? other : size;
}

/* Returns the offset of a random block of `size` elements in a pool of *pool elements. A pool that
 * is too small for one block grows. */
static int64_t draw_block(size_t *pool, int size) {
    if (*pool < (size_t)size)
        *pool = (size_t)size;
    return (int64_t)random_below((int)(*pool / (size_t)size)) * size;
}

/* `count` items in runs of equal C; the other arguments are those of stack_work. */
static work_t work_in_runs(xd_gemm_shape_t s, int count, size_t bytes, int other) {
    work_t w = begin_work(s, count);
    w.elements[0] = w.elements[1] = bytes / 2 / (size_t)element_size(&w);
    for (int i = 0; i < w.count;) {
        const int m = either(s.m, other), n = either(s.n, other);
        for (int run = 1 + random_below(2 * MEAN_RUN - 1); run > 0 && i < w.count; run--, i++) {
            xd_gemm_item_t *item = &w.items[i];
            *item = (xd_gemm_item_t){m, n, either(s.k, other), .c = (int64_t)w.elements[2]};
            item->a = draw_block(&w.elements[0], m * item->k);
            item->b = draw_block(&w.elements[1], item->k * n);
        }
        w.elements[2] += (size_t)m * (size_t)n;
    }
    return finish_work(w, 0);
}

work_t stack_work(xd_gemm_shape_t s, size_t bytes, int other) {
    const int count = (int)fmin(MAX_STACK_ITEMS, STACK_FLOPS / (2.0 * s.m * s.n * s.k) + 2);
    return counted_stack_work(s, bytes, other, count);
}

work_t counted_stack_work(xd_gemm_shape_t s, size_t bytes, int other, int count) {
    work_t w = work_in_runs(s, count, bytes, other);
    const int length = other ? snprintf(w.label, sizeof w.label, "blocks of %d and %d", s.m, other)
                             : snprintf(w.label, sizeof w.label, "%dx%dx%d", s.m, s.n, s.k);
    snprintf(w.label + length, sizeof w.label - (size_t)length, " from %zu %s",
             bytes >> (bytes >> 20 ? 20 : 10), bytes >> 20 ? "MB" : "KB");
    return w;
}

work_t batch_work(xd_gemm_shape_t s, int count, bool strided) {
    work_t w = strided ? strided_work(s, count, 0, -1) : work_in_runs(s, count, L1_POOL, 0);
    const size_t length = strlen(w.label);
    snprintf(w.label + length, sizeof w.label - length, ", %d %s", count,
             strided ? "strided" : "indexed");
    return w;
}

work_t scattered_work(const blocks_t *blocks, int count) {
    const int *sizes = blocks->sizes, choices = blocks->size_count;
    work_t w =
        begin_work(make_shape(XD_DATATYPE_F64, "NN", sizes[0], sizes[0], sizes[0], 0, 1, 1), count);
    xd_gemm_item_t *c_blocks = allocate((size_t)blocks->c_blocks * sizeof *c_blocks);
    for (int i = 0; i < blocks->c_blocks; i++) {
        c_blocks[i] = (xd_gemm_item_t){sizes[i % choices], sizes[i / choices % choices],
                                       .c = (int64_t)w.elements[2]};
        w.elements[2] += (size_t)(c_blocks[i].m * c_blocks[i].n);
    }
    w.elements[0] = w.elements[1] = blocks->bytes / 2 / sizeof(double);
    for (xd_gemm_item_t *item = w.items; item < w.items + count; item++) {
        *item = c_blocks[random_below(blocks->c_blocks)];
        item->k = sizes[random_below(choices)];
        item->a = draw_block(&w.elements[0], item->m * item->k);
        item->b = draw_block(&w.elements[1], item->k * item->n);
    }
    free(c_blocks);
    return finish_work(w, 0);
}

void free_work(work_t *work) {
    for (int x = 0; x < 3; x++) {
        free(work->memory[x]);
        free(work->offset[x]);
    }
    free(work->items);
}

static long double complex element(const work_t *w, int operand, int64_t at) {
    const xd_gemm_shape_t *s = &w->shape;
    const long double complex z =
        number_at(type_of_operand(w, operand), (const char *[]){w->a, w->b, w->c}[operand], at);
    return operand < 2 && (operand ? s->transb : s->transa) == 'C' ? conjl(z) : z;
}

/* Applies one item's product to *value, which is element (i, j) of its C, and adds the rounding
 * error that this may cause to *bound. Only strided work has padded leading dimensions. */
static void apply(const work_t *w, const xd_gemm_item_t *item, int64_t i, int64_t j,
                  long double complex *value, long double *bound) {
    const xd_gemm_shape_t *s = &w->shape;
    const bool ta = s->transa != 'N', tb = s->transb != 'N';
    const int64_t lda = w->strided ? s->lda : ta ? item->k : item->m;
    const int64_t ldb = w->strided ? s->ldb : tb ? item->n : item->k;
    *value *= s->beta;
    long double magnitude = cabsl(*value);
    for (int64_t p = 0; p < item->k; p++) {
        const long double complex term = s->alpha *
                                         element(w, 0, item->a + (ta ? p + i * lda : i + p * lda)) *
                                         element(w, 1, item->b + (tb ? j + p * ldb : p + j * ldb));
        *value += term;
        magnitude += cabsl(term);
    }
    *bound += (item->k + 3) * magnitude * type_of(s->datatype)->roundoff;
}

expected_t expect(const work_t *w) {
    expected_t e = {.at = {0}};
    for (int s = 0; s < SAMPLES; s++) {
        /* The first sample is the very last element. */
        const xd_gemm_item_t item = w->items[s ? random_below(w->count) : w->count - 1];
        const int64_t i = s ? random_below(item.m) : item.m - 1;
        const int64_t j = s ? random_below(item.n) : item.n - 1;
        e.at[s] = item.c + i + j * (w->strided ? w->shape.ldc : item.m);
        e.value[s] = element(w, 2, e.at[s]);
        if (w->terms && (w->uplo == 'L' ? i < j : i > j))
            continue;
        for (int number = 0; number < w->count; number++)
            if (w->offset[2][number] == item.c)
                apply(w, &w->items[number], i, j, &e.value[s], &e.bound[s]);
        if (w->terms == 2)
            apply(w, &item, j, i, &e.value[s], &e.bound[s]);
    }
    return e;
}

bool matches(const expected_t *e, const work_t *w) {
    for (int s = 0; s < SAMPLES; s++)
        if (!(cabsl(element(w, 2, e->at[s]) - e->value[s]) <= e->bound[s]))
            return false;
    return true;
}
