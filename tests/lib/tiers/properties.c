/* Batches whose type, shape, scalars, strides, items and form are all drawn from the seed, on the
 * tier that XD_REQUIRE_TIER names. */
#include "tests/support/gemm/pinned.h"

#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/typed.h"

enum { BLOCKS = 4, MOST_ITEMS = 9 };
typedef enum { POINTERS, INDICES, STRIDES, FORMS } form_t;

typedef struct {
    typed_t item; /* only the sizes of its matrices are used */
    matrix_t pools[3];
    int pitch[3]; /* in columns, from one block of a pool to the next */
    int count, blocks[3][MOST_ITEMS], steps[3];
    form_t form;
} batch_t;

static int draw_size(void) {
    return random_between(0, 15) ? random_between(1, 20)
                                 : random_between(0, 1) * random_between(21, 70);
}

static xd_gemm_desc_t draw_desc(void) {
    const xd_data_t type =
        on_gpu() ? subject_type(XD_DATATYPE_F64) : (xd_data_t)random_between(0, XD_DATATYPE_I8);
    const int m = draw_size(), n = draw_size();
    return vary_desc(type, m, n, random_between(0, 7) ? draw_size() : random_between(250, 530));
}

static matrix_t *operand(typed_t *t, int x) {
    return x == 0 ? &t->a : x == 1 ? &t->b : &t->c;
}

/* Items may share any operand, and strides may be negative. */
static batch_t draw_batch(void) {
    batch_t b = {typed_create(draw_desc(), AT_END), .form = (form_t)random_between(0, FORMS - 1)};
    b.count = random_between(1, b.form == STRIDES ? BLOCKS : MOST_ITEMS);
    for (int x = 0; x < 3; x++) {
        const matrix_t *one = operand(&b.item, x);
        const int gap = random_between(0, 1);
        b.pitch[x] = one->cols + gap;
        b.pools[x] = matrix_create(one->type, one->rows, BLOCKS * b.pitch[x] - gap, one->ld,
                                   (placement_t)random_between(AT_END, SHIFTED));
        b.steps[x] = random_between(-1, 1);
        for (int i = 0; i < b.count; i++)
            b.blocks[x][i] = b.form != STRIDES ? random_between(0, BLOCKS - 1)
                                               : (b.steps[x] < 0 ? BLOCKS - 1 : 0) + i * b.steps[x];
    }
    return b;
}

static matrix_t block_of(batch_t *b, const matrix_t *pool, int x, int item) {
    matrix_t block = *operand(&b->item, x);
    block.data = matrix_at(pool, 0, (int64_t)b->blocks[x][item] * b->pitch[x]);
    return block;
}

static int elements_apart(const batch_t *b, int x) {
    return b->pitch[x] * (int)b->pools[x].ld / parts_of(b->item.desc.shape.datatype);
}

/* A count of 0 tasks stands for the call without _task. */
static xd_status_t run_task(batch_t *b, const xd_gemm_config_t *config, int tid, int ntasks) {
    void *at[3][MOST_ITEMS] = {{NULL}};
    int index[MOST_ITEMS][3];
    int64_t stride[3];
    const int base = b->count % 2, count = b->count % 3 ? b->count : -b->count;
    for (int x = 0; x < 3; x++) {
        stride[x] = (int64_t)b->steps[x] * elements_apart(b, x);
        for (int i = 0; i < b->count; i++) {
            at[x][i] = block_of(b, &b->pools[x], x, i).data;
            index[i][x] = base + b->blocks[x][i] * elements_apart(b, x);
        }
    }
    const void **as = (const void **)at[0], **bs = (const void **)at[1];
    void *const pool[] = {b->pools[0].data, b->pools[1].data, b->pools[2].data};
    const int *first = index[0];
    switch (b->form) {
    case POINTERS:
        return ntasks ? xd_gemm_batch_task(as, bs, at[2], count, config, tid, ntasks)
                      : xd_gemm_batch(as, bs, at[2], count, config);
    case INDICES:
        return ntasks ? xd_gemm_index_task(pool[0], first, pool[1], first + 1, pool[2], first + 2,
                                           sizeof index[0], base, count, config, tid, ntasks)
                      : xd_gemm_index(pool[0], first, pool[1], first + 1, pool[2], first + 2,
                                      sizeof index[0], base, count, config);
    default:
        return ntasks ? xd_gemm_strided_task(*as, stride[0], *bs, stride[1], at[2][0], stride[2],
                                             b->count, config, tid, ntasks)
                      : xd_gemm_strided(*as, stride[0], *bs, stride[1], at[2][0], stride[2],
                                        b->count, config);
    }
}

