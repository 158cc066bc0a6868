/* A list of shapes as people save it, or the trace of a run; docs/command.md has the forms. */
#ifndef XD_COMMAND_SHAPE_LIST_H
#define XD_COMMAND_SHAPE_LIST_H

#include "../common/shape_text.h"

enum { MAX_LIST_BYTES = 16 << 20, MAX_SHAPES = 10000 };

typedef struct {
    xd_gemm_shape_t shape;
    bool has_beta;
    const char *source; /* a file's name or an argument */
    int line;           /* 0 in an argument */
} entry_t;

/* Zeroed, it is empty. Shapes that share a kernel stand in it once. */
typedef struct {
    entry_t entries[MAX_SHAPES];
    int count;
    int buckets[2 * MAX_SHAPES]; /* a hash table of their numbers, from 1 */
    /* Of the latest text: what was passed over, and what was wrong on which line, or on 0. */
    char note[200], fault[200];
    int line;
} shape_list_t;

/* The first takes any bytes. The source's name must outlive the list. */
bool read_shape_list(shape_list_t *list, const char *source, const char *bytes, size_t size);
bool read_shape(shape_list_t *list, const char *argument);

#endif
