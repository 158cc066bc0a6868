/* Parses and prints one GEMM shape as people write it, such as "5x13x13 f32 TN beta=0".
 *
 * Start from a zeroed draft_t, fill it with set_field or add_words, and call finish_draft. Each of
 * these returns false on bad input, with a message in the draft's `fault`. No pointer may be NULL,
 * and none is kept. All but shape_text may be called from any thread. */
#ifndef XD_TOOLS_SHAPE_TEXT_H
#define XD_TOOLS_SHAPE_TEXT_H

#include <stdbool.h>
#include <xd/xd.h>

typedef enum {
    FIELD_M,
    FIELD_N,
    FIELD_K,
    FIELD_LDA,
    FIELD_LDB,
    FIELD_LDC,
    FIELD_MNK, /* m, n and k together */
    FIELD_LD,  /* lda, ldb and ldc together */
    FIELD_TYPE,
    FIELD_TRANS, /* transa and transb together */
    FIELD_TRANSA,
    FIELD_TRANSB,
    FIELD_ALPHA,
    FIELD_BETA,
    NO_FIELD
} field_name_t;

/* A shape that is being parsed. */
typedef struct {
    xd_gemm_shape_t shape;
    unsigned given; /* bit i is set once field i has been given */
    char fault[200];
} draft_t;

static inline bool is_given(const draft_t *draft, field_name_t field) {
    return draft->given >> field & 1;
}

/* The field that has this name, in any case, or NO_FIELD. */
field_name_t field_called(const char *name);

/* Parses the value of one field. Giving a field twice is an error. */
bool set_field(draft_t *draft, field_name_t field, const char *value);

/* Parses sizes, a type, transposes and pairs such as beta=0, separated by commas, semicolons or
 * blanks. */
bool add_words(draft_t *draft, const char *text);

/* Checks the sizes and leading dimensions, and fills in the defaults: f64, no transposes, no
 * padding, and alpha = beta = 1. */
bool finish_draft(draft_t *draft);

/* Writes a message to draft->fault, with "?" for each byte that is not printable ASCII. Always
 * returns false, so that a parser can return its result. */
bool set_fault(draft_t *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The rows of A, B or C (operand 0, 1 or 2) in memory, which is its least leading dimension. */
int stored_rows(const xd_gemm_shape_t *shape, int operand);

/* Prints a shape in a form that add_words reads, leaving out leading dimensions and scalars that
 * have their defaults. The text is in a static buffer, valid until the next call. */
const char *shape_text(const xd_gemm_shape_t *shape);

#endif
