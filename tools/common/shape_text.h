/* A shape as people write it, field by field or word by word. */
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
    FIELD_MNK,
    FIELD_LD,
    FIELD_TYPE,
    FIELD_TRANS,
    FIELD_TRANSA,
    FIELD_TRANSB,
    FIELD_ALPHA,
    FIELD_BETA,
    NO_FIELD
} field_name_t;

/* Zeroed, it is empty. A function that returns false has put the cause in `fault`. */
typedef struct {
    xd_gemm_shape_t shape;
    unsigned given; /* a bit for each field */
    char fault[200];
} draft_t;

static inline bool is_given(const draft_t *draft, field_name_t field) {
    return draft->given >> field & 1;
}

field_name_t field_called(const char *name);
bool set_field(draft_t *draft, field_name_t field, const char *value);

/* Sizes, a type, transposes and pairs such as beta=0, between commas, semicolons or blanks. */
bool add_words(draft_t *draft, const char *text);

/* Fills in the rest: f64, no transposes, no padding and scalars of 1. */
bool finish_draft(draft_t *draft);

/* Returns false. What is not printable ASCII becomes a question mark. */
bool blame(draft_t *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As add_words reads it, and with the defaults left out. Valid until the next call. */
const char *shape_text(const xd_gemm_shape_t *shape);

#endif
