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
    draft_t draft;
    int shapes, passed_over;
    /* Of the header; a list has none while `columns` is 0. */
    field_name_t fields[MAX_CELLS];
    int columns;
    char separator;
} reader_t;

enum { KEY_SIZE = 11 };

static void make_key(const entry_t *entry, int key[KEY_SIZE]) {
    const xd_gemm_shape_t *s = &entry->shape;
    const int scalars =
        (s->alpha == 0) | (s->alpha == 1) << 1 | (s->beta == 0) << 2 | (s->beta == 1) << 3;
    memcpy(key,
           (int[KEY_SIZE]){s->m, s->n, s->k, s->lda, s->ldb, s->ldc, (int)s->datatype, s->transa,
                           s->transb, scalars, entry->has_beta},
           KEY_SIZE * sizeof *key);
}

static bool add_draft(reader_t *r) {
    shape_list_t *list = r->list;
    if (!finish_draft(&r->draft))
        return false;
    r->shapes++;
    const entry_t entry = {r->draft.shape, is_given(&r->draft, FIELD_BETA), r->source, list->line};
    int key[KEY_SIZE], other[KEY_SIZE];
    make_key(&entry, key);
    const uint64_t hash = hash_bytes(0, key, sizeof key);
    int at = (int)((hash >> 32) % COUNT(list->buckets));
    for (; list->buckets[at]; at = (at + 1) % COUNT(list->buckets)) {
        make_key(&list->entries[list->buckets[at] - 1], other);
        if (memcmp(key, other, sizeof key) == 0)
            return true;
    }
    if (list->count == MAX_SHAPES)
        return blame(&r->draft, "there are more than %d different shapes; split the list",
                     MAX_SHAPES);
    list->entries[list->count++] = entry;
    list->buckets[at] = list->count;
    return true;
}

/* Empty products and FFTs have shapes in the trace too. */
static bool traces_a_product(const char *pairs) {
    return strstr(pairs, " mnk=") && !strstr(pairs, " mnk=0x") && !strstr(pairs, "x0x") &&
           !strstr(pairs, "x0 ") && !strstr(pairs, " trans=FT ");
}

static bool read_trace_line(reader_t *r, char *line) {
    char *pairs = strstr(line, TRACE_MARK), *reason = strstr(line, " reason="), *rest = NULL;
    r->passed_over += !pairs && !is_blank(line);
    if (reason)
        *reason = '\0';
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
                                           : blame(&r->draft, "the line is cut short");
}

/* A header names m, n and k, or a column that holds all three. */
static bool take_header(reader_t *r, const char *line) {
    cells_t cells;
    field_name_t fields[MAX_CELLS];
    unsigned named = 0;
    if (split_cells(line, '\0', &cells))
        return false;
    for (int i = 0; i < cells.count; i++)
        named |= 1U << (fields[i] = field_called(cells.cell[i]));
    /* Among blanks, "shape" and "m n k" may be words of a title. */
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
        return blame(&r->draft, "%s", fault);
    if (cells.count == 1)
        return add_words(&r->draft, line);
    for (int i = 0; i < cells.count; i++) {
        if (*cells.cell[i] && i >= r->columns)
            return blame(&r->draft, "the header has only %d columns", r->columns);
        if (*cells.cell[i] && r->fields[i] != NO_FIELD &&
            !set_field(&r->draft, r->fields[i], cells.cell[i]))
            return false;
    }
    return true;
}

/* Whether it begins with a number or has two side by side, and so is a faulty shape and no title.
 */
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

static bool read_list_line(reader_t *r, char *line) {
    const char *start = line + strspn(line, " \t");
    if (take_header(r, start + strspn(start, "#")) || *start == '#' || is_blank(line))
        return true;
    if (r->columns)
        return read_row(r, line) && add_draft(r);
    line[strcspn(line, "#")] = '\0';
    return (add_words(&r->draft, line) && add_draft(r)) || (!r->shapes && !resembles_a_shape(line));
}

/* What stands above a header is a title, however it begins. */
static bool header_follows(reader_t *r, char **text) {
    for (char *line; !r->shapes && !r->columns && (line = take_line(text)); r->list->line++) {
        draft_t draft = {0};
        if (take_header(r, line)) {
            r->list->line++;
            return true;
        }
        if (add_words(&draft, line) && finish_draft(&draft))
            break;
    }
    return false;
}

static bool read_lines(reader_t *r, char *text) {
    shape_list_t *list = r->list;
    const bool trace = strstr(text, TRACE_MARK);
    for (char *line; (line = take_line(&text));) {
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
    return r->shapes || blame(&r->draft, "it holds no shape, such as 23x23x23");
}

static bool conclude(reader_t *r, bool ok) {
    memcpy(r->list->fault, r->draft.fault, sizeof r->list->fault);
    return ok;
}

bool read_shape_list(shape_list_t *list, const char *source, const char *bytes, size_t size) {
    reader_t r = {list, source, .shapes = 0};
    list->line = 0;
    *list->note = '\0';
    if (size > MAX_LIST_BYTES)
        return conclude(&r, blame(&r.draft, "it is larger than %d MB", MAX_LIST_BYTES >> 20));
    char *text = decode(bytes, size);
    const bool ok =
        text ? read_lines(&r, text) : blame(&r.draft, "it is not text; save a spreadsheet as CSV");
    free(text);
    return conclude(&r, ok);
}

bool read_shape(shape_list_t *list, const char *argument) {
    reader_t r = {list, argument, .shapes = 0};
    list->line = 0;
    char *text = decode(argument, strlen(argument));
    const bool ok = add_words(&r.draft, text ? text : argument) && add_draft(&r);
    free(text);
    return conclude(&r, ok);
}
