#include "command.h"

#include "../bench/harness/own.h"
#include "../bench/peers/peers.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

enum { MAX_ELEMENTS = 1 << 28, THREADED_FLOPS = 2000000 };

/* The names of the --blas libraries in the table. */
static const char *const numerals[MAX_LIBRARIES] = {"1", "2", "3", "4", "5", "6", "7", "8"};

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

/* A library that did not run, or whose result was wrong, has no time in the row. */
static void show(const xd_gemm_shape_t *shape, const row_t *row, const options_t *options) {
    const double own = row->seconds[0];
    say("%-32s %-9s %12.1f %8.1f", shape_text(shape), row->tier, own * 1e9,
        row->flops / own * 1e-9);
    json_open(NULL, '{');
    json_shape(shape);
    json_text("tier", row->tier);
    json_number("seconds", own);
    json_number("gflops", row->flops / own * 1e-9);
    json_open("blas", '[');
    for (int i = 0, at = 1; i < options->library_count; i++) {
        const bool ran = at < row->count && strcmp(row->names[at], numerals[i]) == 0;
        const double time = ran ? row->seconds[at++] : NAN;
        if (ran)
            say(" %12.1f %6.2fx", time * 1e9, time / own);
        else
            say(" %20s", has_blas_routine(shape) ? "a wrong result" : "no such routine");
        json_open(NULL, '{');
        json_text("library", options->libraries[i]);
        json_number("seconds", time);
        json_number("ratio", time / own);
        json_close('}');
    }
    json_close(']');
    json_close('}');
    say("\n");
}

static void time_shape(const entry_t *entry, const options_t *options, void *const libraries[]) {
    const xd_gemm_desc_t desc = desc_of(entry->shape);
    if (!xd_gemm_dispatch_desc(&desc, NULL))
        refuse_entry(entry, xd_last_error());
    work_t work = single_work(entry->shape, 0);
    lineup_t lineup = {.threaded = options->library_count > 0 && work.flops > THREADED_FLOPS};
    add_contestant(&lineup, own_contestant(&work));
    for (int i = 0; has_blas_routine(&work.shape) && i < options->library_count; i++)
        add_contestant(&lineup,
                       blas_contestant(numerals[i],
                                       function_in(libraries[i], gemm_name(work.shape.datatype))));
    const row_t row = measure(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
    show(&entry->shape, &row, options);
    free_work(&work);
}

int run_bench(const options_t *options) {
    const shape_list_t *list = read_arguments(options->arguments);
    void *libraries[MAX_LIBRARIES] = {NULL};
    for (int i = 0; i < options->library_count; i++)
        if (!(libraries[i] = dlopen(options->libraries[i], RTLD_NOW | RTLD_LOCAL)))
            die("--blas: %s", dlerror());
    for (int i = 0; i < list->count; i++)
        check(&list->entries[i], options, libraries);
    for (int i = 0; i < options->library_count; i++)
        say("BLAS %s is %s\n", numerals[i], options->libraries[i]);
    say("%-32s %-9s %12s %8s", "shape", "tier", "ns", "GFLOP/s");
    for (int i = 0; i < options->library_count; i++)
        say("    BLAS %s ns %7s", numerals[i], "ratio");
    say("\n");
    json_text("cpu", cpu_name());
    json_open("shapes", '[');
    for (int i = 0; i < list->count; i++)
        time_shape(&list->entries[i], options, libraries);
    json_close(']');
    return 0;
}
