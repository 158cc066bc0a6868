#include "solve_text.h"

#include "common.h"
#include "numbers.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WORD_SIZE = 64 };

/* The members that a text may give, each at most once. */
typedef enum { N, NRHS, LDA, LDB, UPLO, TRANS, DIAG, SIDE, TYPE, MEMBERS } member_t;

static const char *const members[MEMBERS] = {"n",     "nrhs", "lda",  "ldb", "uplo",
                                             "trans", "diag", "side", "type"};
static const char *const letters[] = {"LU", "NT", "NU", "LR"}; /* from UPLO on */
static const char *const operations[] = {"potrf", "potrs", "posv",    "getrf",
                                         "getrs", "gesv",  "inverse", "trsm"};
static const char separators[] = " \t;\"";

typedef struct {
    draft_t *draft;
    xd_solve_desc_t *desc;
    unsigned given; /* a bit for each member_t */
} reader_t;

const char *solve_name(xd_solve_op_t op) {
    return operations[op];
}

/* Returns the operation that *text begins with, and advances past it; or else returns -1. */
static int take_operation(const char **text) {
    const char *word = *text + strspn(*text, separators);
    word += strncasecmp(word, "kind=", 5) == 0 ? 5 : 0;
    const size_t length = strcspn(word, " \t;\",");
    for (int op = 0; op < COUNT(operations); op++)
        if (length == strlen(operations[op]) && strncasecmp(word, operations[op], length) == 0) {
            *text = word + length;
            return op;
        }
    return -1;
}

bool names_a_solve(const char *text) {
    return take_operation(&text) >= 0;
}

static bool takes(const xd_solve_desc_t *d, member_t member) {
    if (member == NRHS || member == LDB)
        return takes_b(d->op);
    if (member == UPLO)
        return takes_uplo(d->op);
    if (member == TRANS)
        return d->op == XD_SOLVE_GETRS || d->op == XD_SOLVE_TRSM;
    return (member != DIAG && member != SIDE) || d->op == XD_SOLVE_TRSM;
}

/* A trace gives every member, so a size that the operation does not take is passed over, as is such
 * a letter with its default. */
static bool set_member(reader_t *r, member_t member, const char *value) {
    xd_solve_desc_t *d = r->desc;
    const char *name = members[member];
    if (r->given >> member & 1)
        return set_fault(r->draft, "%s is given twice", name);
    r->given |= 1U << member;
    if (member == TYPE) {
        draft_t typed = {0};
        const bool known = set_field(&typed, FIELD_TYPE, value);
        d->datatype = typed.shape.datatype;
        return (known && d->datatype <= XD_DATATYPE_F32) ||
               set_fault(r->draft, "type is \"%.32s\", but a solve takes only f64 and f32", value);
    }
    if (member >= UPLO) {
        const char *choices = letters[member - UPLO];
        const int letter = *value && !value[1] ? toupper((unsigned char)*value) : 0;
        *(char *[]){&d->uplo, &d->trans, &d->diag, &d->side}[member - UPLO] = (char)letter;
        if (letter != choices[0] && letter != choices[1])
            return set_fault(r->draft, "%s is \"%.32s\", but must be %c or %c", name, value,
                             choices[0], choices[1]);
        return letter == choices[0] || takes(d, member) ||
               set_fault(r->draft, "%s takes no %s", operations[d->op], name);
    }
    char *end = NULL;
    const long size = strtol(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || size > INT_MAX || size < takes(d, member))
        return set_fault(r->draft, "%s is \"%.32s\", but must be a whole number from 1 to %d", name,
                         value, INT_MAX);
    *(int *[]){&d->n, &d->nrhs, &d->lda, &d->ldb}[member] = takes(d, member) ? (int)size : 0;
    return true;
}

/* Sets `first` from "8", or it and the next member from "8x2" or "8,2". */
static bool set_sizes(reader_t *r, member_t first, char *value) {
    char *second = strpbrk(value, "xX,");
    if (second)
        *second++ = '\0';
    return set_member(r, first, value) && (!second || set_member(r, first + 1, second));
}

static bool read_word(reader_t *r, char *word) {
    char *value = strchr(word, '=');
    if (!value)
        return isdigit((unsigned char)*word) ? set_sizes(r, N, word) : set_member(r, TYPE, word);
    *value++ = '\0';
    if (strcasecmp(word, "ld") == 0)
        return set_sizes(r, LDA, value);
    for (member_t member = 0; member < MEMBERS; member++)
        if (strcasecmp(word, members[member]) == 0)
            return set_member(r, member, value);
    return set_fault(r->draft,
                     "nothing is called \"%.32s\"; the names are n, nrhs, type, uplo, trans, diag, "
                     "side, lda and ldb",
                     word);
}

static int rows_of_b(const xd_solve_desc_t *d) {
    return !takes_b(d->op) ? 0 : d->side == 'R' ? d->nrhs : d->n;
}

bool read_solve(draft_t *draft, const char *text, xd_solve_desc_t *d) {
    const xd_solve_op_t op = (xd_solve_op_t)take_operation(&text);
    *d = (xd_solve_desc_t){sizeof *d, op, .nrhs = takes_b(op), .uplo = 'L', 'N', 'N', 'L'};
    reader_t r = {draft, d, 0};
    for (char word[WORD_SIZE]; *(text += strspn(text, " \t;\","));) {
        /* A comma separates words, except within the pair of "ld=8,8". */
        size_t length = strcspn(text, " \t;\",");
        if (strncasecmp(text, "ld=", 3) == 0 && text[length] == ',')
            length += 1 + strspn(text + length + 1, "0123456789");
        if (length >= WORD_SIZE)
            return set_fault(draft, "\"%.32s...\" is too long", text);
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        text += length;
        if (!read_word(&r, word))
            return false;
    }
    if (d->n == 0)
        return set_fault(draft, "n is missing; a solve has a size, as in %s 8", operations[op]);
    d->lda = d->lda ? d->lda : d->n;
    d->ldb = d->ldb ? d->ldb : rows_of_b(d);
    if (d->lda < d->n)
        return set_fault(draft, "lda is %d, but must be at least %d", d->lda, d->n);
    return d->ldb >= rows_of_b(d) ||
           set_fault(draft, "ldb is %d, but must be at least %d", d->ldb, rows_of_b(d));
}

bool are_same_solves(const xd_solve_desc_t *x, const xd_solve_desc_t *y) {
    return memcmp(x, y, offsetof(xd_solve_desc_t, side) + 1) == 0; /* all but the padding */
}

const char *solve_text(const xd_solve_desc_t *d) {
    static char text[128];
    int at = sprintf(text, "%s %s %d", operations[d->op], type_of(d->datatype)->name, d->n);
    if (takes_b(d->op))
        at += sprintf(text + at, "x%d", d->nrhs);
    const char given[] = {d->uplo, d->trans, d->diag, d->side};
    for (int i = 0; i < COUNT(given); i++)
        if (given[i] != letters[i][0])
            at += sprintf(text + at, " %s=%c", members[UPLO + i], given[i]);
    if (d->lda != d->n)
        at += sprintf(text + at, " lda=%d", d->lda);
    if (d->ldb != rows_of_b(d))
        sprintf(text + at, " ldb=%d", d->ldb);
    return text;
}
