#include "tests/support/cuda/driver/graph.h"

#include <stdlib.h>

/* Its destructor runs at once, on the thread that drops the last reference. */
typedef struct CUuserObject_st {
    CUhostFn destroy;
    void *pointer;
    long references;
} user_object_t;

/* The handles of a graph and of its executables share this, as do the launches that are pending. */
typedef struct graph {
    work_t *nodes;
    user_object_t **owned; /* an entry for each reference */
    size_t node_count, owned_count;
    long references;
    bool stale; /* a node uses something that has been freed */
    struct graph *next;
} graph_t;

static graph_t *graphs;

static void release_user_object(user_object_t *object) {
    if (--object->references > 0)
        return;
    object->destroy(object->pointer);
    free(object);
}

static void release_graph(void *body) {
    graph_t *graph = body, **link = &graphs;
    if (--graph->references > 0)
        return;
    while (*link != graph)
        link = &(*link)->next;
    *link = graph->next;
    for (size_t i = 0; i < graph->node_count; i++)
        free(graph->nodes[i].arguments);
    for (size_t i = 0; i < graph->owned_count; i++)
        release_user_object(graph->owned[i]);
    free(graph->nodes);
    free((void *)graph->owned);
    free(graph);
}

CUgraph create_graph(void) {
    graph_t *graph = allocate(sizeof *graph);
    *graph = (graph_t){.references = 1, .next = graphs};
    graphs = graph;
    return create_object(GRAPH, graph, release_graph);
}

void add_node(CUgraph handle, work_t work) {
    graph_t *graph = ((object_t *)handle)->body;
    graph->nodes = grow(graph->nodes, graph->node_count, sizeof *graph->nodes);
    graph->nodes[graph->node_count++] = work;
}

void forget_in_graphs(const void *resource) {
    for (graph_t *graph = graphs; graph; graph = graph->next)
        for (size_t i = 0; i < graph->node_count; i++)
            graph->stale |=
                graph->nodes[i].uses[0] == resource || graph->nodes[i].uses[1] == resource;
}

static CUresult find_graph(void *handle, kind_t kind, graph_t **graph) {
    object_t *object;
    TRY(find_object(handle, kind, &object));
    *graph = object->body;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    ENTER(NEEDS_HEALTH);
    graph_t *graph;
    if (nodes)
        return misuse(CUDA_ERROR_NOT_SUPPORTED, "nodes have no handles here");
    TRY(find_graph(handle, GRAPH, &graph));
    *count = graph->node_count;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph handle,
                                     unsigned long long flags) {
    ENTER(NEEDS_CONTEXT);
    graph_t *graph;
    if (flags)
        return misuse(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    TRY(find_graph(handle, GRAPH, &graph));
    graph->references++;
    *executable = create_object(EXECUTABLE, graph, release_graph);
    return CUDA_SUCCESS;
}

static void leave_to_graph(void *arguments) {
    (void)arguments;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
    ENTER(NEEDS_CONTEXT);
    graph_t *graph;
    stream_t *stream;
    TRY(find_graph(executable, EXECUTABLE, &graph));
    TRY(find_own_stream(handle, &stream));
    if (stream->capture)
        return misuse(CUDA_ERROR_NOT_SUPPORTED, "a graph within a capture");
    if (graph->stale)
        return misuse(CUDA_ERROR_ILLEGAL_ADDRESS, "a node's memory or module has been freed");
    for (size_t i = 0; i < graph->node_count; i++) {
        work_t node = graph->nodes[i];
        node.release = leave_to_graph;
        submit(stream, node);
    }
    graph->references++;
    submit(stream, (work_t){.arguments = graph, .release = release_graph});
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle) {
    ENTER(NEEDS_HEALTH);
    return destroy_handle(handle, GRAPH);
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    ENTER(NEEDS_HEALTH);
    return destroy_handle(handle, EXECUTABLE);
}

CUresult cuUserObjectCreate(CUuserObject *object, void *pointer, CUhostFn destroy,
                            unsigned references, unsigned flags) {
    ENTER(NEEDS_HEALTH);
    if (!destroy || references == 0 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return misuse(CUDA_ERROR_INVALID_VALUE, "no destructor, no reference, or unknown flags");
    *object = allocate(sizeof **object);
    **object = (user_object_t){destroy, pointer, references};
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
    ENTER(NEEDS_INIT);
    if (count == 0 || count > object->references)
        return misuse(CUDA_ERROR_INVALID_VALUE, "not that many references");
    object->references -= count - 1;
    release_user_object(object);
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph handle, CUuserObject object, unsigned count,
                                 unsigned flags) {
    ENTER(NEEDS_HEALTH);
    graph_t *graph;
    TRY(find_graph(handle, GRAPH, &graph));
    if (count == 0 || flags & ~(unsigned)CU_GRAPH_USER_OBJECT_MOVE)
        return misuse(CUDA_ERROR_INVALID_VALUE, "no reference, or unknown flags");
    object->references += flags ? 0 : count;
    for (unsigned i = 0; i < count; i++) {
        graph->owned = (user_object_t **)grow((void *)graph->owned, graph->owned_count,
                                              sizeof(user_object_t *));
        graph->owned[graph->owned_count++] = object;
    }
    return CUDA_SUCCESS;
}
