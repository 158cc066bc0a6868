#include "shape_list.h"

#include "../common/common.h"
#include "text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACE_MARK "XD INFO["

typedef struct {
    shape_list_t *list;
    const char *source;
    draft_t draft;   /* the shape on the current line */
    int shapes;      /* read so far from this source, duplicates included */
    int passed_over; /* lines of a trace that xd did not write */
    /* From the latest header; `columns` is 0 while there is none. */
    field_name_t fields[MAX_CELLS];
    int columns;
    char separator;
} reader_t;

/* A kernel depends only on whether a scalar is 0, 1 or neither. */
static bool scalars_alike(double x, double y) {
    return (x == 0) == (y == 0) && (x == 1) == (y == 1);
}

static bool need_same_kernels(const entry_t *first, const entry_t *second) {
    const xd_gemm_shape_t *x = &first->shape, *y = &second->shape;
    return x->m == y->m && x->n == y->n && x->k == y->k && x->lda == y->lda && x->ldb == y->ldb &&
           x->ldc == y->ldc && x->datatype == y->datatype && x->transa == y->transa &&
           x->transb == y->transb && scalars_alike(x->alpha, y->alpha) &&
           scalars_alike(x->beta, y->beta) && first->has_beta == second->has_beta &&
           are_same_solves(&first->solve, &second->solve);
}

/* Appends an entry to the list, unless one already needs the same kernels. */
static bool add_entry(reader_t *r, entry_t entry) {
    shape_list_t *list = r->list;
    r->shapes++;
    entry.source = r->source;
    entry.line = list->line;
    for (int i = list->count - 1; i >= 0; i--)
        if (need_same_kernels(&entry, &list->entries[i]))
            return true;
    if (list->count == MAX_SHAPES)
        return set_fault(&r->draft, "there are more than %d different shapes; split the list",
                         MAX_SHAPES);
    list->entries[list->count++] = entry;
    return true;
}

static bool add_draft(reader_t *r) {
    return finish_draft(&r->draft) &&
           add_entry(r, (entry_t){r->draft.shape, .has_beta = is_given(&r->draft, FIELD_BETA)});
}

/* Appends the solve or the shape that a text gives. */
static bool add_text(reader_t *r, const char *text) {
    entry_t entry = {.has_beta = false};
    if (names_a_solve(text))
        return read_solve(&r->draft, text, &entry.solve) && add_entry(r, entry);
    return add_words(&r->draft, text) && add_draft(r);
}

/* A traced solve runs from its kind to its form. One that is empty needs no kernel. */
static bool read_traced_solve(reader_t *r, char *solve) {
    char *form = strstr(solve, " form=");
    if (!form)
        return set_fault(&r->draft, "the line is cut short");
    *form = '\0';
    const bool only_factors = strstr(solve, "trf ");
    return strstr(solve, " n=0 ") || (strstr(solve, " nrhs=0 ") && !only_factors) ||
           add_text(r, solve);
}

/* Whether a line of the trace describes a GEMM that needs a kernel. Empty products and FFTs
 * (trans=FT) are traced with an mnk too. */
static bool traces_a_product(const char *pairs) {
    return strstr(pairs, " mnk=") && !strstr(pairs, " mnk=0x") && !strstr(pairs, "x0x") &&
           !strstr(pairs, "x0 ") && !strstr(pairs, " trans=FT ");
}

static bool read_trace_line(reader_t *r, char *line) {
    char *pairs = strstr(line, TRACE_MARK), *reason = strstr(line, " reason="), *rest = NULL;
    r->passed_over += !pairs && !is_blank(line);
    if (reason)
        *reason = '\0';
    char *kind = pairs ? strstr(pairs, " kind=") : NULL;
    if (kind && names_a_solve(kind))
        return read_traced_solve(r, kind);
    if (!pairs || !traces_a_product(pairs))
        return true;
    for (char *pair = strtok_r(pairs, " \t", &rest); pair; pair = strtok_r(NULL, " \t", &rest)) {
        char *value = strchr(pair, '=');
        if (!value)
            continue;
        *value++ = '\0';
        if (field_called(pair) != NO_FIELD && !set_field(&r->draft, field_called(pair), value))
            return false;
    }
    return is_given(&r->draft, FIELD_BETA) ? add_draft(r)
                                           : set_fault(&r->draft, "the line is cut short");
}

/* Returns whether the line is a header, and if so makes it the current one. A header names the
 * columns m, n and k, or one column that holds all three. */
