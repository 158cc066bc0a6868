/* The results of a run, as a table, as JSON and as a chart. Each set runs in a process of its own,
 * so they are gathered in shared memory. */
#ifndef XD_TOOLS_BENCH_HARNESS_REPORT_H
#define XD_TOOLS_BENCH_HARNESS_REPORT_H

#include <stdbool.h>
#include <stdio.h>

enum { MAX_CONTESTANTS = 12, MAX_ROWS = 2048, NAME_SIZE = 24 };

typedef struct {
    char set[NAME_SIZE], label[48], tier[NAME_SIZE];
    double flops; /* 0 where nothing is multiplied */
    int count;    /* xd's time comes first */
    char names[MAX_CONTESTANTS][NAME_SIZE];
    double seconds[MAX_CONTESTANTS];
    double roof;  /* seconds at the FMA peak or the memory's bandwidth; 0 if not measured */
    double value; /* of a row that is a plain figure, with no times; its unit is in `tier` */
} row_t;

typedef struct {
    char cpu[96], isa[NAME_SIZE];
    int cores;
    unsigned long seed;
    int count;
    row_t rows[MAX_ROWS];
} results_t;

typedef struct {
    int count; /* of the set's rows that have a peer */
    double mean, least;
    const row_t *worst;
} summary_t;

results_t *results(void);

void begin_set(const char *name, const char *title);

void report_row(row_t *row);
void report_figure(const char *label, double value, const char *unit);

/* The fastest peer's place in the row; 0 if there is none. */
int best_peer(const row_t *row);

/* The geometric mean and the least of a set's ratios to the best peer. */
summary_t summary_of(const char *set);

void write_json(FILE *file);
void write_chart(FILE *file);

#endif
