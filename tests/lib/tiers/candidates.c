/* Which candidate wins depends on the machine, so every one must be right. This puts each in turn
 * into a slot of the pinned llvm tier, as tuning would. */
#include "tests/support/gemm/mirror.h"
#include "tests/support/gemm/pinned.h"
#include "tests/support/gemm/typed.h"

#include "lib/cpu/kernel.h"
#include "lib/threads/threads.h"
#include "lib/tiers/cpu/generated.h"
#include "lib/tiers/cpu/generic.h"

#include <fenv.h>

typedef struct {
    xd_slot_t *slot;
    const xd_plans_t *plans;
    int short_place; /* of the one loop for short batches that is loaded, if the product has any */
    xd_loaded_t loaded, loops[2];
    xd_reason_t reason;
} swap_t;

static void install_loop(swap_t *s, int place, xd_loaded_t *loop) {
    static xd_choice_t choice;
    xd_plan_batch_choice(&s->slot->request.problem.gemm.product, s->plans, place, &choice);
    assert_true(xd_load_uncached(&choice.plans[0], loop, &s->reason));
    xd_set_batch_entries(&s->slot->built, s->plans, place, loop);
}

static void install(void *context) {
    swap_t *s = context;
    if (!xd_load_uncached(s->plans, &s->loaded, &s->reason))
        return;
    const xd_product_t *product = &s->slot->request.problem.gemm.product;
    xd_set_generated_entries(&s->slot->built, product, s->plans, &s->loaded);
    for (int place = XD_ENTRY_BATCH; place <= XD_ENTRY_STRIDED; place++)
        s->slot->built.entry[place] = NULL;
    if (xd_batch_entries(s->plans))
        install_loop(s, XD_ENTRY_PREFETCHING, &s->loops[0]);
    if (xd_batch_entries(s->plans) >> s->short_place & 1)
        install_loop(s, s->short_place, &s->loops[1]);
    s->slot->entry = xd_entry_point(&s->slot->built, XD_ENTRY_CALL);
}

static void unload(void *context) {
    const swap_t *s = context;
    xd_llvm_discard(s->loaded.object);
    for (int i = 0; i < COUNT(s->loops); i++)
        if (s->loops[i].object)
            xd_llvm_discard(s->loops[i].object);
}

/* Runs five items on two blocks of C, with and without prefetching, and compares with their loop.
 */
static void check_batch(typed_t *t, const xd_gemm_config_t *config) {
    static const int blocks[] = {0, 0, 1, 1, 0};
    matrix_t looped[2], batched[2];
    xd_operands_t items[COUNT(blocks) + 1] = {{NULL, NULL, NULL}};
    for (int x = 0; x < 2; x++) {
        looped[x] = matrix_clone(&t->before);
        batched[x] = matrix_clone(&t->before);
    }
    for (int i = 0; i < COUNT(blocks); i++) {
        assert_int_equal(xd_gemm_call(config, t->a.data, t->b.data, looped[blocks[i]].data), XD_OK);
        items[i] = (xd_operands_t){t->a.data, t->b.data, batched[blocks[i]].data};
    }
    const xd_batch_t batch = xd_batch_of(config, items, COUNT(items));
    for (int ahead = 0; ahead < 2; ahead++) {
        for (int x = 0; x < 2; x++)
            matrix_copy(&batched[x], &t->before);
        xd_run_items(xd_config_cpu_kernel(config), &batch, 0, COUNT(blocks), ahead);
        for (int x = 0; x < 2; x++)
            expect_same_bits(&batched[x], &looped[x]);
    }
    for (int x = 0; x < 2; x++) {
        matrix_free(&looped[x]);
        matrix_free(&batched[x]);
    }
}

/* Runs three items through the public call for the loop at `place`, and compares with their loop.
 * The items have the same A and B. Their C are blocks 0, 1 and 2 of an array if they are strided,
 * and otherwise blocks 2, 2 and 0. */
