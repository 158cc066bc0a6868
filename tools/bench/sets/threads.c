/* The sets that judge xd's threads: on short products, and under a host with threads of its own. */
#include "../harness/own.h"
#include "../peers/peers.h"
#include "sets.h"

#include <pthread.h>
#include <stdlib.h>

enum { CALLERS_PER_CORE = 4 };

void run_medium(const shapes_t *list) {
    for (int i = 0; i < list->count; i++) {
        work_t work = single_work(list->shapes[i], 0);
        lineup_t lineup = {.threaded = true};
        add_contestant(&lineup, own_contestant(&work));
        any_fn *gemm = peer_function(OPENBLAS, gemm_name(work.shape.datatype));
        if (gemm)
            add_contestant(&lineup, blas_contestant(peer_name(OPENBLAS), gemm));
        race(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
        free_work(&work);
    }
}

/* A thread of the host, with operands of its own. */
typedef struct {
    work_t work;
    contestant_t contestant;
    long repeats;
    pthread_t thread;
} caller_t;

static int caller_count(void) {
    return CALLERS_PER_CORE * results()->cores;
}

static void *call_repeatedly(void *argument) {
    const caller_t *caller = argument;
    caller->contestant.run(&caller->contestant, &caller->work, caller->repeats);
    return NULL;
}

static void run_all_callers(caller_t callers[], long repeats, int threads) {
    xd_set_num_threads(threads);
    for (caller_t *caller = callers; caller < callers + caller_count(); caller++) {
        caller->repeats = repeats;
        if (pthread_create(&caller->thread, NULL, call_repeatedly, caller) != 0)
            die("a caller's thread could not be started");
    }
    for (int i = 0; i < caller_count(); i++)
        pthread_join(callers[i].thread, NULL);
}

static void run_with_all_threads(const contestant_t *self, const work_t *work, long repeats) {
    (void)work;
    run_all_callers(self->state, repeats, results()->cores);
}

static void run_with_one_thread(const contestant_t *self, const work_t *work, long repeats) {
    (void)work;
    run_all_callers(self->state, repeats, 1);
}

void run_callers(const shapes_t *list) {
    caller_t *callers = allocate((size_t)caller_count() * sizeof *callers);
    for (int i = 0; i < list->count; i++) {
        for (caller_t *caller = callers; caller < callers + caller_count(); caller++) {
            caller->work = single_work(list->shapes[i], 0);
            caller->contestant = own_contestant(&caller->work);
        }
        lineup_t lineup = {
            .contestants = {{"xd", run_with_all_threads, .state = callers},
                            {"xd, one thread each", run_with_one_thread, .state = callers}},
            .count = 2,
            .threaded = true};
        work_t checked = callers[0].work;
        checked.flops *= caller_count();
        race(&lineup, &checked, xd_gemm_tier(callers[0].contestant.state));
        for (int j = 0; j < caller_count(); j++)
            free_work(&callers[j].work);
    }
    free(callers);
}
