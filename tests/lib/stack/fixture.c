#include "tests/lib/stack/fixture.h"

#include <math.h>

xd_placement_t stack_placement(void) {
    const char *name = getenv("XD_TEST_DEVICE");
    if (!name)
        return XD_PLACEMENT_HOST;
    return strcmp(name, "cuda") == 0 ? XD_PLACEMENT_CUDA : XD_PLACEMENT_VULKAN;
}

xd_gemm_desc_t stack_desc(xd_data_t type, const char *trans, double alpha, double beta) {
    return (xd_gemm_desc_t){sizeof(xd_gemm_desc_t),
                            {type, trans[0], trans[1], .alpha = alpha, .beta = beta},
                            stack_placement() == XD_PLACEMENT_VULKAN ? XD_ACCURACY_DEFAULT
                                                                     : XD_ACCURACY_REPRODUCIBLE,
                            .placement = stack_placement()};
}

static int length_of(const int *list) {
    int length = 0;
    while (list[length] >= 0)
        length++;
    return length;
}

static int parts_of(xd_data_t type) {
    return type == XD_DATATYPE_C64 || type == XD_DATATYPE_C32 ? 2 : 1;
}

static xd_data_t lane_of(xd_data_t type) {
    return type == XD_DATATYPE_F64 || type == XD_DATATYPE_C64 ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
}

static size_t element_bytes(const sample_stack_t *s) {
    return size_of(s->operands[0].type) * (size_t)parts_of(s->desc.shape.datatype);
}

static xd_gemm_desc_t desc_of_item(const sample_stack_t *s, const xd_gemm_item_t *item) {
    xd_gemm_desc_t desc = s->desc;
    xd_gemm_shape_t *shape = &desc.shape;
    shape->m = item->m, shape->n = item->n, shape->k = item->k;
    shape->lda = (int)fmax(1, shape->transa == 'N' ? item->m : item->k) + s->pad;
    shape->ldb = (int)fmax(1, shape->transb == 'N' ? item->k : item->n) + s->pad;
    shape->ldc = (int)fmax(1, item->m) + s->pad;
    return desc;
}

/* Sets the items, and the elements that A, B and C need. */
static void draw_items(sample_stack_t *s, recipe_t r, int elements[3]) {
    const int faces = length_of(r.faces) / 2, depths = length_of(r.depths);
    xd_gemm_item_t *blocks = calloc((size_t)r.blocks, sizeof *blocks);
    if (!blocks || faces == 0)
        abort();
    elements[0] = elements[1] = elements[2] = 1;
    for (int i = 0; i < r.blocks; i++) {
        const int m = r.faces[i % faces * 2], n = r.faces[i % faces * 2 + 1];
        blocks[i] = (xd_gemm_item_t){m, n, .c = elements[2]};
        elements[2] += (m + r.pad) * n + 1;
    }
    for (int i = 0, block = 0; i < r.count; i++) {
        if (r.sorted)
            block += block + 1 < r.blocks && random_between(1, r.count) <= r.blocks;
        else
            block = i < r.blocks ? r.blocks - 1 - i : random_between(0, r.blocks - 1);
        xd_gemm_item_t *item = &s->items[i];
        *item = blocks[block];
        item->k = r.depths[i < depths ? i : random_between(0, depths - 1)];
        item->a = random_between(0, r.pool);
        item->b = random_between(0, r.pool);
        elements[0] = (int)fmax(elements[0], (int)item->a + (item->m + r.pad) * (item->k + r.pad));
        elements[1] = (int)fmax(elements[1], (int)item->b + (item->k + r.pad) * (item->n + r.pad));
    }
    free(blocks);
}

static void run_loop(sample_stack_t *s) {
    const size_t size = element_bytes(s);
    for (const xd_gemm_item_t *item = s->items; item < s->items + s->count; item++) {
        xd_gemm_desc_t desc = desc_of_item(s, item);
        desc.placement = XD_PLACEMENT_HOST;
        OK(xd_gemm(&desc, (char *)s->operands[0].data + (size_t)item->a * size,
                   (char *)s->operands[1].data + (size_t)item->b * size,
                   (char *)s->expected.data + (size_t)item->c * size));
    }
}

sample_stack_t draw_stack(xd_gemm_desc_t desc, recipe_t r) {
    sample_stack_t s = {desc, calloc((size_t)r.count, sizeof *s.items), r.count, .pad = r.pad};
    int elements[3];
    assert_non_null(s.items);
    r.pool = r.pool ? r.pool : 100;
    draw_items(&s, r, elements);
    for (int x = 0; x < 3; x++) {
        const int rows = elements[x] * parts_of(desc.shape.datatype);
        s.operands[x] = matrix_create(lane_of(desc.shape.datatype), rows, 1, rows, AT_END);
        s.bases[x] = s.operands[x].data;
    }
    if (desc.shape.beta == 0 && desc.beta_imaginary == 0)
        matrix_fill(&s.operands[2], NAN);
    s.before = matrix_clone(&s.operands[2]);
    s.expected = matrix_clone(&s.operands[2]);
    run_loop(&s);
    s.desc = desc_of_item(&s, s.items);
    if (desc.epilogue.bias && stack_placement() != XD_PLACEMENT_HOST)
        s.desc.epilogue.bias = s.bias = uploaded(desc.epilogue.bias, r.bias_bytes);
    move_stack(&s);
    return s;
}