static void check_short_batch(const typed_t *t, const xd_gemm_config_t *config, int place) {
    enum { ITEMS = 3, BASE = 5 };
    const int elements = config->shape.ldc * config->shape.n;
    const int64_t bytes = (int64_t)elements * xd_element_size(config, XD_OPERAND_C);
    const int height = (int)bytes / (int)size_of(t->before.type);
    matrix_t looped = matrix_create(t->before.type, height, ITEMS, height, AT_END),
             batched = matrix_clone(&looped);
    const void *a[ITEMS], *b[ITEMS];
    void *c[ITEMS];
    int indices[ITEMS][2]; /* of A and B, and of C */
    for (int i = 0; i < ITEMS; i++) {
        const int block = place == XD_ENTRY_STRIDED ? i : i < 2 ? 2 : 0;
        a[i] = t->a.data;
        b[i] = t->b.data;
        c[i] = matrix_at(&batched, 0, block);
        indices[i][0] = BASE;
        indices[i][1] = BASE + block * elements;
        OK(xd_gemm_call(config, a[i], b[i], matrix_at(&looped, 0, block)));
    }
    if (place == XD_ENTRY_STRIDED)
        OK(xd_gemm_strided(a[0], 0, b[0], 0, batched.data, elements, ITEMS, config));
    else if (place == XD_ENTRY_INDEXED)
        OK(xd_gemm_index(a[0], indices[0], b[0], indices[0], batched.data, indices[0] + 1,
                         sizeof indices[0], BASE, ITEMS, config));
    else
        OK(xd_gemm_batch(a, b, c, ITEMS, config));
    /* Any way but the jump to that loop would have asked for an entry point. */
    assert_int_equal(xd_config_slot(config)->wanted_entries, 0);
    expect_same_bits(&batched, &looped);
    matrix_free(&looped);
    matrix_free(&batched);
}

/* With ones and an infinity, only a lane of zeros or of leftovers could raise FE_INVALID. */
static void expect_no_invalid_lane(const xd_gemm_config_t *config, xd_gemm_desc_t desc) {
    if (!xd_is_plain(desc.shape.datatype) || !xd_shape_needs(&desc.shape, false, XD_OPERAND_A))
        return;
    typed_t t = typed_create(desc, AT_END);
    for (int turn = 0; turn < 2; turn++) {
        matrix_t *x = turn ? &t.a : &t.b;
        matrix_fill(&t.a, 1);
        matrix_fill(&t.b, 1);
        matrix_fill(&t.c, 1);
        for (int64_t col = 0; col < x->cols; col++)
            matrix_set(x, x->rows - 1, col, INFINITY);
        feclearexcept(FE_ALL_EXCEPT);
        OK(xd_gemm_call(config, t.a.data, t.b.data, t.c.data));
        assert_false(fetestexcept(FE_INVALID));
    }
    typed_free(&t);
}

/* Where AVX-512 is emulated, LLVM multiplies all lanes and then blends. */
static bool has_real_masks(void) {
#ifdef EMULATES_AVX512
    return false;
#else
    return true;
#endif
}

/* How many of the plans so far have had each feature. */
static struct {
    int edges, flattened, folded, permuting, sharing, in_place, turning_complex, chained,
        masked_below, within_pages, stacking, sliced, packed_b, packing_tiles, joined;
} seen;

static void count_features(const xd_plan_t *plan) {
    seen.edges += plan->edge.rows > 0;
    seen.packed_b += plan->b_words > 0 && !xd_is_lowered(&plan->product);
    seen.packing_tiles += xd_first_strip(plan)->packing_tile > 0;
    seen.joined += plan->joins_columns;
    seen.sliced += plan->slice > 0;
    seen.flattened += plan->flattened.count;
    seen.stacking += xd_has_batch_loop(plan) && xd_plan_batch(plan, xd_cpu_isa(), false).stacked_c;
    seen.chained += plan->chains_tiles;
    seen.masked_below += plan->masked && plan->product.m > plan->lanes;
    seen.folded += plan->strips[1].folded > 0;
    seen.permuting += plan->strips[0].permutes_b || plan->strips[1].permutes_b;
    seen.sharing += plan->transposes_a == XD_TRANSPOSES_STEPS;
    seen.turning_complex += plan->transposes_a && xd_parts(&plan->product) == 2;
    seen.in_place += plan->product.lowering.parts == 1 && !plan->pack_a;
}

/* Compares plans with the generic kernel, and returns their number. They are the candidates or, if
 * `variation` is not NULL, that alone. */
