#include "matrix_market.h"

#include "../common/common.h"
#include "text.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define BANNER "%%MatrixMarket"
#define BLANKS " \t"

typedef enum { GENERAL, SYMMETRIC, SKEW } symmetry_t;

typedef struct {
    char *rest; /* the lines after the current one */
    char *line; /* what is left of the current one */
    matrix_fault_t *fault;
    operator_t matrix;
    bool array, pattern;
    symmetry_t symmetry;
    bool has_triangle[2]; /* an entry has been read below, and above, the diagonal */
} reader_t;

__attribute__((format(printf, 2, 3))) static bool refuse(reader_t *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->fault->cause, sizeof r->fault->cause, format, arguments);
    va_end(arguments);
    return false;
}

/* The next word of the current line, or "" at its end or at a comment. */
static char *next_word(reader_t *r) {
    char *word = r->line + strspn(r->line, BLANKS);
    if (*word == '%')
        *word = '\0';
    r->line = word + strcspn(word, BLANKS);
    if (*r->line)
        *r->line++ = '\0';
    return word;
}

static bool has_word(const reader_t *r) {
    const char first = r->line[strspn(r->line, BLANKS)];
    return first && first != '%';
}

/* Moves to the next line that is not blank and, unless `keeps_comments`, no comment. */
static bool next_line(reader_t *r, bool keeps_comments) {
    while (r->rest && *r->rest) {
        r->line = strsep(&r->rest, "\n");
        r->fault->line++;
        if (keeps_comments ? r->line[strspn(r->line, BLANKS)] : has_word(r))
            return true;
    }
    return false;
}

static bool ends_line(reader_t *r) {
    return !has_word(r) || refuse(r, "\"%.40s\" is one word too many", next_word(r));
}

/* The index of the next word among `choices`, whose list ends with NULL; or -1. */
static int read_choice(reader_t *r, const char *const choices[], const char *expected) {
    const char *word = next_word(r);
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    refuse(r, "the header has \"%.40s\" where it needs %s", word, expected);
    return -1;
}

static bool read_header(reader_t *r) {
    if (!next_line(r, true))
        return refuse(r, "the file is empty");
    r->line += strspn(r->line, BLANKS);
    if (strncasecmp(r->line, BANNER, strlen(BANNER)) != 0)
        return refuse(r, "the file does not begin with a header such as \"%s\"",
                      BANNER " matrix coordinate real general");
    r->line += strlen(BANNER);
    if (read_choice(r, (const char *[]){"matrix", NULL}, "matrix") < 0)
        return false;
    const int format =
        read_choice(r, (const char *[]){"coordinate", "array", NULL}, "coordinate or array");
    const int field = format < 0
                          ? -1
                          : read_choice(r,
                                        (const char *[]){"pattern", "real", "double", "integer",
                                                         "unsigned-integer", NULL},
                                        "real, integer or pattern");
    const int symmetry =
        field < 0 ? -1
                  : read_choice(r, (const char *[]){"general", "symmetric", "skew-symmetric", NULL},
                                "general, symmetric or skew-symmetric");
    r->array = format == 1;
    r->pattern = field == 0;
    r->symmetry = (symmetry_t)(symmetry < 0 ? 0 : symmetry);
    return symmetry >= 0 && ends_line(r) &&
           (!(r->array && r->pattern) || refuse(r, "an array cannot be a pattern"));
}

static bool read_integer(reader_t *r, const char *name, long long least, long long most,
                         long long *value) {
    char *word = next_word(r), *end = NULL;
    if (!*word)
        return refuse(r, "%s is missing", name);
    *value = strtoll(word, &end, 10);
    if (*end)
        return refuse(r, "%s is \"%.40s\", which is not a whole number", name, word);
    return (*value >= least && *value <= most) ||
           refuse(r, "%s is %.40s, but must be from %lld to %lld", name, word, least, most);
}

/* Fortran writes the exponent of a double with a D. */
static bool read_value(reader_t *r, double *value) {
    char *word = next_word(r), *end = NULL;
    if (!*word)
        return refuse(r, "the value is missing");
    errno = 0;
    *value = strtod(word, &end);
    if (end > word && (*end == 'd' || *end == 'D')) {
        char *letter = end;
        const char typed = *letter;
        *letter = 'e';
        *value = strtod(word, &end);
        *letter = typed;
    }
    if (*end)
        return refuse(r, "the value \"%.40s\" is not a number%s", word,
                      *end == ',' ? "; its decimal mark must be a point" : "");
    return errno != ERANGE || isfinite(*value) || refuse(r, "the value %.40s is too large", word);
}

