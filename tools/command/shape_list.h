/* Reads lists of shapes: one on each line, a CSV table, or a trace from XD_GEMM_PRINT.
 * docs/command.md describes the forms.
 *
 * The caller owns the list, which one thread may use at a time. No pointer may be NULL. On bad
 * input a function returns false, sets the list's `fault` and `line`, and keeps the shapes read so
 * far. */
#ifndef XD_COMMAND_SHAPE_LIST_H
#define XD_COMMAND_SHAPE_LIST_H

#include "../common/solve_text.h"

enum { MAX_LIST_BYTES = 16 << 20, MAX_SHAPES = 10000 };

typedef struct {
    xd_gemm_shape_t shape;
    bool has_beta;         /* whether the input gave beta */
    const char *source;    /* a file's name or an argument */
    int line;              /* 0 in an argument */
    xd_solve_desc_t solve; /* all zero, unless the entry is a solve; its `shape` is then zero */
} entry_t;

static inline bool is_solve(const entry_t *entry) {
    return entry->solve.size != 0;
}

/* A zeroed list is empty. Of shapes that need the same kernels, only the first is kept. */
typedef struct {
    entry_t entries[MAX_SHAPES];
    int count;
    char note[200];  /* the columns or lines of the latest file that were passed over, or "" */
    char fault[200]; /* why the latest call failed */
    int line;        /* the line that `fault` is about, or 0 for the whole input */
} shape_list_t;

/* Appends the shapes in a file's contents, which may be any bytes. `source` names the file, and
 * must outlive the list. */
bool read_shape_list(shape_list_t *list, const char *source, const char *bytes, size_t size);

/* Appends the one shape in a command-line argument, which must outlive the list. */
bool read_shape(shape_list_t *list, const char *argument);

#endif