static int check_plans(xd_gemm_desc_t desc, const xd_variation_t *variation) {
    static xd_choice_t choice;
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config = dispatch_desc(desc, registry);
    assert_string_equal(xd_gemm_tier(config), "llvm");
    typed_t t = typed_create(desc, random_between(0, 1) ? AT_END : AT_START);
    matrix_t expected = matrix_clone(&t.before);
    xd_gemm_config_t generic = *config;
    xd_config_state(&generic)->slot = NULL;
    xd_generic_serial(&generic, t.a.data, t.b.data, expected.data);
    xd_slot_t *slot = xd_config_slot(config);
    const xd_product_t *product = &slot->request.problem.gemm.product;
    xd_plan_choice(product, &choice);
    if (variation)
        choice.count = xd_plan_variation(product, xd_cpu_isa(), XD_ROLE_CALL, *variation,
                                         &choice.plans[0].plan[0]);
    for (int i = 0; i < choice.count; i++) {
        swap_t swap = {slot, .plans = &choice.plans[i],
                       random_between(XD_ENTRY_POINTERS, XD_ENTRY_STRIDED)};
        if (!xd_worker_call(install, &swap, &swap.reason) || !swap.loaded.object)
            fail_msg("%s", swap.reason.text);
        count_features(&choice.plans[i].plan[0]);
        seen.within_pages += (uintptr_t)swap.loaded.functions[0] % 4096 != 0;
        typed_call(&t, config);
        expect_same_bits(&t.c, &expected);
        assert_true(surroundings_intact(&t.c));
        check_batch(&t, config);
        if (swap.loops[1].object && slot->meter.weight < XD_LEAST_SHARE / 2)
            check_short_batch(&t, config, swap.short_place);
        if (variation && (!choice.plans[i].plan[0].masked || has_real_masks()))
            expect_no_invalid_lane(config, desc);
        assert_true(xd_worker_call(unload, &swap, &swap.reason));
    }
    matrix_free(&expected);
    typed_free(&t);
    xd_gemm_release_registry(registry);
    return choice.count;
}

static int check_candidates(xd_gemm_desc_t desc) {
    return check_plans(desc, NULL);
}

static xd_data_t any_plain_type(void) {
    return random_between(0, 1) ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
}

static xd_gemm_desc_t any_desc(xd_data_t type, int most) {
    const int m = random_between(1, most), n = random_between(1, most);
    return vary_desc(type, m, n, random_between(1, most));
}

TEST(small_shapes_of_every_type) {
    static const xd_data_t types[] = {XD_DATATYPE_F64, XD_DATATYPE_F32,  XD_DATATYPE_C64,
                                      XD_DATATYPE_C32, XD_DATATYPE_BF16, XD_DATATYPE_F16,
                                      XD_DATATYPE_I8};
    const int shapes = by_effort(7, 42, 420);
    int candidates = 0;
    for (int i = 0; i < shapes; i++)
        candidates += check_candidates(any_desc(types[i % COUNT(types)], i % 2 ? 6 : 40));
    assert_true(candidates > shapes);
}

TEST(leading_dimensions_that_crowd_the_cache) {
    for (int i = 0; i < by_effort(2, 16, 160); i++) {
        xd_gemm_desc_t desc = any_desc(any_plain_type(), 60);
        desc.shape.k = i % 2 ? desc.shape.k : 1 + i % 7;
        desc.shape.lda = desc.shape.ldb = desc.shape.ldc = 256 << i % 3;
        check_candidates(desc);
    }
}

/* B has contiguous columns or rows, and some have several blocks of k. */
TEST(plans_that_pack_a_real_b) {
    const int before = seen.packed_b, shapes = by_effort(4, 24, 300);
    for (int i = 0; i < shapes; i++) {
        const int m = random_between(7, 50), n = random_between(7, i % 3 ? 20 : 8),
                  k = random_between(1, i % 3 ? 40 : 600);
        const xd_gemm_shape_t shape =
            shape_of(any_plain_type(), (const char *[]){"NN", "NT", "TT"}[i / 2 % 3], m, n, k,
                     i % 5, i % 4 ? 1 : -2, i % 7 ? 1 : 0);
        check_plans(desc_of(shape, XD_PLACEMENT_HOST),
                    &(xd_variation_t){.packs_b = true,
                                      .transposed = i % 3 && i % 4 == 1,
                                      .other_packing = i % 3 && random_between(0, 1),
                                      .other_nest = random_between(0, 1)});
    }
    assert_true(seen.packed_b - before >= shapes * 3 / 4);
}

