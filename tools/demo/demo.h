/* The parts of xd-demo. Each prints what it measures, and ends the program if a result is wrong. */
#ifndef XD_TOOLS_DEMO_DEMO_H
#define XD_TOOLS_DEMO_DEMO_H

void show_block_sparse_product(void);
void show_operator(void);
void show_solves(void);

/* The median time of several calls of `work`, in seconds. `prepare`, which may be NULL, runs before
 * each call and is not timed. */
double time_of(void (*prepare)(void), void (*work)(void));

#endif