static bool take_header(reader_t *r, const char *line) {
    cells_t cells;
    field_name_t fields[MAX_CELLS];
    unsigned named = 0;
    if (split_cells(line, '\0', &cells))
        return false;
    for (int i = 0; i < cells.count; i++)
        named |= 1U << (fields[i] = field_called(cells.cell[i]));
    /* In a line split at blanks, "shape" beside unknown words is a title: "My shape list". */
    const bool sized = (named & 7) == 7 || named >> FIELD_MNK & 1;
    if (!sized || (cells.separator == ' ' && named >> NO_FIELD & 1 && (named & 7) != 7))
        return false;
    memcpy(r->fields, fields, (size_t)cells.count * sizeof *fields);
    r->columns = cells.count > 1 ? cells.count : 0;
    r->separator = cells.separator;
    char *note = r->list->note;
    *note = '\0';
    for (int i = 0; i < cells.count; i++)
        if (fields[i] == NO_FIELD && *cells.cell[i])
            snprintf(note + strlen(note), sizeof r->list->note - strlen(note), "%s\"%.32s\"",
                     *note ? ", " : "passing over the columns ", cells.cell[i]);
    return true;
}

static bool read_row(reader_t *r, const char *line) {
    cells_t cells;
    const char *fault = split_cells(line, r->separator, &cells);
    if (fault)
        return set_fault(&r->draft, "%s", fault);
    if (cells.count == 1)
        return add_words(&r->draft, line);
    for (int i = 0; i < cells.count; i++) {
        if (*cells.cell[i] && i >= r->columns)
            return set_fault(&r->draft, "the header has only %d columns", r->columns);
        if (*cells.cell[i] && r->fields[i] != NO_FIELD &&
            !set_field(&r->draft, r->fields[i], cells.cell[i]))
            return false;
    }
    return true;
}

/* Whether the line begins with a number or has two numbers side by side. Such a line that does not
 * parse is reported as a faulty shape, not passed over as a title. */
static bool resembles_a_shape(const char *line) {
    if (isdigit((unsigned char)line[strspn(line, " \t\"+-")]))
        return true;
    for (; (line = strpbrk(line, "0123456789")); line++) {
        const size_t gap = strspn(line + 1, ",;\txX* \"");
        if (gap && isdigit((unsigned char)line[1 + gap]))
            return true;
    }
    return false;
}

/* Reads a header, a comment, a blank line, a shape, or a title above the first shape. */
static bool read_list_line(reader_t *r, char *line) {
    const char *start = line + strspn(line, " \t");
    if (take_header(r, start + strspn(start, "#")) || *start == '#' || is_blank(line))
        return true;
    if (r->columns)
        return read_row(r, line) && add_draft(r);
    line[strcspn(line, "#")] = '\0';
    return add_text(r, line) || (!r->shapes && !resembles_a_shape(line) &&
                                 !(names_a_solve(line) && strpbrk(line, "0123456789")));
}

/* Called after a line that did not parse. If a header comes before any shape, that line was a title
 * after all: returns true, with *text advanced past the header. */
static bool header_follows(reader_t *r, char **text) {
    for (char *line; !r->shapes && !r->columns && (line = strsep(text, "\n"));) {
        draft_t draft = {0};
        r->list->line++;
        if (take_header(r, line))
            return true;
        if (add_words(&draft, line) && finish_draft(&draft))
            break;
    }
    return false;
}

static bool read_lines(reader_t *r, char *text) {
    shape_list_t *list = r->list;
    normalise(text);
    const bool trace = strstr(text, TRACE_MARK);
    for (char *line; (line = strsep(&text, "\n"));) {
        const int number = ++list->line;
        r->draft = (draft_t){0};
        if (trace ? read_trace_line(r, line) : read_list_line(r, line) || header_follows(r, &text))
            continue;
        list->line = number;
        return false;
    }
    list->line = 0;
    if (r->passed_over)
        snprintf(list->note, sizeof list->note, "passing over %d line%s not from xd's trace",
                 r->passed_over, r->passed_over > 1 ? "s" : "");
    return r->shapes || set_fault(&r->draft, "it holds no shape, such as 23x23x23");
}

bool read_shape_list(shape_list_t *list, const char *source, const char *bytes, size_t size) {
    reader_t r = {list, source, .shapes = 0};
    list->line = 0;
    *list->note = '\0';
    char *text = allocate(2 * size + 1);
    bool ok;
    if (size > MAX_LIST_BYTES)
        ok = set_fault(&r.draft, "it is larger than %d MB", MAX_LIST_BYTES >> 20);
    else if (!decode(bytes, size, text))
        ok = set_fault(&r.draft, "it is not text; save a spreadsheet as CSV");
    else
        ok = read_lines(&r, text);
    free(text);
    memcpy(list->fault, r.draft.fault, sizeof list->fault);
    return ok;
}

bool read_shape(shape_list_t *list, const char *argument) {
    reader_t r = {list, argument, .shapes = 0};
    list->line = 0;
    char *text = memcpy(allocate(strlen(argument) + 1), argument, strlen(argument) + 1);
    normalise(text);
    const bool ok = add_text(&r, text);
    free(text);
    memcpy(list->fault, r.draft.fault, sizeof list->fault);
    return ok;
}