/* A has contiguous columns or rows, or is converted, and some have several blocks of k. */
TEST(plans_whose_first_tile_packs_a) {
    if (!xd_cpu_isa()->vector_bytes)
        SKIP("needs an ISA with vectors");
    static const xd_data_t halves[] = {XD_DATATYPE_BF16, XD_DATATYPE_F16};
    const int before = seen.packing_tiles, shapes = by_effort(6, 30, 400);
    for (int i = 0; i < shapes; i++) {
        const bool plain = i % 3 < 2;
        const xd_data_t type = plain ? any_plain_type() : halves[i % 2];
        const int lanes = xd_isa_lanes(xd_cpu_isa(), type == XD_DATATYPE_F64 ? 8 : 4);
        const int m = random_between(2, 5 * lanes), n = random_between(7, 24),
                  k = random_between(3, plain && i % 5 == 0 ? 600 : 40);
        const char *trans = i % 3 == 1 ? "TT" : i % 4 ? "NT" : k < 64 ? "NN" : "NT";
        check_plans(
            desc_of(shape_of(type, trans, m, n, k, i % 4, i % 7 ? 1 : -2, i % 5 ? 1 : 0),
                    XD_PLACEMENT_HOST),
            &(xd_variation_t){.packs_in_tile = true,
                              .avoided_heights =
                                  ~0U << (i % 3 == 1 ? 1 + xd_cpu_isa()->registers / 16 : 4)});
    }
    assert_int_equal(seen.packing_tiles - before, shapes);
}

TEST(plans_that_join_columns_longer_than_a_vector) {
    if (xd_cpu_isa()->id != XD_ISA_AVX512)
        SKIP("needs AVX-512");
    static const xd_data_t types[] = {XD_DATATYPE_F64, XD_DATATYPE_F32, XD_DATATYPE_C64,
                                      XD_DATATYPE_BF16};
    const int before = seen.joined, shapes = by_effort(8, 32, 400);
    for (int i = 0; i < shapes; i++) {
        const xd_data_t type = types[i % COUNT(types)];
        const int m = 4 * random_between(4, type == XD_DATATYPE_C64 ? 5 : 9) + random_between(1, 3);
        const xd_gemm_shape_t shape =
            shape_of(type, i % 3 ? "NN" : "NT", m, random_between(2, 20), random_between(1, 8), 0,
                     i % 5 ? 1 : -2, i % 7 ? 1 : 0);
        check_plans(
            desc_of(shape, XD_PLACEMENT_HOST),
            &(xd_variation_t){.joins_columns = true, .other_shuffles = random_between(0, 1)});
    }
    assert_int_equal(seen.joined - before, shapes);
}

TEST(many_short_columns_in_one_set_of_the_cache) {
    const int before = seen.chained;
    check_candidates(
        desc_of((xd_gemm_shape_t){XD_DATATYPE_F64, 'N', 'N', 8, 30, 3, 512, 512, 512, 1, 1},
                XD_PLACEMENT_HOST));
    const int after = seen.chained;
    assert_true(after > before);
    check_candidates(
        desc_of((xd_gemm_shape_t){XD_DATATYPE_F64, 'N', 'T', 1, 50, 3, 512, 512, 512, 1, 1},
                XD_PLACEMENT_HOST));
    assert_true(seen.chained > after); /* a row of C, too */
}

/* Its dot products go to a copy of C. */
TEST(a_long_row_in_one_set_of_the_cache) {
    for (int i = 0; i < by_effort(2, 4, 24); i++) {
        const int n = random_between(129, 200), k = random_between(16, i % 4 < 3 ? 60 : 1100);
        check_candidates(desc_of(
            (xd_gemm_shape_t){any_plain_type(), 'N', 'N', 1, n, k, 1 + i % 3, k, 1024, 1, i % 2},
            XD_PLACEMENT_HOST));
    }
}

/* The operands end at a page that cannot be read, so the idle lanes must stay idle. */
TEST(a_mask_for_the_last_vector_of_aligned_columns) {
    if (xd_cpu_isa()->id != XD_ISA_AVX512)
        SKIP("needs AVX-512");
    const int before = seen.masked_below;
    for (int i = 0; i < by_effort(4, 24, 240); i++) {
        const xd_data_t type = any_plain_type();
        const int m = 16 * random_between(1, 5) + (int[]){3, 5, 6, 7, 11, 15}[i % 6];
        const xd_gemm_shape_t shape = {
            type, 'N', i % 4 ? 'N' : 'T', m, random_between(1, 30), random_between(1, 30), 96, 32,
            112,  1,   i % 5 > 0};
        check_plans(desc_of(shape, XD_PLACEMENT_HOST),
                    &(xd_variation_t){.other_masking = true,
                                      .other_packing = random_between(0, 1),
                                      .other_nest = random_between(0, 1)});
    }
    assert_int_equal(seen.masked_below - before, by_effort(4, 24, 240));
}

