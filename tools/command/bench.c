#include "solves.h"

#include "../bench/harness/own.h"
#include "../bench/peers/peers.h"
#include "operators.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

enum { MAX_ELEMENTS = 1 << 28, THREADED_FLOPS = 2000000, MEMORY_BYTES = 128 << 20 };

const char *blas_label(int library) {
    static const char *const numerals[MAX_LIBRARIES] = {"1", "2", "3", "4", "5", "6", "7", "8"};
    return numerals[library];
}

static bool has_blas_routine(const xd_gemm_shape_t *shape) {
    return shape->datatype <= XD_DATATYPE_C32;
}

/* Ends the program if the shape cannot be timed. Runs on every shape before the first is timed. */
static void check(const entry_t *entry, const options_t *options, void *const libraries[]) {
    const xd_gemm_shape_t *s = &entry->shape;
    for (int operand = 0; operand < 3; operand++)
        if (block_size(s, operand) > MAX_ELEMENTS)
            refuse_entry(entry,
                         "an operand has more than 2^28 elements, which is too many to time");
    if (!(fabs(s->alpha) <= 1e6 && fabs(s->beta) <= 1e6))
        refuse_entry(entry, "a result cannot be checked with a scalar beyond 1e6");
    const char *routine = has_blas_routine(s) ? gemm_name(s->datatype) : NULL;
    for (int i = 0; routine && i < options->library_count; i++)
        if (!function_in(libraries[i], routine))
            die("%s has no %s", options->libraries[i], routine);
}

/* The time of the contestant with this name; NaN if it has none. */
static double seconds_of(const row_t *row, const char *name) {
    for (int i = 0; i < row->count; i++)
        if (strcmp(row->names[i], name) == 0)
            return row->seconds[i];
    return NAN;
}

static void run_config(const contestant_t *self, const work_t *w, long repeats) {
    const int64_t size = element_size(w),
                  c_size = type_of(type_of(w->shape.datatype)->accumulator)->size;
    while (repeats-- > 0)
        for (int i = 0; i < w->count; i++)
            xd_gemm_call(self->state, w->a + w->offset[0][i] * size, w->b + w->offset[1][i] * size,
                         w->c + w->offset[2][i] * c_size);
}

static void run_one_shot(const contestant_t *self, const work_t *w, long repeats) {
    const int64_t size = element_size(w),
                  c_size = type_of(type_of(w->shape.datatype)->accumulator)->size;
    const xd_gemm_desc_t desc = desc_of(w->shape);
    (void)self;
    while (repeats-- > 0)
        for (int i = 0; i < w->count; i++)
            xd_gemm(&desc, w->a + w->offset[0][i] * size, w->b + w->offset[1][i] * size,
                    w->c + w->offset[2][i] * c_size);
}

/* The ways of calling xd. They are the first contestants of a row, in this order. */
static const contestant_t calls[] = {{"xd_gemm_call", run_config, .state = NULL},
                                     {"xd_gemm", run_one_shot, .state = NULL}};

/* Writes the members of one time to the JSON. A library that did not run, or whose result was
 * wrong, has no time in the row. */
static void write_time(const row_t *row, int call, const char *operands, const options_t *options) {
    const double own = row->seconds[call];
    json_text("call", row->names[call]);
    json_text("operands", operands);
    json_number("seconds", own);
    json_number("gflops", row->flops / own * 1e-9);
    json_open("blas", '[');
    for (int i = 0; i < options->library_count; i++) {
        json_open(NULL, '{');
        json_text("library", options->libraries[i]);
        json_number("seconds", seconds_of(row, blas_label(i)));
        json_number("ratio", seconds_of(row, blas_label(i)) / own);
        json_close('}');
    }
    json_close(']');
}

static void show_time(const entry_t *entry, const row_t *row, int call, const char *operands,
                      const options_t *options) {
    const double own = row->seconds[call];
    say("%-32s %-9s %12.1f %8.1f  %-16s %-8s", entry_text(entry), row->tier, own * 1e9,
        row->flops / own * 1e-9, row->names[call], operands);
    for (int i = 0; i < options->library_count; i++) {
        const double time = seconds_of(row, blas_label(i));
        if (isnan(time))
            say(" %20s", has_blas_routine(&entry->shape) ? "a wrong result" : "no such routine");
        else
            say(" %12.1f %6.2fx", time * 1e9, time / own);
    }
    say("\n");
    json_open(NULL, '{');
    write_time(row, call, operands, options);
    json_close('}');
}

