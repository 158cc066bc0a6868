/* Parses and prints a solve as people write it, such as "gesv 8x2 f32" or "potrf 5 uplo=U". No
 * pointer may be NULL, and none is kept. */
#ifndef XD_TOOLS_SOLVE_TEXT_H
#define XD_TOOLS_SOLVE_TEXT_H

#include "shape_text.h"

static inline bool takes_uplo(xd_solve_op_t op) {
    return op <= XD_SOLVE_POSV || op == XD_SOLVE_TRSM;
}

static inline bool takes_b(xd_solve_op_t op) {
    return op != XD_SOLVE_POTRF && op != XD_SOLVE_GETRF && op != XD_SOLVE_INVERSE;
}

/* Such as "potrf". */
const char *solve_name(xd_solve_op_t op);

/* Whether the text's first word is an operation's name, alone or after "kind=". */
bool names_a_solve(const char *text);

/* Parses a text for which names_a_solve holds. Every member of `desc` then has its value: by
 * default f64, one right-hand side if there is a B, no padding, and each letter's first choice. On
 * bad input it returns false, with a message in the draft's `fault`. */
bool read_solve(draft_t *draft, const char *text, xd_solve_desc_t *desc);

bool are_same_solves(const xd_solve_desc_t *x, const xd_solve_desc_t *y);

/* Prints a solve in a form that read_solve reads, leaving out the defaults. The text is in a static
 * buffer, valid until the next call. */
const char *solve_text(const xd_solve_desc_t *desc);

#endif
