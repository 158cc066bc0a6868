#include "shape_text.h"

#include "common.h"
#include "numbers.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WORD_SIZE = 96, MAX_NAMES = 5 };

static const char digits[] = "0123456789";

/* The names of each field_name_t. Messages use the first name in a row. */
static const char *const field_names[NO_FIELD][MAX_NAMES] = {
    {"m"},
    {"n"},
    {"k"},
    {"lda"},
    {"ldb"},
    {"ldc"},
    {"mnk", "mxnxk", "m x n x k", "shape", "shapes"},
    {"ld"},
    {"type", "datatype", "dtype", "precision"},
    {"trans", "transposes"},
    {"transa"},
    {"transb"},
    {"alpha"},
    {"beta"}};

/* The names of each xd_data_t that A and B may have. */
static const char *const type_names[][MAX_NAMES] = {{"f64", "d", "double", "float64", "fp64"},
                                                    {"f32", "s", "single", "float32", "fp32"},
                                                    {"c64", "z", "complex128"},
                                                    {"c32", "c", "complex64"},
                                                    {"f16", "half", "float16", "fp16"},
                                                    {"bf16", "bfloat16"},
                                                    {"i8", "int8"}};

bool set_fault(draft_t *draft, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(draft->fault, sizeof draft->fault, format, args);
    va_end(args);
    for (char *c = draft->fault; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return false;
}

/* Returns the row of `names` that has the word, in any case, or `rows` if none has. */
static int find_name(const char *word, const char *const names[][MAX_NAMES], int rows) {
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < MAX_NAMES && names[row][i]; i++)
            if (strcasecmp(word, names[row][i]) == 0)
                return row;
    return rows;
}

field_name_t field_called(const char *name) {
    return (field_name_t)find_name(name, field_names, NO_FIELD);
}

static bool read_type(const char *word, xd_data_t *type) {
    *type = (xd_data_t)find_name(word, type_names, COUNT(type_names));
    return *type <= XD_DATATYPE_I8;
}

static bool are_transposes(const char *word, size_t count) {
    return strspn(word, "NTCntc") == count && !word[count];
}

/* Accepts 23.0, as a spreadsheet may write it. Refuses three zeros after the point and a leading
 * zero: 1.000 may mean a thousand, and 024 may be what is left of 1,024 after a split at commas. */
static bool read_size(const char *word, int *size) {
    word += *word == '+';
    const char *rest = word + strspn(word, digits);
    const size_t zeros = *rest == '.' || *rest == ',' ? strspn(rest + 1, "0") : 0;
    const long value = strtol(word, NULL, 10);
    *size = (int)(value <= INT_MAX ? value : 0);
    return rest > word && *word != '0' && *size > 0 && zeros != 3 && !rest[zeros ? zeros + 1 : 0];
}

/* Accepts a decimal comma as well as a point. */
static bool read_scalar(const char *word, double *scalar) {
    char copy[WORD_SIZE], *end = NULL;
    if (snprintf(copy, sizeof copy, "%s", word) >= WORD_SIZE)
        return false;
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    *scalar = strtod(copy, &end);
    return end > copy && !*end;
}

/* Sets a field that holds a single value: any but FIELD_MNK, FIELD_LD and FIELD_TRANS. */
static bool set_plain_field(draft_t *draft, field_name_t field, const char *value) {
    xd_gemm_shape_t *s = &draft->shape;
    int *const sizes[] = {&s->m, &s->n, &s->k, &s->lda, &s->ldb, &s->ldc};
    const char *name = field_names[field][0], *expected = NULL;
    if (is_given(draft, field))
        return set_fault(draft, "%s is given twice", name);
    draft->given |= 1U << field;
    if (field <= FIELD_LDC) {
        if (!read_size(value, sizes[field]))
            expected = "a whole number from 1 to 2147483647, with no leading zero or separator";
    } else if (field == FIELD_TYPE) {
        if (!read_type(value, &s->datatype))
            expected = "f64, f32, c64, c32, f16, bf16 or i8";
    } else if (field == FIELD_TRANSA || field == FIELD_TRANSB) {
        *(field == FIELD_TRANSA ? &s->transa : &s->transb) = (char)(*value & ~0x20);
        if (!are_transposes(value, 1))
            expected = "N, T or C";
    } else if (!read_scalar(value, field == FIELD_ALPHA ? &s->alpha : &s->beta)) {
        expected = "a real number";
    }
    return !expected || set_fault(draft, "%s is \"%.32s\", but must be %s", name, value, expected);
}

/* Copies *text up to its first separator into `word`, and advances *text to the next word. */
static bool take_word(draft_t *draft, const char **text, const char *separators,
                      char word[WORD_SIZE]) {
    const size_t length = strcspn(*text, separators);
    snprintf(word, WORD_SIZE, "%.*s", (int)(length < WORD_SIZE ? length : WORD_SIZE), *text);
    *text += length + strspn(*text + length, separators);
    return length < WORD_SIZE || set_fault(draft, "\"%.32s...\" is too long", word);
}