/* check_plans makes this check of every masked plan, where it can be made. */
TEST(idle_lanes_raise_no_exception) {
    if (xd_cpu_isa()->id != XD_ISA_AVX512 || !has_real_masks())
        SKIP("needs AVX-512 that is not emulated");
    const int before = seen.masked_below;
    const xd_gemm_shape_t shape = {XD_DATATYPE_F64, 'N', 'N', 19, 5, 7, 24, 7, 24, 1, 1};
    check_plans(desc_of(shape, XD_PLACEMENT_HOST), &(xd_variation_t){.other_masking = true});
    assert_int_equal(seen.masked_below, before + 1);
}

/* A complex product has constants for its signs. ORC would begin each such kernel on a new page. */
TEST(a_kernel_with_constants_shares_its_page) {
#ifndef __x86_64__
    SKIP("only x86-64 links such a kernel without ORC");
#endif
    const int before = seen.within_pages;
    check_candidates(typed_desc(XD_DATATYPE_C64, "NN", 3, 3, 3, 0));
    assert_true(seen.within_pages > before);
}

/* Chains of two and more blocks of k, with and without a shorter last one; the short blocks of a
 * thin product; and the driver's blocks. Every other one has an epilogue. */
TEST(long_and_large_shapes) {
    static const int sizes[][3] = {{9, 5, 257},  {23, 14, 512}, {130, 3, 131},  {3, 30, 800},
                                   {1, 200, 96}, {14, 7, 768},  {150, 140, 300}};
    static const double bias[200] = {1, 2, 3, 4, 5, 6, 7};
    for (int i = 0; i < by_effort(3, 2 * COUNT(sizes), 20 * COUNT(sizes)); i++) {
        const int *size = sizes[i % COUNT(sizes)];
        xd_gemm_desc_t desc = vary_desc(any_plain_type(), size[0], size[1], size[2]);
        if (i % 2)
            desc.epilogue = (xd_epilogue_t){i % 4 == 1 ? XD_BIAS_BY_ROW : XD_BIAS_BY_COLUMN,
                                            XD_ACTIVATION_RELU, .bias = bias};
        check_candidates(desc);
    }
}

/* Such products may be computed as their transposes, or as dot products. */
TEST(shapes_with_few_rows) {
    for (int i = 0; i < by_effort(4, 24, 240); i++) {
        const int m = random_between(2, 11), n = random_between(2, 40),
                  k = random_between(20, i % 4 ? 90 : 1100);
        const xd_gemm_shape_t shape =
            shape_of(any_plain_type(), (const char *[]){"TN", "NT", "TT"}[i % 3], m, n, k, i % 5,
                     i % 2 ? 1 : -2, i % 7 ? 1 : 0);
        check_candidates(desc_of(shape, XD_PLACEMENT_HOST));
    }
}

/* Such rows may be loaded as one run, which must end with the last of them. */
TEST(short_rows_with_no_gaps) {
    for (int i = 0; i < by_effort(3, 10, 60); i++) {
        const int k = 7 - i % 6; /* only 16 rows of f32 make a run of the longer ones */
        const xd_gemm_shape_t shape =
            shape_of(k > 5 ? XD_DATATYPE_F32 : any_plain_type(), "TN",
                     random_between(k > 5 ? 16 : 4, 50), random_between(1, 20), k, 0, 1, 1);
        check_candidates(desc_of(shape, XD_PLACEMENT_HOST));
    }
}