/* Sets `count` to the number of entries that follow. */
static bool read_sizes(reader_t *r, long long *count) {
    long long rows = 0, cols = 0;
    if (!next_line(r, false))
        return refuse(r, "the file ends before the line of sizes");
    if (!read_integer(r, "the number of rows", 1, MAX_MATRIX_ELEMENTS, &rows) ||
        !read_integer(r, "the number of columns", 1, MAX_MATRIX_ELEMENTS, &cols) ||
        !(r->array || read_integer(r, "the number of entries", 0, MAX_MATRIX_BYTES, count)) ||
        !ends_line(r))
        return false;
    if (rows * cols > MAX_MATRIX_ELEMENTS)
        return refuse(r, "%lld x %lld is more than %d elements, zeros included", rows, cols,
                      MAX_MATRIX_ELEMENTS);
    if (r->symmetry != GENERAL && rows != cols)
        return refuse(r, "a symmetric matrix must be square, but this is %lld x %lld", rows, cols);
    if (r->array)
        *count = r->symmetry == GENERAL ? rows * cols
                                        : rows * (rows + (r->symmetry == SKEW ? -1 : 1)) / 2;
    r->matrix = (operator_t){(int)rows, (int)cols, calloc((size_t)(rows * cols), sizeof(double))};
    return r->matrix.values || refuse(r, "out of memory");
}

/* Entries with the same row and column add up. Both count from 0. */
static bool add_entry(reader_t *r, long long row, long long col, double value) {
    if (r->symmetry == SKEW && row == col && value != 0)
        return refuse(r, "a skew-symmetric matrix has only zeros on its diagonal");
    r->matrix.values[row * r->matrix.cols + col] += value;
    if (r->symmetry == GENERAL || row == col)
        return true;
    r->matrix.values[col * r->matrix.cols + row] += r->symmetry == SKEW ? -value : value;
    r->has_triangle[row < col] = true;
    return !r->has_triangle[row > col] ||
           refuse(r, "a symmetric matrix gives one triangle, but this has entries in both");
}

static bool read_entries(reader_t *r, long long count) {
    long long row = r->symmetry == SKEW, col = 0;
    for (long long i = 0; i < count; i++) {
        double value = 1;
        if (!has_word(r) && !next_line(r, false))
            return refuse(r, "the file ends after %lld of its %lld entries", i, count);
        if (!r->array) {
            if (!read_integer(r, "the row", 1, r->matrix.rows, &row) ||
                !read_integer(r, "the column", 1, r->matrix.cols, &col) ||
                !(r->pattern || read_value(r, &value)) || !ends_line(r) ||
                !add_entry(r, row - 1, col - 1, value))
                return false;
            continue;
        }
        if (!read_value(r, &value) || !add_entry(r, row, col, value))
            return false;
        if (++row == r->matrix.rows) {
            col++;
            row = r->symmetry == GENERAL ? 0 : col + (r->symmetry == SKEW);
        }
    }
    return (!has_word(r) && !next_line(r, false)) ||
           refuse(r, "the file has more than the %lld entries that its sizes give", count);
}

bool read_matrix_market(const char *bytes, size_t size, operator_t *matrix, matrix_fault_t *fault) {
    *fault = (matrix_fault_t){.line = 0};
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedAlloc): the size is checked here
    char *text = size <= MAX_MATRIX_BYTES ? calloc(2 * size + 1, 1) : NULL;
    reader_t r = {text, .fault = fault};
    long long count = 0;
    bool read = false;
    if (!text) {
        refuse(&r, "the file is larger than %d MB, or memory is exhausted", MAX_MATRIX_BYTES >> 20);
    } else if (!decode(bytes, size, text)) {
        refuse(&r, "the file is not text; if it is compressed, unpack it first");
    } else {
        normalise(text);
        read = read_header(&r) && read_sizes(&r, &count) && read_entries(&r, count);
    }
    free(text);
    if (read)
        *matrix = r.matrix;
    else
        free(r.matrix.values);
    return read;
}

/* It reads only a regular file, since a pipe would lose those bytes. */
bool names_a_matrix(const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') : path;
    if (strcasestr(name, ".mtx"))
        return true;
    char start[64] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    return strcasestr(start, BANNER) != NULL;
}

operator_t load_matrix(const char *path) {
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        die("%s: %s", path, strerror(errno));
    if (status.st_size > MAX_MATRIX_BYTES)
        die("%s: the file is larger than %d MB", path, MAX_MATRIX_BYTES >> 20);
    const size_t room = 1 + (S_ISREG(status.st_mode) ? (size_t)status.st_size : MAX_MATRIX_BYTES);
    char *bytes = allocate(room);
    const size_t size = fread(bytes, 1, room, file);
    if (ferror(file))
        die("%s: %s", path, strerror(errno));
    fclose(file);
    operator_t matrix;
    matrix_fault_t fault;
    const bool read = read_matrix_market(bytes, size, &matrix, &fault);
    free(bytes);
    if (!read && fault.line)
        die("%s: line %d: %s", path, fault.line, fault.cause);
    if (!read)
        die("%s: %s", path, fault.cause);
    return matrix;
}
