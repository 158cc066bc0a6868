#include "operators.h"

#include "../bench/harness/own.h"
#include "../bench/peers/peers.h"
#include "command.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_COLUMNS = 40, MAX_BLOCK_ELEMENTS = 1 << 27, MEMORY_BYTES = 128 << 20 };

static operator_list_t list;

const operator_list_t *given_operators(void) {
    return &list;
}

/* Whether `word` is `key`=VALUE. It ends the program unless VALUE is a number in that range. */
static bool read_number(const char *word, const char *key, double least, double most,
                        double *value) {
    if (strncasecmp(word, key, strlen(key)) != 0 || word[strlen(key)] != '=')
        return false;
    const char *text = word + strlen(key) + 1;
    char *end = NULL;
    *value = strtod(text, &end);
    if (*end || end == text || !(*value >= least && *value <= most))
        die("%s: %s must be a number from %.0f to %.0f", word, key, least, most);
    return true;
}

/* Returns false if the word says nothing about an operator. */
static bool read_word(const char *word, operator_entry_t *entry) {
    application_t *how = &entry->how;
    double columns = 0;
    if (strcasecmp(word, "f64") == 0 || strcasecmp(word, "f32") == 0)
        how->type = word[1] == '6' ? XD_DATATYPE_F64 : XD_DATATYPE_F32;
    else if (strcasecmp(word, "column-major") == 0 || strcasecmp(word, "row-major") == 0)
        how->column_major = strcasecmp(word, "column-major") == 0;
    else if (read_number(word, "columns", 1, MAX_BLOCK_ELEMENTS, &columns))
        how->columns = (int)columns;
    else
        return read_number(word, "beta", -1e6, 1e6, &how->beta);
    if (columns != floor(columns))
        die("%s: columns must be a whole number", word);
    return true;
}

/* Ends the program if a value is too large. */
static void round_to_f32(const operator_entry_t *entry) {
    const operator_t *s = &entry->matrix;
    for (double *value = s->values; value < s->values + (int64_t)s->rows * s->cols; value++) {
        if (isfinite(*value) && fabs(*value) > FLT_MAX)
            die("%s: the value %g is too large for f32", entry->path, *value);
        const volatile float narrow = (float)*value; /* GCC 12 can drop a plain cast */
        *value = narrow;
    }
}

int read_operator(char *const arguments[]) {
    if (list.count == MAX_OPERATORS)
        die("at most %d matrices can be given", MAX_OPERATORS);
    operator_entry_t *entry = &list.entries[list.count++];
    *entry = (operator_entry_t){
        *arguments, load_matrix(*arguments), {XD_DATATYPE_F64, DEFAULT_COLUMNS, .beta = 0}};
    int count = 1;
    while (arguments[count] && read_word(arguments[count], entry))
        count++;
    if (((int64_t)entry->matrix.rows + entry->matrix.cols) * entry->how.columns >
        MAX_BLOCK_ELEMENTS)
        die("%s: with %d columns, a block has more than 2^27 elements", entry->path,
            entry->how.columns);
    if (entry->how.type == XD_DATATYPE_F32)
        round_to_f32(entry);
    return count;
}

void show_operator(const operator_entry_t *entry, const xd_gemm_packed_t *packed) {
    const operator_t *s = &entry->matrix;
    const application_t *how = &entry->how;
    const char *order = how->column_major ? "column-major" : "row-major";
    const int64_t nonzeros = count_nonzeros(s);
    progress("%s: %d x %d with %lld nonzeros, %s; times %d columns, %s %s beta=%g\n", entry->path,
             s->rows, s->cols, (long long)nonzeros,
             xd_gemm_skips_zeros(packed) ? "whose zeros are skipped" : "which runs dense",
             how->columns, type_of(how->type)->name, order, how->beta);
    json_text("file", entry->path);
    json_number("rows", s->rows);
    json_number("cols", s->cols);
    json_number("nonzeros", (double)nonzeros);
    json_bool("skips_zeros", xd_gemm_skips_zeros(packed));
    json_text("type", type_of(how->type)->name);
    json_number("columns", how->columns);
    json_text("order", order);
    json_number("beta", how->beta);
}

xd_gemm_packed_t *promoted_operator(const operator_entry_t *entry, xd_registry_t *registry) {
    xd_gemm_packed_t *packed = bind_operator(&entry->matrix, entry->how, registry);
    require(xd_gemm_promote_packed(packed) == XD_OK);
    xd_registry_wait(registry);
    return packed;
}

static bool is_finite(const operator_t *s) {
    for (int64_t i = 0; i < (int64_t)s->rows * s->cols; i++)
        if (!(fabs(s->values[i]) <= 1e30))
            return false;
    return true;
}

static void time_blocks(const operator_entry_t *entry, size_t bytes, void *const libraries[],
                        int library_count) {
    work_t work = operator_work(&entry->matrix, entry->how, bytes);
    lineup_t lineup = {{own_bound_contestant(&entry->matrix, entry->how), own_contestant(&work)},
                       2,
                       .threaded = false};
    lineup.contestants[1].name = "xd, dense";
    for (int i = 0; i < library_count; i++)
        add_contestant(
            &lineup,
            blas_contestant(blas_label(i), function_in(libraries[i], gemm_name(entry->how.type))));
    const row_t row = measure(&lineup, &work, bound_tier(&lineup.contestants[0], &work));
    const double own = row.seconds[0] / work.count;
    say("  %-8s %-9s %10.1f ns a block", bytes ? "memory" : "cache", row.tier, own * 1e9);
    json_open(NULL, '{');
    json_text("operands", bytes ? "memory" : "cache");
    json_text("tier", row.tier);
    json_number("seconds", own);
    json_open("ratios", '{');
    for (int i = 1; i < row.count; i++) {
        say("; %.2fx %s%s", row.seconds[i] / row.seconds[0], i > 1 ? "BLAS " : "", row.names[i]);
        json_number(i > 1 ? row.names[i] : "dense", row.seconds[i] / row.seconds[0]);
    }
    json_close('}');
    json_close('}');
    say("\n");
    free_work(&work);
}

void time_operator(const operator_entry_t *entry, void *const libraries[], int library_count) {
    if (!is_finite(&entry->matrix))
        die("%s: a result cannot be checked with a value that is NaN or beyond 1e30", entry->path);
    for (int i = 0; i < library_count; i++)
        if (!function_in(libraries[i], gemm_name(entry->how.type)))
            die("BLAS %s has no %s", blas_label(i), gemm_name(entry->how.type));
    xd_gemm_packed_t *packed = promoted_operator(entry, NULL);
    json_open(NULL, '{');
    show_operator(entry, packed);
    json_open("times", '[');
    time_blocks(entry, 0, libraries, library_count);
    time_blocks(entry, MEMORY_BYTES, libraries, library_count);
    json_close(']');
    json_close('}');
    xd_gemm_release_packed(packed);
}
