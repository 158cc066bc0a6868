/* The sets that time xd's threads: on short products, and in a program with threads of its own. */
#include "../harness/own.h"
#include "../peers/peers.h"
#include "sets.h"

#include <pthread.h>
#include <stdlib.h>

enum { CALLERS_PER_CORE = 4 };

void race_medium(const set_t *set, xd_gemm_shape_t shape) {
    work_t work = single_work(shape, 0);
    lineup_t lineup = {{own_contestant(&work)}, 1, .threaded = set->threaded};
    add_gemm(&lineup, OPENBLAS, &work);
    race(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
}

/* A thread of the calling program, with operands of its own. */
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

void race_callers(const set_t *set, xd_gemm_shape_t shape) {
    caller_t *callers = allocate((size_t)caller_count() * sizeof *callers);
    for (caller_t *caller = callers; caller < callers + caller_count(); caller++) {
        caller->work = single_work(shape, 0);
        caller->contestant = own_contestant(&caller->work);
    }
    lineup_t lineup = {{{"xd", run_with_all_threads, .state = callers},
                        {"xd, one thread each", run_with_one_thread, .state = callers}},
                       2,
                       .threaded = set->threaded};
    /* The race checks and frees the first caller's work, which stands for the flops of all. */
    callers[0].work.flops *= caller_count();
    race(&lineup, &callers[0].work, xd_gemm_tier(callers[0].contestant.state));
    for (int i = 1; i < caller_count(); i++)
        free_work(&callers[i].work);
    free(callers);
}
