/* The subcommands of the xd program. Each run_ function runs on the main thread, between
 * begin_output and end_output. It returns the exit status, or ends the program with a message.
 * No pointer may be NULL. */
#ifndef XD_COMMAND_COMMAND_H
#define XD_COMMAND_COMMAND_H

#include "../common/common.h"
#include "output.h"
#include "shape_list.h"

enum { MAX_LIBRARIES = 8 };

typedef struct {
    char **arguments;                     /* those after the subcommand; the array ends with NULL */
    bool listings[XD_LISTING_PTX + 1];    /* --ir, --asm and --ptx */
    const char *libraries[MAX_LIBRARIES]; /* --blas */
    int library_count;
} options_t;

int run_info(const options_t *options);
int run_explain(const options_t *options);
int run_bench(const options_t *options);
int run_warm(const options_t *options);
int run_selftest(const options_t *options);
int run_cache(const options_t *options);

/* In bench.c. The name in a table of a --blas library, by its number from 0. */
const char *blas_label(int library);

/* In cache.c. Prints the state of the disk cache. */
void show_cache(void);

/* In shapes.c. Reads the shapes of all arguments into a static list. Each argument is a file, "-"
 * for the standard input, or else a shape or a part of one. Matrix files go to given_operators. */
const shape_list_t *read_arguments(char *const arguments[]);

/* Ends the program with `cause`, naming the file and line or the argument that gave the shape. */
_Noreturn void refuse_entry(const entry_t *entry, const char *cause);

/* shape_text, json_shape, xd_gemm_explain and xd_gemm_listing, for an entry that may also be a
 * solve. */
const char *entry_text(const entry_t *entry);
void json_entry(const entry_t *entry);
xd_status_t explain_entry(const entry_t *entry, xd_explanation_t *explanation);
char *entry_listing(const entry_t *entry, xd_listing_t listing);

/* Promotes the shape in a temporary registry, waits for the timing of its plans, and returns the
 * name of the tier that it ends on. `candidates` may be NULL. */
const char *try_promotion(const entry_t *entry, xd_candidates_t *candidates);

#endif
