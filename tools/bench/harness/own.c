#include "own.h"

#include <stdlib.h>

enum { MAX_GROUPS = 8 };

typedef struct {
    const xd_gemm_config_t *config;
    int count;
    int (*offsets)[3];
} group_t;

xd_gemm_config_t *promoted(xd_gemm_shape_t shape) {
    const xd_gemm_desc_t desc = desc_of(shape);
    xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, NULL);
    require(config && xd_gemm_promote(config) == XD_OK);
    xd_registry_wait(NULL);
    return config;
}

static void run_call(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_config_t *config = self->state;
    void *a = w->a, *b = w->b, *c = w->c;
    while (repeats-- > 0)
        xd_gemm_call(config, a, b, c);
}

static void run_strided(const contestant_t *self, const work_t *w, long repeats) {
    const xd_gemm_item_t *step = &w->items[1];
    while (repeats-- > 0)
        xd_gemm_strided(w->a, step->a, w->b, step->b, w->c, step->c, w->count, self->state);
}

static void run_index(const contestant_t *self, const work_t *w, long repeats) {
    while (repeats-- > 0)
        xd_gemm_index(w->a, w->offset[0], w->b, w->offset[1], w->c, w->offset[2], sizeof(int), 0,
                      w->count, self->state);
}

contestant_t own_contestant(const work_t *work) {
    const contestant_t contestant = {"xd",
                                     work->count == 1 ? run_call
                                     : work->strided  ? run_strided
                                                      : run_index,
                                     .state = promoted(work->shape)};
    if (work->count > 1) /* the loop over a batch is built once a batch has run */
        warm_up(&contestant, work);
    return contestant;
}

static void run_packed(const contestant_t *self, const work_t *w, long repeats) {
    while (repeats-- > 0)
        xd_gemm_call_packed(self->state, w->b, w->c);
}

void release_packed(void *state) {
    xd_gemm_release_packed(state);
}

contestant_t own_packed_contestant(const work_t *work) {
    xd_gemm_packed_t *packed = xd_gemm_pack_a(promoted(work->shape), work->a);
    require(packed);
    return (contestant_t){"xd packed", run_packed, release_packed, .state = packed};
}

typedef struct {
    xd_gemm_config_t config;
    _Alignas(64) double bias[];
} fused_t;

contestant_t own_fused_contestant(const work_t *work) {
    fused_t *fused = allocate(sizeof *fused + (size_t)work->shape.m * sizeof(double));
    for (int i = 0; i < work->shape.m; i++)
        if (element_size(work) == 8)
            fused->bias[i] = FUSED_BIAS;
        else
            ((float *)fused->bias)[i] = FUSED_BIAS;
    const xd_gemm_desc_t desc = {
        sizeof desc, work->shape,
        .epilogue = {XD_BIAS_BY_ROW, XD_ACTIVATION_RELU, .bias = fused->bias}};
    require(xd_gemm_dispatch_desc_cpy(&fused->config, &desc, NULL) &&
            xd_gemm_promote(&fused->config) == XD_OK);
    xd_registry_wait(NULL);
    return (contestant_t){"xd fused", run_call, free, .state = fused, .fused = true};
}

static void run_stack(const contestant_t *self, const work_t *w, long repeats) {
    (void)self;
    const xd_gemm_desc_t desc = {sizeof desc, .shape = w->shape};
    while (repeats-- > 0)
        xd_gemm_stack(w->a, w->b, w->c, w->items, w->count, &desc, NULL);
}

contestant_t own_stack_contestant(const work_t *work) {
    const contestant_t contestant = {"xd stack", run_stack, .state = NULL};
    warm_up(&contestant, work);
    return contestant;
}

static void run_sorted(const contestant_t *self, const work_t *w, long repeats) {
    const group_t *groups = self->state;
    while (repeats-- > 0)
        for (const group_t *g = groups; g < groups + MAX_GROUPS && g->config; g++)
            xd_gemm_index(w->a, &g->offsets[0][0], w->b, &g->offsets[0][1], w->c, &g->offsets[0][2],
                          sizeof g->offsets[0], 0, g->count, g->config);
}

static void release_sorted(void *state) {
    group_t *groups = state;
    for (int i = 0; i < MAX_GROUPS; i++)
        free(groups[i].offsets);
    free(groups);
}

contestant_t own_sorted_contestant(const work_t *w) {
    group_t *groups = allocate(MAX_GROUPS * sizeof *groups);
    for (int i = 0; i < w->count; i++) {
        const xd_gemm_item_t *item = &w->items[i];
        const xd_gemm_config_t *config =
            promoted(make_shape(w->shape.datatype, "NN", item->m, item->n, item->k, 0, 1, 1));
        group_t *g = groups;
        while (g->config && g->config != config)
            if (++g == groups + MAX_GROUPS)
                die("too many shapes in %s", w->label);
        if (!g->config)
            *g = (group_t){config, 0, allocate((size_t)w->count * sizeof g->offsets[0])};
        for (int x = 0; x < 3; x++)
            g->offsets[g->count][x] = w->offset[x][i];
        g->count++;
    }
    const contestant_t contestant = {"xd sorted", run_sorted, release_sorted, .state = groups};
    warm_up(&contestant, w);
    return contestant;
}

const char *warm_up(const contestant_t *contestant, const work_t *work) {
    contestant->run(contestant, work, work->count > 8 ? 1 : 9);
    xd_registry_wait(NULL);
    contestant->run(contestant, work, 1);
    return xd_last_tier();
}