/* Each item runs in one shot, and is held to the oracle. */
static void run_loop(batch_t *b, matrix_t *c) {
    for (int i = 0; i < b->count; i++) {
        matrix_t before = matrix_clone(c);
        const typed_t t = {b->item.desc, block_of(b, &b->pools[0], 0, i),
                           block_of(b, &b->pools[1], 1, i), block_of(b, c, 2, i),
                           block_of(b, &before, 2, i)};
        OK(xd_gemm(&t.desc, t.a.data, t.b.data, t.c.data));
        assert_string_equal(xd_last_tier(), pinned_tier());
        expect_typed_right(&t, false);
        matrix_free(&before);
    }
}

static int rounds(void) {
    return on_gpu()                                ? by_effort(1, 3, 40)
           : strcmp(pinned_tier(), "generic") == 0 ? by_effort(60, 400, 10000)
                                                   : by_effort(8, 40, 700);
}

TEST(a_batch_equals_its_loop_in_any_form_and_order_of_tasks) {
    for (int round = 0; round < rounds(); round++) {
        batch_t b = draw_batch();
        matrix_t looped = matrix_clone(&b.pools[2]);
        run_loop(&b, &looped);
        const xd_gemm_config_t *config = dispatch_desc(b.item.desc, NULL);
        const int ntasks = on_gpu() ? 0 : random_between(0, 5), turn = random_between(0, 4);
        for (int i = 0; i == 0 || i < ntasks; i++)
            OK(run_task(&b, config, ntasks ? (turn + ntasks - i) % ntasks : 0, ntasks));
        expect_same_bits(&b.pools[2], &looped);
        assert_true(surroundings_intact(&b.pools[2]));
        for (int x = 0; x < 3; x++)
            matrix_free(&b.pools[x]);
        matrix_free(&looped);
        typed_free(&b.item);
    }
}

static void copy_elements(matrix_t *to, const matrix_t *from) {
    for (int col = 0; col < from->cols; col++)
        memcpy(matrix_at(to, 0, col), matrix_at(from, 0, col),
               (size_t)from->rows * size_of(from->type));
}

TEST(strides_and_alignment_change_no_bit) {
    for (int round = 0; round < rounds() / 2 + 1; round++) {
        xd_gemm_desc_t desc = draw_desc();
        typed_t t = typed_create(desc, AT_END);
        desc.shape.lda += random_between(0, 9);
        desc.shape.ldb += random_between(0, 1) * 1024;
        desc.shape.ldc += random_between(0, 9);
        typed_t moved = typed_create(desc, SHIFTED);
        copy_elements(&moved.a, &t.a);
        copy_elements(&moved.b, &t.b);
        copy_elements(&moved.before, &t.before);
        typed_call(&t, dispatch_desc(t.desc, NULL));
        typed_call(&moved, dispatch_desc(desc, NULL));
        assert_string_equal(xd_gemm_tier(dispatch_desc(desc, NULL)), pinned_tier());
        copy_elements(&t.before, &moved.c);
        expect_same_bits(&t.c, &t.before);
        typed_free(&t);
        typed_free(&moved);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_equals_its_loop_in_any_form_and_order_of_tasks),
        cmocka_unit_test(strides_and_alignment_change_no_bit),
    };
    require_pins();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
