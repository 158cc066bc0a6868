/* Multiplies two block-sparse matrices again and again, as a quantum chemistry code does, and shows
 * their block shapes moving from the generic kernel to generated ones. */
#include "demo.h"

#include "../common/common.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xd/xd.h>

/* Water: each molecule has one oxygen of 13 basis functions, and two hydrogens of 5. */
enum { ATOMS = 72, FILL_PERCENT = 30, SHAPES = 8, SETTLED_ROUNDS = 25, MAX_ROUNDS = 4000 };

typedef struct {
    int offset[ATOMS][ATOMS]; /* of each block, or -1 */
    int size;
    double *data;
} sparse_t;

/* The products of one shape. Index 0 of tier, rounds and time is before promotion, and 1 after. */
typedef struct {
    int m, n, k, count;
    struct {
        int a, b, c;
    } *items;
    const xd_gemm_config_t *config;
    const char *tier[2];
    int rounds[2];
    double time[2][MAX_ROUNDS];
} group_t;

static sparse_t a, b, c;
static group_t groups[SHAPES];

static int block_size(int atom) {
    return atom % 3 == 0 ? 13 : 5;
}

static void make_sparse(sparse_t *x, int percent) {
    for (int i = 0; i < ATOMS; i++)
        for (int j = 0; j < ATOMS; j++) {
            x->offset[i][j] = random_below(100) < percent ? x->size : -1;
            x->size += x->offset[i][j] < 0 ? 0 : block_size(i) * block_size(j);
        }
    x->data = allocate((size_t)x->size * sizeof(double));
    for (int i = 0; i < x->size; i++)
        x->data[i] = random_real();
}

static void make_group(group_t *g, int m, int n, int k) {
    *g = (group_t){.m = m, .n = n, .k = k};
    g->items = allocate(sizeof *g->items * ATOMS * ATOMS * ATOMS);
    for (int triple = 0; triple < ATOMS * ATOMS * ATOMS; triple++) {
        const int i = triple / ATOMS / ATOMS, j = triple / ATOMS % ATOMS, p = triple % ATOMS;
        if (block_size(i) != m || block_size(j) != n || block_size(p) != k || a.offset[i][p] < 0 ||
            b.offset[p][j] < 0)
            continue;
        g->items[g->count].a = a.offset[i][p];
        g->items[g->count].b = b.offset[p][j];
        g->items[g->count++].c = c.offset[i][j];
    }
    const double one = 1;
    g->config = xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', m, n, k, m, k, m, &one, &one, NULL);
    require(g->config);
}

/* Runs and times the group once. Returns whether it has been timed often enough since its
 * promotion. */
static bool run_group(group_t *g, int round) {
    const char *before = xd_gemm_tier(g->config);
    const double start = seconds();
    require(xd_gemm_index_task(a.data, &g->items->a, b.data, &g->items->b, c.data, &g->items->c,
                               sizeof *g->items, 0, g->count, g->config, 0, 1) == XD_OK);
    const double time = seconds() - start;
    if (round == 0)
        g->tier[0] = before;
    const int phase = strcmp(before, g->tier[0]) != 0;
    if (phase && !g->tier[1])
        printf("  round %4d: %dx%dx%d has moved to %s\n", round, g->m, g->n, g->k, before);
    g->tier[phase] = before;
    if (strcmp(before, xd_last_tier()) == 0)
        g->time[phase][g->rounds[phase]++] = time;
    return g->rounds[1] >= SETTLED_ROUNDS;
}

/* The largest error of C, relative to the sum of its terms' magnitudes. */
static double largest_error(void) {
    long double *exact = allocate(2 * (size_t)c.size * sizeof *exact), *scale = exact + c.size;
    for (const group_t *g = groups; g < groups + SHAPES; g++)
        for (int item = 0; item < g->count; item++)
            for (int e = 0; e < g->m * g->n * g->k; e++) {
                const int i = e % g->m, j = e / g->m % g->n, p = e / g->m / g->n;
                const long double term = (long double)a.data[g->items[item].a + i + p * g->m] *
                                         b.data[g->items[item].b + p + j * g->k];
                exact[g->items[item].c + i + j * g->m] += term;
                scale[g->items[item].c + i + j * g->m] += fabsl(term);
            }
    double largest = 0;
    for (int i = 0; i < c.size; i++) {
        const double error = (double)(fabsl(c.data[i] - exact[i]) / (scale[i] + 1e-300L));
        largest = error <= largest ? largest : isnan(error) ? INFINITY : error;
    }
    free(exact);
    return largest;
}

static void print_group(group_t *g) {
    double rate[2] = {0, 0};
    printf("%2dx%2dx%2d %9d", g->m, g->n, g->k, g->count);
    for (int phase = 0; phase < 2 && g->rounds[phase]; phase++) {
        rate[phase] =
            2e-9 * g->m * g->n * g->k * g->count / median(g->time[phase], g->rounds[phase]);
        printf("   %-8s %7.1f", g->tier[phase], rate[phase]);
    }
    if (rate[0] > 0 && rate[1] > 0)
        printf("   %5.2fx\n", rate[1] / rate[0]);
    else
        printf("   %s\n", g->tier[1] ? g->tier[1] : "not promoted");
}

void show_block_sparse_product(void) {
    make_sparse(&a, FILL_PERCENT);
    make_sparse(&b, FILL_PERCENT);
    make_sparse(&c, 100);
    for (int i = 0; i < SHAPES; i++)
        make_group(&groups[i], block_size(i & 4), block_size(i & 2), block_size(i & 1));
    printf("\nA block-sparse product: %d x %d blocks of 5 and 13, %d%% of them filled\n\n", ATOMS,
           ATOMS, FILL_PERCENT);

    const size_t bytes = (size_t)c.size * sizeof(double);
    double *first = allocate(bytes);
    int round = 0, changed = 0;
    const double deadline = seconds() + 10;
    for (bool settled = false; !settled && round < MAX_ROUNDS && seconds() < deadline; round++) {
        memset(c.data, 0, bytes);
        settled = true;
        for (int i = 0; i < SHAPES; i++)
            settled &= run_group(&groups[i], round);
        if (round == 0)
            memcpy(first, c.data, bytes);
        changed += memcmp(first, c.data, bytes) != 0;
    }
    free(first);

    printf("\n m  n  k   products   before   GFLOP/s   after    GFLOP/s     gain\n");
    for (int i = 0; i < SHAPES; i++)
        print_group(&groups[i]);
    const double error = largest_error(), bound = 13 * ATOMS * 0x1p-53;
    printf("\nRounds whose bits differ from the first's: %d of %d\n", changed, round);
    printf("Largest error against long double: %.1e, of %.1e allowed\n", error, bound);
    if (changed || error > bound)
        die("the results are wrong");
    if (!groups[0].tier[1])
        puts("Run with XD_GEMM_PRINT=1000000 to see why nothing moved.");
}
