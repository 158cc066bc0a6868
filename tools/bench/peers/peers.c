#include "peers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const char *name, *file;
    void *handle;
} peers[PEERS] = {{"LIBXSMM", "libxsmm.so.2", NULL},      {"LIBXS", "libxs.so.1", NULL},
                  {"FFTW", "libfftw3f.so.3", NULL},       {"MKL", "libmkl_rt.so", NULL},
                  {"OpenBLAS", "libopenblas.so.0", NULL}, {"BLIS", "libblis.so.4", NULL}};

void open_peers(const char *folder, bool name_absent) {
    /* A core type forced on OpenBLAS may be a slow one, and two OpenMP runtimes would fight. */
    unsetenv("OPENBLAS_CORETYPE");
    unsetenv("OPENBLAS_L2_SIZE");
    setenv("MKL_THREADING_LAYER", "GNU", 0);
    dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL);
    for (peer_t peer = 0; peer < PEERS; peer++) {
        char path[4096];
        snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "",
                 peers[peer].file);
        peers[peer].handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        if (!peers[peer].handle && name_absent)
            printf("%s is skipped: %s\n", peers[peer].name, dlerror());
    }
}

const char *peer_name(peer_t peer) {
    return peers[peer].name;
}

any_fn *function_in(void *handle, const char *name) {
    void *address = dlsym(handle, name);
    any_fn *function;
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function;
}

any_fn *peer_function(peer_t peer, const char *name) {
    return peers[peer].handle ? function_in(peers[peer].handle, name) : NULL;
}

void add_peer(lineup_t *lineup, contestant_t contestant) {
    if (contestant.function)
        add_contestant(lineup, contestant);
}

void set_threads(int count) {
    xd_set_num_threads(count);
    any_fn *const by_int[] = {function_in(RTLD_DEFAULT, "omp_set_num_threads"),
                              peer_function(MKL, "MKL_Set_Num_Threads"),
                              peer_function(OPENBLAS, "openblas_set_num_threads")};
    for (int i = 0; i < COUNT(by_int); i++)
        if (by_int[i])
            ((void (*)(int))by_int[i])(count);
    any_fn *blis = peer_function(BLIS, "bli_thread_set_num_threads");
    if (blis)
        ((void (*)(int64_t))blis)(count);
}
