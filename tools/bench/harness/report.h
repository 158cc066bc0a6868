/* The results of a run of xd-bench: a table on stdout, JSON and a chart. Each set runs in a child
 * process, so the results are in shared memory. Only one thread of one process may use them at a
 * time. A failure ends the program. */
#ifndef XD_TOOLS_BENCH_HARNESS_REPORT_H
#define XD_TOOLS_BENCH_HARNESS_REPORT_H

#include <stdbool.h>
#include <stdio.h>

enum { MAX_CONTESTANTS = 12, MAX_ROWS = 8192, NAME_SIZE = 24 };

typedef struct {
    char set[NAME_SIZE], label[48], tier[NAME_SIZE];
    double flops; /* 0 where nothing is multiplied */
    int count;    /* of names and seconds; xd's come first */
    char names[MAX_CONTESTANTS][NAME_SIZE];
    double seconds[MAX_CONTESTANTS];
    double roof;  /* seconds at the FMA peak or the memory's bandwidth; 0 if not measured */
    double value; /* the figure of a row with no times; `tier` then holds its unit */
} row_t;

typedef struct {
    char cpu[96], isa[NAME_SIZE];
    int cores;
    unsigned long seed;
    int count;
    row_t rows[MAX_ROWS];
} results_t;

typedef struct {
    int count;          /* of the set's rows that have a peer */
    double mean, least; /* of the best peer's time over xd's */
    double bound; /* what `mean` would be if no row were below its roof; 0 unless all have one */
    const row_t *worst; /* the row whose ratio is `least` */
} summary_t;

/* Creates the results on its first call, which must come before any fork. */
results_t *results(void);

/* Prints the heading of a set. Later rows belong to it, so `name` must stay valid. */
void begin_set(const char *name, const char *title);

/* Prints the row of a race, and stores a copy. */
void report_row(row_t *row);

/* Prints and stores a row that has a single figure instead of times. */
void report_figure(const char *label, double value, const char *unit);

/* The index of the fastest peer in the row, or 0 if the row has no peer. */
int best_peer(const row_t *row);

/* The geometric mean and the least of a set's ratios to the best peer. */
summary_t summary_of(const char *set);

/* Writes every row as JSON. The caller checks the file for errors. */
void write_json(FILE *file);

/* The best peer's time over xd's, or 0 if the row has no peer. */
double ratio_of(const row_t *row);

/* In chart.c. Writes an SVG chart. The caller checks the file for errors. */
void write_chart(FILE *file);

#endif