/* Returns the times of one product, and frees the work. */
static row_t time_work(work_t work, const options_t *options, void *const libraries[]) {
    xd_gemm_config_t *config = promoted(work.shape);
    lineup_t lineup = {.threaded =
                           options->library_count > 0 && work.flops / work.count > THREADED_FLOPS};
    for (int i = 0; i < COUNT(calls); i++) {
        add_contestant(&lineup, calls[i]);
        lineup.contestants[i].state = config;
    }
    for (int i = 0; has_blas_routine(&work.shape) && i < options->library_count; i++)
        add_contestant(&lineup,
                       blas_contestant(blas_label(i),
                                       function_in(libraries[i], gemm_name(work.shape.datatype))));
    row_t row = measure(&lineup, &work, xd_gemm_tier(config));
    if (isnan(seconds_of(&row, calls[1].name)))
        die("xd's result is wrong on %s", work.label);
    for (int i = 0; i < row.count; i++)
        row.seconds[i] /= work.count;
    row.flops /= work.count;
    free_work(&work);
    return row;
}

/* Operands that are too large for a cache by themselves are timed only once. */
static void time_shape(const entry_t *entry, const options_t *options, void *const libraries[]) {
    const xd_gemm_shape_t *s = &entry->shape;
    const xd_gemm_desc_t desc = desc_of(*s);
    if (!xd_gemm_dispatch_desc(&desc, NULL))
        refuse_entry(entry, xd_last_error());
    const int64_t elements = block_size(s, 0) + block_size(s, 1) + block_size(s, 2);
    const bool large = elements * type_of(s->datatype)->size > MEMORY_BYTES / 2;
    const char *place = large ? "memory" : "cache";
    row_t row = time_work(single_work(*s, 0), options, libraries);
    json_open(NULL, '{');
    json_shape(s);
    json_text("tier", row.tier);
    write_time(&row, 0, place, options);
    json_open("times", '[');
    for (int call = 0; call < COUNT(calls); call++)
        show_time(entry, &row, call, place, options);
    if (!large)
        row = time_work(shuffled_work(*s, MEMORY_BYTES), options, libraries);
    for (int call = 0; call < COUNT(calls) && !large; call++)
        show_time(entry, &row, call, "memory", options);
    json_close(']');
    json_close('}');
}

static void time_solves(const entry_t *entry, const options_t *options, void *const libraries[]) {
    json_open(NULL, '{');
    json_entry(entry);
    for (int i = 0; i < 4; i++) {
        const bool batched = i % 2 == 0, cached = i < 2;
        const row_t row =
            time_solve(&entry->solve, batched, cached, libraries, options->library_count);
        if (i == 0) {
            json_text("tier", row.tier);
            write_time(&row, 0, "cache", options);
            json_open("times", '[');
        }
        show_time(entry, &row, 0, cached ? "cache" : "memory", options);
    }
    json_close(']');
    json_close('}');
}

static void show_heading(const options_t *options, int solves, int shapes) {
    if (solves > 0)
        say("The time of a solve is that of one item, in a batch or in a loop of single calls.\n");
    if (shapes > 0)
        say("xd_gemm_call runs a config that the program holds. xd_gemm looks the shape up at each "
            "call.\n"
            "A hot call of the drop-in BLAS takes a time between theirs. Operands in the cache are "
            "the same\n"
            "at each call; those in memory are scattered over %d MB. Most programs lie between the "
            "two.\n",
            MEMORY_BYTES >> 20);
    say("%-32s %-9s %12s %8s  %-16s %-8s", "shape", "tier", "ns", "GFLOP/s", "call", "operands");
    for (int i = 0; i < options->library_count; i++)
        say("    BLAS %s ns %7s", blas_label(i), "ratio");
    say("\n");
}

int run_bench(const options_t *options) {
    const shape_list_t *list = read_arguments(options->arguments);
    void *libraries[MAX_LIBRARIES] = {NULL};
    for (int i = 0; i < options->library_count; i++)
        if (!(libraries[i] = dlopen(options->libraries[i], RTLD_NOW | RTLD_LOCAL)))
            die("--blas: %s", dlerror());
    int solves = 0;
    for (const entry_t *entry = list->entries; entry < list->entries + list->count; entry++) {
        (is_solve(entry) ? check_timed_solve : check)(entry, options, libraries);
        solves += is_solve(entry);
    }
    for (int i = 0; i < options->library_count; i++)
        say("BLAS %s is %s\n", blas_label(i), options->libraries[i]);
    if (list->count > 0)
        show_heading(options, solves, list->count - solves);
    json_text("cpu", cpu_name());
    json_open("shapes", '[');
    for (int i = 0; i < list->count; i++)
        (is_solve(&list->entries[i]) ? time_solves : time_shape)(&list->entries[i], options,
                                                                 libraries);
    json_close(']');
    json_open("operators", '[');
    for (int i = 0; i < given_operators()->count; i++)
        time_operator(&given_operators()->entries[i], libraries, options->library_count);
    json_close(']');
    return 0;
}
