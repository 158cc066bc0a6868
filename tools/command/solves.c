/* What `xd explain`, `xd bench` and `xd warm` do differently for a solve. */
#include "solves.h"

#include "../bench/peers/lapack.h"
#include "../bench/peers/peers.h"

#include <math.h>

enum { CACHED_ITEMS = 200, CACHED_BYTES = 512 << 10, MEMORY_BYTES = 32 << 20 };

void json_solve(const xd_solve_desc_t *d) {
    json_text("kind", solve_name(d->op));
    json_text("type", type_of(d->datatype)->name);
    json_number("n", d->n);
    json_number("nrhs", d->nrhs);
    json_number("lda", d->lda);
    json_number("ldb", d->ldb);
    json_text("uplo", (char[]){d->uplo, '\0'});
    json_text("trans", (char[]){d->trans, '\0'});
    json_text("diag", (char[]){d->diag, '\0'});
    json_text("side", (char[]){d->side, '\0'});
}

const char *try_solve_promotion(const entry_t *entry) {
    xd_registry_t *registry = xd_registry_create();
    const xd_solve_config_t *config = registry ? xd_solve_dispatch(&entry->solve, registry) : NULL;
    if (!config || xd_solve_promote(config) != XD_OK)
        refuse_entry(entry, xd_last_error());
    const char *tier = xd_solve_tier(config);
    xd_gemm_release_registry(registry);
    return tier;
}

void check_timed_solve(const entry_t *entry, const options_t *options, void *const libraries[]) {
    const xd_solve_desc_t *d = &entry->solve;
    if (fmax((double)d->lda * d->n, (double)d->ldb * (d->side == 'R' ? d->n : d->nrhs)) > 1 << 26)
        refuse_entry(entry, "an operand has more than 2^26 elements, which is too many to time");
    if (!xd_solve_dispatch(d, NULL))
        refuse_entry(entry, xd_last_error());
    const solve_work_t unfilled = {*d, .size = type_of(d->datatype)->size};
    for (int i = 0; i < options->library_count; i++)
        if (!add_lapack(&(solvers_t){.count = 0}, "", function_in, libraries[i], &unfilled))
            die("%s lacks LAPACK's routines for %s", options->libraries[i], solve_text(d));
}

row_t time_solve(const xd_solve_desc_t *desc, bool batched, bool cached, void *const libraries[],
                 int library_count) {
    const int64_t count = 2 + (cached ? CACHED_BYTES : MEMORY_BYTES) / solve_bytes(desc);
    solve_work_t work =
        solve_work(*desc, (int)(cached && count > CACHED_ITEMS ? CACHED_ITEMS : count));
    solvers_t solvers = {{own_solver(&work, batched, NULL)}, 1};
    for (int i = 0; i < library_count; i++)
        add_lapack(&solvers, blas_label(i), function_in, libraries[i], &work);
    const row_t row = measure_solves(&solvers, &work);
    free_solve_work(&work);
    return row;
}
