#include "operators.h"
#include "solves.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void refuse(const char *source, int line, const char *cause) {
    if (line)
        die("%s: line %d: %s", source, line, cause);
    die("%s: %s", source, cause);
}

void refuse_entry(const entry_t *entry, const char *cause) {
    refuse(entry->source, entry->line, cause);
}

static void read_file(shape_list_t *list, const char *name, FILE *file) {
    char *bytes = allocate(MAX_LIST_BYTES + 1);
    const size_t size = fread(bytes, 1, MAX_LIST_BYTES + 1, file);
    if (ferror(file))
        refuse(name, 0, strerror(errno));
    if (!read_shape_list(list, name, bytes, size))
        refuse(name, list->line, list->fault);
    if (*list->note)
        fprintf(stderr, "xd: %s: %s\n", name, list->note);
    free(bytes);
}

/* Whether the argument is meant as a file, also if that cannot be read. */
static bool names_a_file(const char *argument) {
    return strcmp(argument, "-") == 0 || strchr(argument, '/') || access(argument, F_OK) == 0 ||
           errno != ENOENT;
}

static void read_named_file(shape_list_t *list, const char *name) {
    const bool standard = strcmp(name, "-") == 0;
    FILE *file = standard ? stdin : fopen(name, "rb");
    if (!file)
        refuse(name, 0, strerror(errno));
    read_file(list, standard ? "the standard input" : name, file);
    if (!standard)
        fclose(file);
}

/* How many of m, n and k a text gives. */
static int sizes_in(const char *text) {
    draft_t draft = {0};
    add_words(&draft, text);
    return is_given(&draft, FIELD_M) + is_given(&draft, FIELD_N) + is_given(&draft, FIELD_K);
}

/* Whether the argument `next` belongs to the shape or the solve that `text` has begun. */
static bool continues(const char *text, const char *next) {
    if (names_a_file(next) || names_a_matrix(next) || names_a_solve(next))
        return false;
    if (!names_a_solve(text))
        return sizes_in(text) + sizes_in(next) <= 3;
    return !isdigit((unsigned char)*next) ||
           !read_solve(&(draft_t){0}, text, &(xd_solve_desc_t){0});
}

/* Reads one shape, which the shell may have cut into several arguments, as in `5x5x5 f32`. It ends
 * before a file or a solve, or where more sizes come than it can have. Returns the number of
 * arguments. */
static int read_words(shape_list_t *list, char *const arguments[]) {
    char *text = strdup(*arguments); /* the list keeps it, as the source */
    int count = 1;
    for (const char *next; text && (next = arguments[count]) && continues(text, next); count++) {
        char *shorter = text;
        text = asprintf(&text, "%s %s", shorter, next) < 0 ? NULL : text;
        free(shorter);
    }
    if (!text)
        die("out of memory");
    if (!read_shape(list, text))
        die("%s: there is no such file, and as a shape: %s", text, list->fault);
    if (list->entries[list->count - 1].source != text) /* it repeats an earlier shape */
        free(text);
    return count; // NOLINT(clang-analyzer-unix.Malloc): otherwise the list holds `text`
}

const shape_list_t *read_arguments(char *const arguments[]) {
    static shape_list_t list;
    while (*arguments)
        if (names_a_matrix(*arguments))
            arguments += read_operator(arguments);
        else if (names_a_file(*arguments))
            read_named_file(&list, *arguments++);
        else
            arguments += read_words(&list, arguments);
    return &list;
}

const char *entry_text(const entry_t *entry) {
    return is_solve(entry) ? solve_text(&entry->solve) : shape_text(&entry->shape);
}

void json_entry(const entry_t *entry) {
    if (is_solve(entry))
        json_solve(&entry->solve);
    else
        json_shape(&entry->shape);
}

xd_status_t explain_entry(const entry_t *entry, xd_explanation_t *explanation) {
    const xd_gemm_desc_t desc = desc_of(entry->shape);
    return is_solve(entry) ? xd_solve_explain(&entry->solve, explanation)
                           : xd_gemm_explain(&desc, explanation);
}

char *entry_listing(const entry_t *entry, xd_listing_t listing) {
    const xd_gemm_desc_t desc = desc_of(entry->shape);
    return is_solve(entry) ? xd_solve_listing(&entry->solve, listing)
                           : xd_gemm_listing(&desc, listing);
}

const char *try_promotion(const entry_t *entry, xd_candidates_t *candidates) {
    if (candidates)
        candidates->count = 0;
    if (is_solve(entry))
        return try_solve_promotion(entry);
    const xd_gemm_desc_t desc = desc_of(entry->shape);
    xd_registry_t *registry = xd_registry_create();
    const xd_gemm_config_t *config = registry ? xd_gemm_dispatch_desc(&desc, registry) : NULL;
    if (!config || xd_gemm_promote(config) != XD_OK)
        refuse_entry(entry, xd_last_error());
    xd_registry_wait(registry);
    require(!candidates || xd_gemm_candidates(config, candidates) == XD_OK);
    const char *tier = xd_gemm_tier(config);
    xd_gemm_release_registry(registry);
    return tier;
}
