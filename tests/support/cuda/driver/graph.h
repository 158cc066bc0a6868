/* Graphs, which only a stream capture can fill. A launch runs the nodes in the order of their
 * capture. Call with the lock of control.h held. */
#ifndef XD_TESTS_CUDA_GRAPH_H
#define XD_TESTS_CUDA_GRAPH_H

#include "tests/support/cuda/driver/queue.h"

/* An empty graph in the current context. */
CUgraph create_graph(void);

/* The graph takes over work.arguments. */
void add_node(CUgraph handle, work_t work);

/* Call when a buffer or a module is freed. Launching a graph that uses it is then a fault. */
void forget_in_graphs(const void *resource);

#endif