void move_stack(sample_stack_t *s) {
    for (int x = 0; x < 3 && stack_placement() != XD_PLACEMENT_HOST; x++) {
        const mirror_t old = s->mirrors[x];
        s->mirrors[x] = mirror(&s->operands[x], stack_placement(), old.buffer ? 70 + x : 0);
        s->bases[x] = s->mirrors[x].data;
        OK(xd_device_free(old.buffer));
    }
}

void free_stack(sample_stack_t *s) {
    for (int x = 0; x < 3; x++) {
        OK(xd_device_free(s->mirrors[x].buffer));
        matrix_free(&s->operands[x]);
    }
    OK(xd_device_free(s->bias));
    matrix_free(&s->before);
    matrix_free(&s->expected);
    free(s->items);
}

static void fetch_c(sample_stack_t *s) {
    if (s->mirrors[2].data)
        OK(xd_device_read(s->operands[2].data, s->bases[2], extent_of(&s->operands[2])));
}

static void expect_tier(const sample_stack_t *s) {
    static const char *const tiers[][2] = {[XD_PLACEMENT_CUDA] = {"cuda-f64", "cuda-f32"},
                                           [XD_PLACEMENT_VULKAN] = {"vulkan-f64", "vulkan-f32"}};
    if (*subject().tier)
        assert_string_equal(xd_last_tier(), subject().tier);
    else if (stack_placement() != XD_PLACEMENT_HOST)
        assert_string_equal(xd_last_tier(), tiers[stack_placement()][s->operands[0].type]);
}

/* The bound is a few roundings of the largest element for each root of the longest run's steps. */
static void expect_close(const sample_stack_t *s) {
    const matrix_t *c = &s->operands[2];
    double largest = 0, steps = 0;
    for (int i = 0; i < c->rows; i++)
        largest = fmax(largest, fabs(matrix_get(&s->expected, i, 0)));
    for (int i = 0; i < s->count; i++)
        steps += s->items[i].k + 1;
    const double bound =
        4 * sqrt(steps) * largest * (c->type == XD_DATATYPE_F64 ? 0x1p-53 : 0x1p-24);
    for (int i = 0; i < c->rows; i++) {
        const double got = matrix_get(c, i, 0), expected = matrix_get(&s->expected, i, 0);
        if (!(fabs(got - expected) <= bound) && !(isnan(got) && isnan(expected)))
            fail_msg("element %d of C is %.17g, and not %.17g", i, got, expected);
    }
}

void expect_loop(sample_stack_t *s) {
    matrix_t *c = &s->operands[2];
    expect_tier(s);
    fetch_c(s);
    if (s->desc.accuracy == XD_ACCURACY_REPRODUCIBLE)
        expect_same_bits(c, &s->expected);
    else
        expect_close(s);
    matrix_copy(c, &s->before);
    if (s->mirrors[2].data)
        OK(xd_device_write(s->bases[2], c->data, extent_of(c)));
}

void expect_untouched(sample_stack_t *s) {
    fetch_c(s);
    expect_same_bits(&s->operands[2], &s->before);
}

lists_t lists_of(const sample_stack_t *s) {
    lists_t lists = {.indices = calloc((size_t)s->count, sizeof *lists.indices)};
    assert_non_null(lists.indices);
    for (int i = 0; i < s->count; i++)
        lists.indices[i] =
            (struct index_record){(int)s->items[i].a + INDEX_BASE, -1,
                                  (int)s->items[i].b + INDEX_BASE, (int)s->items[i].c + INDEX_BASE};
    for (int x = 0; x < 3; x++) {
        lists.pointers[x] = (void **)calloc((size_t)s->count, sizeof(void *));
        assert_non_null(lists.pointers[x]);
        for (int i = 0; i < s->count; i++) {
            const int64_t offsets[] = {s->items[i].a, s->items[i].b, s->items[i].c};
            lists.pointers[x][i] = s->bases[x] + (size_t)offsets[x] * element_bytes(s);
        }
    }
    return lists;
}

void free_lists(lists_t *lists) {
    free(lists->indices);
    for (int x = 0; x < 3; x++)
        free((void *)lists->pointers[x]);
}

void *uploaded(const void *host, size_t bytes) {
    void *buffer = xd_device_alloc(stack_placement(), bytes);
    assert_non_null(buffer);
    OK(xd_device_write(buffer, host, bytes));
    return buffer;
}
