/* What the registry, the Fortran module, the drop-in BLAS and the compiler cost. */
#include "../harness/own.h"
#include "../peers/peers.h"
#include "sets.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLE = 16 };

static void run_hits(const contestant_t *self, const work_t *w, long repeats) {
    (void)self;
    const double one = 1;
    while (repeats-- > 0)
        for (const xd_gemm_item_t *s = w->items; s < w->items + w->count; s++)
            xd_gemm_dispatch(XD_DATATYPE_F64, 'N', 'N', s->m, s->n, s->k, s->m, s->k, s->m, &one,
                             &one, NULL);
}

void run_dispatch(const shapes_t *shapes) {
    (void)shapes;
    for (int distinct = 1; distinct <= CYCLE; distinct *= CYCLE) {
        work_t work = stream_work(make_shape(XD_DATATYPE_F64, "NN", 40, 40, 40, 0, 1, 1), 1 << 20);
        work.count = CYCLE;
        work.flops = 0;
        snprintf(work.label, sizeof work.label, "%d hits on %d shape%s", CYCLE, distinct,
                 distinct > 1 ? "s" : "");
        const char *tier = "";
        for (int i = 0; i < CYCLE; i++) {
            xd_gemm_item_t *s = &work.items[i];
            s->m = s->n = s->k = 13 + i % distinct;
            tier = xd_gemm_tier(
                promoted(make_shape(XD_DATATYPE_F64, "NN", s->m, s->n, s->k, 0, 1, 1)));
        }
        lineup_t lineup = {{{"xd", run_hits, .unchecked = true}}, .count = 1};
        add_dispatchers(&lineup, &work);
        race(&lineup, &work, tier);
    }
}

#if XD_FORTRAN
void call_from_fortran(const xd_gemm_config_t *config, const void *a, const void *b, void *c,
                       long repeats);

static void run_in_fortran(const contestant_t *self, const work_t *w, long repeats) {
    call_from_fortran(self->state, w->a, w->b, w->c, repeats);
}

void run_fortran(const shapes_t *shapes) {
    for (int i = 0; i < shapes->count; i++) {
        xd_gemm_shape_t shape = shapes->shapes[i];
        shape.datatype = XD_DATATYPE_F64;
        work_t work = single_work(shape, 0);
        xd_gemm_config_t *config = promoted(shape);
        lineup_t lineup = {
            {{"xd from Fortran", run_in_fortran, .state = config}, own_contestant(&work)},
            .count = 2};
        race(&lineup, &work, xd_gemm_tier(config));
    }
}
#else
void run_fortran(const shapes_t *shapes) {
    (void)shapes;
    puts("  skipped: xd was built without Fortran");
}
#endif

/* It is opened locally: if it were linked, the peers' own BLAS calls would reach it too. */
any_fn *drop_in_function(const char *name) {
    void *library = dlopen(XD_DROP_IN, RTLD_NOW | RTLD_LOCAL);
    any_fn *function = library ? function_in(library, name) : NULL;
    if (!function)
        die("%s", dlerror());
    return function;
}

/* The second row has the same kernel behind a config, and so shows what the way to it costs. */
void race_drop_in(const set_t *set, xd_gemm_shape_t shape) {
    work_t work = single_work(shape, set->shift);
    any_fn *gemm = drop_in_function(gemm_name(shape.datatype));
    lineup_t lineup = {{blas_contestant("xd", gemm)}, .count = 1};
    add_gemm(&lineup, OPENBLAS, &work);
    race(&lineup, &work, warm_up(&lineup.contestants[0], &work));
    work = single_work(make_shape(shape.datatype, "NN", 2, 2, 2, 0, 1, 0), set->shift);
    lineup = (lineup_t){{blas_contestant("xd", gemm), own_contestant(&work)}, .count = 2};
    const row_t row = measure(&lineup, &work, warm_up(&lineup.contestants[0], &work));
    report_figure("its time beyond xd_gemm_call's, at 2 cubed",
                  (row.seconds[0] - row.seconds[1]) * 1e9, "ns");
    free_work(&work);
}

/* The bytes of live heap, plus those of anonymous mappings that are not writable, which hold
 * generated code and its constants. */
static double kernel_memory(void) {
    const struct mallinfo2 heap = mallinfo2();
    double bytes = (double)(heap.uordblks + heap.hblkhd);
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        die("cannot read /proc/self/maps");
    for (char line[4352], *at; fgets(line, sizeof line, maps);) {
        const unsigned long long begin = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
        if (strncmp(at, " r-", 3) == 0 && !strpbrk(at, "/["))
            bytes += (double)(end - begin);
    }
    fclose(maps);
    return bytes;
}

/* Times a promotion to the first plan. Returns 0 if the shape does not reach the LLVM tier. */
static double compile_seconds(xd_gemm_shape_t shape, xd_registry_t *registry) {
    const xd_gemm_desc_t desc = desc_of(shape);
    const xd_gemm_config_t *config = xd_gemm_dispatch_desc(&desc, registry);
    const double start = seconds();
    require(config && xd_gemm_promote(config) == XD_OK);
    return strcmp(xd_gemm_tier(config), "llvm") == 0 ? seconds() - start : 0;
}

/* compile_seconds in a temporary registry, so that the shape can be promoted again. */
static double promotion_seconds(xd_gemm_shape_t shape) {
    xd_registry_t *registry = xd_registry_create();
    const double time = compile_seconds(shape, registry);
    xd_gemm_release_registry(registry);
    return time;
}

void run_cached(const shapes_t *shapes) {
    char *folder = make_temporary_folder();
    setenv("XD_CACHE_DIR", folder, 1);
    static double times[2][COUNT(shapes->shapes)];
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < shapes->count; i++)
            times[pass][i] = promotion_seconds(shapes->shapes[i]);
    xd_cache_info_t cache;
    xd_cache_info(&cache);
    remove_temporary_folder(folder);
    if (cache.loaded < shapes->count) {
        puts("  skipped: not every shape has a kernel in the cache");
        return;
    }
    report_figure("median compile and store", median(times[0], shapes->count) * 1e3, "ms");
    report_figure("median load (target 500)", median(times[1], shapes->count) * 1e6, "us");
    report_figure("slowest load", times[1][shapes->count - 1] * 1e6, "us");
}

void run_compile(const shapes_t *shapes) {
    const double first =
        compile_seconds(make_shape(XD_DATATYPE_F64, "TN", 41, 41, 41, 1, 2, 2), NULL);
    if (first == 0) {
        puts("  skipped: the LLVM tier is not available");
        return;
    }
    static shapes_t list;
    static double times[COUNT(list.shapes)];
    list = *shapes;
    add_listed(&list, small_shapes);
    int count = 0;
    const double before = kernel_memory();
    for (int i = 0; i < list.count; i++) {
        times[count] = compile_seconds(list.shapes[i], NULL);
        count += times[count] > 0;
    }
    const double each = (kernel_memory() - before) / count, start = seconds();
    xd_registry_wait(NULL);
    const double timing = (seconds() - start) / count;
    report_figure("loading LLVM, with the first compile", first * 1e3, "ms");
    report_figure("median compile (target 10)", median(times, count) * 1e3, "ms");
    report_figure("slowest compile (target 50)", times[count - 1] * 1e3, "ms");
    report_figure("memory of a kernel", each / 1024, "KB");
    report_figure("mean timing of the plans", timing * 1e3, "ms");
    report_figure("memory after the timing (target 12)", (kernel_memory() - before) / count / 1024,
                  "KB");
}