/* Sets m, n and k for FIELD_MNK, or lda, ldb and ldc for FIELD_LD. */
static bool set_three(draft_t *draft, field_name_t field, const char *value) {
    const field_name_t first = field == FIELD_MNK ? FIELD_M : FIELD_LDA;
    const char *rest = value;
    unsigned count = 0;
    for (char word[WORD_SIZE]; *rest && count < 3; count++)
        if (!take_word(draft, &rest, field == FIELD_MNK ? "xX* " : "xX*, ", word) ||
            !set_plain_field(draft, first + count, word))
            return false;
    return (count == 3 && !*rest) ||
           set_fault(draft, "\"%.32s\" must be three sizes, such as 23x23x23", value);
}

bool set_field(draft_t *draft, field_name_t field, const char *value) {
    if (field == FIELD_MNK || field == FIELD_LD)
        return set_three(draft, field, value);
    if (field != FIELD_TRANS)
        return set_plain_field(draft, field, value);
    if (!are_transposes(value, 2))
        return set_fault(draft, "trans is \"%.32s\", but must be two of N, T and C", value);
    return set_plain_field(draft, FIELD_TRANSA, (char[]){value[0], '\0'}) &&
           set_plain_field(draft, FIELD_TRANSB, value + 1);
}

/* Assigns sizes such as "5" or "5x13" to whichever of m, n and k have not been given yet. */
static bool add_sizes(draft_t *draft, const char *sizes) {
    sizes += strspn(sizes, "xX*");
    for (char word[WORD_SIZE]; *sizes;) {
        field_name_t field = FIELD_M;
        while (field <= FIELD_K && is_given(draft, field))
            field++;
        if (!take_word(draft, &sizes, "xX*", word))
            return false;
        if (field > FIELD_K)
            return set_fault(draft,
                             "\"%.32s\" is a fourth number; name it, as in lda=32, or give "
                             "the list a header",
                             word);
        if (!set_plain_field(draft, field, word))
            return false;
    }
    return true;
}

static bool add_word(draft_t *draft, char *word) {
    char *value = strchr(word, '=');
    if (value) {
        *value++ = '\0';
        return field_called(word) != NO_FIELD
                   ? set_field(draft, field_called(word), value)
                   : set_fault(draft,
                               "nothing is called \"%.32s\"; the names are m, n, k, type, trans, "
                               "lda, ldb, ldc, alpha and beta",
                               word);
    }
    if (read_type(word, &(xd_data_t){0}))
        return set_field(draft, FIELD_TYPE, word);
    if (are_transposes(word, 2))
        return set_field(draft, FIELD_TRANS, word);
    if (strpbrk(word, digits) == word + strspn(word, "xX*+-") || !word[strspn(word, "xX*")])
        return add_sizes(draft, word);
    return set_fault(draft, "\"%.32s\" is not a size, a type such as f32, or transposes such as TN",
                     word);
}

bool add_words(draft_t *draft, const char *text) {
    static const char separators[] = ",;\t \"";
    text += strspn(text, separators);
    for (char word[WORD_SIZE]; *text;)
        if (!take_word(draft, &text, separators, word) || !add_word(draft, word))
            return false;
    return true;
}

int stored_rows(const xd_gemm_shape_t *s, int operand) {
    return (int[]){s->transa == 'N' ? s->m : s->k, s->transb == 'N' ? s->k : s->n, s->m}[operand];
}

bool finish_draft(draft_t *draft) {
    xd_gemm_shape_t *s = &draft->shape;
    for (field_name_t field = FIELD_M; field <= FIELD_K; field++)
        if (!is_given(draft, field))
            return set_fault(draft, "%s is missing; a shape has three sizes, such as 23x23x23",
                             field_names[field][0]);
    s->transa = (char)(s->transa ? s->transa : 'N');
    s->transb = (char)(s->transb ? s->transb : 'N');
    s->alpha = is_given(draft, FIELD_ALPHA) ? s->alpha : 1;
    s->beta = is_given(draft, FIELD_BETA) ? s->beta : 1;
    int *const lds[] = {&s->lda, &s->ldb, &s->ldc};
    for (int x = 0; x < 3; x++) {
        *lds[x] = *lds[x] ? *lds[x] : stored_rows(s, x);
        if (*lds[x] < stored_rows(s, x))
            return set_fault(draft, "ld%c is %d, but must be at least %d", 'a' + x, *lds[x],
                             stored_rows(s, x));
    }
    return true;
}

const char *shape_text(const xd_gemm_shape_t *s) {
    static char text[200];
    int at = sprintf(text, "%s %c%c %dx%dx%d", type_of(s->datatype)->name, s->transa, s->transb,
                     s->m, s->n, s->k);
    const int lds[] = {s->lda, s->ldb, s->ldc};
    for (int x = 0; x < 3; x++)
        if (lds[x] != stored_rows(s, x))
            at += sprintf(text + at, " ld%c=%d", 'a' + x, lds[x]);
    if (s->alpha != 1)
        at += sprintf(text + at, " alpha=%g", s->alpha);
    if (s->beta != 1)
        sprintf(text + at, " beta=%g", s->beta);
    return text;
}
