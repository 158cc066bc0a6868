/* No two items of one cuBLAS call may update the same C. So round r has the item number r of every
 * C, and a group has the items of one round and one shape. The batched GEMM takes a call for each
 * group, and the grouped GEMM one for each round. As for a plan, the sorting and the upload of the
 * pointers are not timed. */
#include "cublas_stack.h"

#include "../harness/resident.h"
#include "peers.h"

#include <stdlib.h>

typedef int batched_fn(void *handle, int transa, int transb, int m, int n, int k,
                       const double *alpha, void *const a[], int lda, void *const b[], int ldb,
                       const double *beta, void *const c[], int ldc, int count);
typedef int grouped_fn(void *handle, const int transa[], const int transb[], const int m[],
                       const int n[], const int k[], const double alpha[], void *const a[],
                       const int lda[], void *const b[], const int ldb[], const double beta[],
                       void *const c[], const int ldc[], int groups, const int sizes[]);

enum { MOST_GROUPS = 1024 };

typedef struct {
    void *handle;
    void (*release_operands)(void *state);
    void **pointers[3]; /* on the device, sorted by group */
    int groups;
    /* For each group. `first` is its place in `pointers`. */
    int round[MOST_GROUPS], first[MOST_GROUPS], size[MOST_GROUPS];
    int m[MOST_GROUPS], n[MOST_GROUPS], k[MOST_GROUPS], plain[MOST_GROUPS];
    double alpha[MOST_GROUPS], beta[MOST_GROUPS];
} rounds_t;

typedef struct {
    int round;
    xd_gemm_item_t item;
} ranked_t;

static int compare_groups(const ranked_t *x, const ranked_t *y) {
    return x->round != y->round     ? x->round - y->round
           : x->item.m != y->item.m ? x->item.m - y->item.m
           : x->item.n != y->item.n ? x->item.n - y->item.n
                                    : x->item.k - y->item.k;
}

static int compare_items(const void *first, const void *second) {
    const ranked_t *x = first, *y = second;
    const int by_group = compare_groups(x, y);
    return by_group ? by_group : (x->item.c > y->item.c) - (x->item.c < y->item.c);
}

static void find_groups(rounds_t *r, const ranked_t *sorted, const work_t *w) {
    for (int i = 0; i < w->count; i++) {
        if (i == 0 || compare_groups(&sorted[i - 1], &sorted[i])) {
            const int g = r->groups++;
            if (g == MOST_GROUPS)
                die("too many groups in %s", w->label);
            r->round[g] = sorted[i].round;
            r->first[g] = i;
            r->m[g] = sorted[i].item.m, r->n[g] = sorted[i].item.n, r->k[g] = sorted[i].item.k;
            r->alpha[g] = w->shape.alpha, r->beta[g] = w->shape.beta;
        }
        r->size[r->groups - 1]++;
    }
}

static void sort_into_rounds(rounds_t *r, const work_t *w, void *const operands[3]) {
    const size_t bytes = (size_t)w->count * sizeof(void *);
    ranked_t *sorted = allocate((size_t)w->count * sizeof *sorted);
    for (int i = 0; i < w->count; i++) {
        const bool repeats = i > 0 && w->items[i].c == w->items[i - 1].c;
        sorted[i] = (ranked_t){repeats ? sorted[i - 1].round + 1 : 0, w->items[i]};
    }
    qsort(sorted, (size_t)w->count, sizeof *sorted, compare_items);
    find_groups(r, sorted, w);
    void **host = (void **)allocate(bytes);
    for (int x = 0; x < 3; x++) {
        for (int i = 0; i < w->count; i++) {
            const xd_gemm_item_t *item = &sorted[i].item;
            host[i] = (double *)operands[x] + (x == 0 ? item->a : x == 1 ? item->b : item->c);
        }
        r->pointers[x] = (void **)xd_device_alloc(XD_PLACEMENT_CUDA, bytes);
        require(r->pointers[x] &&
                xd_device_write((void *)r->pointers[x], (const void *)host, bytes) == XD_OK);
    }
    free((void *)host);
    free(sorted);
}

static void finish(int failed, const work_t *w) {
    if (failed || xd_device_wait(XD_PLACEMENT_CUDA) != XD_OK)
        die("cuBLAS failed on %s", w->label);
}

static void run_batched(const contestant_t *self, const work_t *w, long repeats) {
    const rounds_t *r = ((const resident_t *)self->state)->handle;
    int failed = 0;
    while (repeats-- > 0)
        for (int g = 0; g < r->groups; g++)
            failed |= ((batched_fn *)self->function)(
                r->handle, 0, 0, r->m[g], r->n[g], r->k[g], r->alpha, r->pointers[0] + r->first[g],
                r->m[g], r->pointers[1] + r->first[g], r->k[g], r->beta,
                r->pointers[2] + r->first[g], r->m[g], r->size[g]);
    finish(failed, w);
}

static void run_grouped(const contestant_t *self, const work_t *w, long repeats) {
    const rounds_t *r = ((const resident_t *)self->state)->handle;
    int failed = 0;
    while (repeats-- > 0)
        for (int g = 0, end = 0; g < r->groups; g = end) {
            while (end < r->groups && r->round[end] == r->round[g])
                end++;
            failed |= ((grouped_fn *)self->function)(
                r->handle, r->plain, r->plain, r->m + g, r->n + g, r->k + g, r->alpha,
                r->pointers[0] + r->first[g], r->m + g, r->pointers[1] + r->first[g], r->k + g,
                r->beta, r->pointers[2] + r->first[g], r->m + g, end - g, r->size + g);
        }
    finish(failed, w);
}

static void release(void *state) {
    rounds_t *r = ((resident_t *)state)->handle;
    for (int x = 0; x < 3; x++)
        require(xd_device_free((void *)r->pointers[x]) == XD_OK);
    r->release_operands(state);
    free(r);
}

static void add(lineup_t *lineup, const work_t *work, contestant_t peer, const char *function) {
    void *handle = NULL;
    if (!(peer.function = cublas_function(function, &handle)))
        return;
    rounds_t *r = peer.state = allocate(sizeof *r);
    peer = resident_contestant(peer, work, XD_PLACEMENT_CUDA);
    *r = (rounds_t){handle, .release_operands = peer.release};
    sort_into_rounds(r, work, ((resident_t *)peer.state)->operands);
    peer.release = release;
    add_contestant(lineup, peer);
}

void add_cublas_stack(lineup_t *lineup, const work_t *work) {
    add(lineup, work, (contestant_t){"cuBLAS batched", .run = run_batched}, "cublasDgemmBatched");
    add(lineup, work, (contestant_t){"cuBLAS grouped", .run = run_grouped},
        "cublasDgemmGroupedBatched");
}
