/* The commands of xd. Each returns the exit status, or stops with a message. */
#ifndef XD_COMMAND_COMMAND_H
#define XD_COMMAND_COMMAND_H

#include "../common/common.h"
#include "output.h"
#include "shape_list.h"

enum { MAX_LIBRARIES = 8 };

typedef struct {
    char **arguments; /* they end with NULL */
    bool listings[XD_LISTING_PTX + 1];
    const char *libraries[MAX_LIBRARIES];
    int library_count;
} options_t;

int run_info(const options_t *options);
int run_explain(const options_t *options);
int run_bench(const options_t *options);
int run_warm(const options_t *options);
int run_selftest(const options_t *options);
int run_cache(const options_t *options);

/* In cache.c. */
void show_cache(void);

/* In shapes.c. Each argument is a file, "-" for the standard input, or else a shape. */
const shape_list_t *read_arguments(char *const arguments[]);

/* Stops with a message that names where the shape was read. */
_Noreturn void refuse_entry(const entry_t *entry, const char *cause);

/* Promotes a shape in a registry of its own, and returns the tier that then holds it. */
const char *try_promotion(const entry_t *entry);

#endif