/* Some have several blocks of k. Only with AVX-512 do such plans have more than two columns. */
TEST(plans_that_transpose_a_complex_a_in_registers) {
    if (!xd_cpu_isa()->vector_bytes)
        SKIP("needs an ISA with vectors");
    const int before = seen.turning_complex, shapes = by_effort(4, 24, 300);
    for (int i = 0; i < shapes; i++) {
        xd_gemm_desc_t desc =
            vary_desc(i % 2 ? XD_DATATYPE_C64 : XD_DATATYPE_C32, random_between(2, 60),
                      random_between(1, i / 2 % 2 ? 20 : 2), random_between(2, i % 3 ? 20 : 300));
        desc.shape.transa = "TC"[random_between(0, 1)];
        desc.shape.lda = desc.shape.k + i % 3;
        check_candidates(desc);
    }
    assert_true(seen.turning_complex - before >= shapes / 4);
}

/* With a transposed B, the few rows beyond the last whole vector may be computed as columns. */
TEST(shapes_with_an_edge) {
    if (!xd_cpu_isa()->vector_bytes)
        SKIP("needs an ISA with vectors");
    const int before = seen.edges, shapes = by_effort(3, 12, 120);
    for (int i = 0; i < shapes; i++) {
        const xd_data_t type = any_plain_type();
        const int lanes = xd_isa_lanes(xd_cpu_isa(), (int)size_of(type));
        const int m = lanes * random_between(1, 3) + random_between(1, lanes / 2),
                  n = random_between(lanes, 23), k = random_between(1, i % 3 ? 20 : 600);
        const xd_gemm_shape_t shape =
            shape_of(type, i % 2 ? "NT" : "TT", m, n, k, i % 5, i % 4 ? 1 : -2, i % 7 ? 1 : 0);
        check_candidates(desc_of(shape, XD_PLACEMENT_HOST));
    }
    assert_int_equal(seen.edges - before, shapes);
}

/* One block of k and several, whose last may be shorter than a slice. A third have an epilogue.
 * With more than 28 rows, the panel of a transposed A could leave the sums no room on the stack. */
TEST(shapes_with_slices_of_k) {
    static const double bias[40] = {1, 2, 3, 4, 5, 6, 7};
    const int before = seen.sliced, shapes = by_effort(3, 10, 120);
    for (int i = 0; i < shapes; i++) {
        const int m = random_between(25, i % 2 ? 28 : 33), n = random_between(17, 22),
                  k = random_between(170, i % 2 ? 256 : 800);
        xd_gemm_desc_t desc =
            desc_of(shape_of(any_plain_type(), (const char *[]){"NT", "TN", "NN", "TT"}[i % 4], m,
                             n, k, i % 5, i % 3 ? 1 : -2, i % 7 ? 1 : 0),
                    XD_PLACEMENT_HOST);
        if (i % 3 == 2)
            desc.epilogue = (xd_epilogue_t){XD_BIAS_BY_ROW, XD_ACTIVATION_RELU, .bias = bias};
        check_candidates(desc);
    }
    const int after = seen.sliced;
    assert_int_equal(after - before, shapes);
    const int m = random_between(100, 130), n = random_between(1, 2), k = random_between(33, 60);
    check_candidates(desc_of(shape_of(XD_DATATYPE_F64, "NN", m, n, k, 3, 1, 1), XD_PLACEMENT_HOST));
    assert_int_equal(seen.sliced, after + 1); /* with short slices */
}

/* A transposed A with a plain B is left out, since it may be summed as dot products. */
TEST(tiny_shapes_with_all_of_c_in_a_few_vectors) {
    if (!xd_cpu_isa()->vector_bytes)
        SKIP("needs an ISA with vectors");
    const int before = seen.flattened, shapes = by_effort(4, 24, 400);
    for (int i = 0; i < shapes; i++) {
        const xd_data_t type = xd_cpu_isa()->vector_bytes > 16 ? any_plain_type() : XD_DATATYPE_F32;
        const int lanes = xd_isa_lanes(xd_cpu_isa(), (int)size_of(type));
        const int most = xd_cpu_isa()->registers / 8 * lanes, m = random_between(2, lanes - 1),
                  n = random_between(2, most / m),
                  k = random_between(2, (int)xd_min(7, most / xd_max(m, n)));
        const xd_gemm_shape_t shape = shape_of(type, (const char *[]){"NN", "NT", "TT"}[i % 3], m,
                                               n, k, 0, i % 2 ? 1 : -2, i % 5 ? 1 : i % 4 * 0.5);
        check_candidates(desc_of(shape, XD_PLACEMENT_HOST));
    }
    assert_int_equal(seen.flattened - before, shapes);
}

TEST(batches_that_keep_a_part_of_c_on_the_stack) {
    if (xd_cpu_isa()->id != XD_ISA_AVX2)
        SKIP("needs AVX2, whose registers are few");
    const int before = seen.stacking, shapes = by_effort(4, 16, 200);
    for (int i = 0; i < shapes; i++) {
        const xd_data_t type = any_plain_type();
        const int m = random_between(5, 7) * (type == XD_DATATYPE_F32 ? 2 : 1);
        check_candidates(
            desc_of(shape_of(type, i % 3 ? "NN" : "NT", m, random_between(4, 5),
                             random_between(1, 8), i % 2, i % 4 ? 1 : -2, i % 5 ? 1 : 0.5),
                    XD_PLACEMENT_HOST));
    }
    assert_true(seen.stacking - before >= shapes / 2);
}

/* One of a plan and its variation folds, whatever the core and k. */
TEST(plans_that_fold_with_avx2) {
    if (xd_cpu_isa()->id != XD_ISA_AVX2)
        SKIP("needs AVX2");
    const int before = seen.folded, shapes = by_effort(4, 24, 400);
    for (int i = 0; i < shapes; i++) {
        const xd_data_t type = any_plain_type();
        const int lanes = xd_isa_lanes(xd_cpu_isa(), (int)size_of(type));
        const int m = lanes * random_between(1, 3) + random_between(1, lanes / 2);
        const xd_gemm_desc_t desc =
            vary_desc(type, m, random_between(7, 20), random_between(1, 20));
        for (int other = 0; other < 2; other++)
            check_plans(desc, &(xd_variation_t){.other_shuffles = other});
    }
    assert_true(seen.folded - before >= shapes / 2);
}

/* Whatever this CPU's own core would choose. */
TEST(plans_for_a_core_with_free_shuffles) {
    if (xd_cpu_isa()->id != XD_ISA_AVX512)
        SKIP("needs AVX-512");
    static const xd_data_t others[] = {XD_DATATYPE_C64, XD_DATATYPE_C32, XD_DATATYPE_BF16,
                                       XD_DATATYPE_F16, XD_DATATYPE_I8};
    memset(&seen, 0, sizeof seen);
    const int shapes = by_effort(60, 100, 1500);
    for (int i = 0; i < shapes; i++) {
        const xd_data_t type = i % 2 ? any_plain_type() : others[i / 2 % COUNT(others)];
        const int m = random_between(2, i % 3 ? 40 : 16), n = random_between(2, 18);
        const xd_gemm_desc_t desc = vary_desc(type, m, n, random_between(1, i % 4 ? 24 : 5));
        const xd_variation_t variation = {.other_shuffles = !xd_cpu_core().free_shuffles,
                                          .other_stores = i % 7 == 0,
                                          .transposed = i % 4 == 1};
        check_plans(desc, &variation);
    }
    assert_true(seen.folded && seen.permuting && seen.sharing && seen.in_place);
}

int main(void) {
    require_pins();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_shapes_of_every_type),
        cmocka_unit_test(leading_dimensions_that_crowd_the_cache),
        cmocka_unit_test(plans_that_pack_a_real_b),
        cmocka_unit_test(plans_whose_first_tile_packs_a),
        cmocka_unit_test(plans_that_join_columns_longer_than_a_vector),
        cmocka_unit_test(many_short_columns_in_one_set_of_the_cache),
        cmocka_unit_test(a_long_row_in_one_set_of_the_cache),
        cmocka_unit_test(a_mask_for_the_last_vector_of_aligned_columns),
        cmocka_unit_test(idle_lanes_raise_no_exception),
        cmocka_unit_test(a_kernel_with_constants_shares_its_page),
        cmocka_unit_test(long_and_large_shapes),
        cmocka_unit_test(shapes_with_few_rows),
        cmocka_unit_test(short_rows_with_no_gaps),
        cmocka_unit_test(plans_that_transpose_a_complex_a_in_registers),
        cmocka_unit_test(shapes_with_an_edge),
        cmocka_unit_test(shapes_with_slices_of_k),
        cmocka_unit_test(tiny_shapes_with_all_of_c_in_a_few_vectors),
        cmocka_unit_test(batches_that_keep_a_part_of_c_on_the_stack),
        cmocka_unit_test(plans_that_fold_with_avx2),
        cmocka_unit_test(plans_for_a_core_with_free_shuffles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
