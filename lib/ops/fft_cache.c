/* Each thread keeps its latest plans, so that a hit takes no lock and a fork finds none held. */
#include "lib/ops/fft.h"

#include <pthread.h>
#include <stdlib.h>

/* The latest plan is kept whatever its size. */
enum { KEPT_PLANS = 32, KEPT_BYTES = 64 << 20 };

static _Thread_local xd_fft_plan_t *plans[KEPT_PLANS]; /* the latest first */
static pthread_key_t key;
static bool have_key;

static void free_from(int first) {
    for (int i = first; i < KEPT_PLANS; i++) {
        free(plans[i]);
        plans[i] = NULL;
    }
}

static void at_thread_end(void *unused) {
    (void)unused;
    free_from(0);
}

static void create_key(void) {
    have_key = pthread_key_create(&key, at_thread_end) == 0;
}

static void put_first(xd_fft_plan_t *plan, int hole) {
    for (; hole > 0; hole--)
        plans[hole] = plans[hole - 1];
    plans[0] = plan;
}

static xd_fft_plan_t *add_plan(int n) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    xd_fft_plan_t *plan =
        have_key && pthread_setspecific(key, &key) == 0 ? xd_fft_plan_create(n) : NULL;
    if (!plan)
        return NULL;
    size_t bytes = xd_fft_plan_bytes(plan);
    int kept = 0;
    while (kept < KEPT_PLANS - 1 && plans[kept] &&
           (bytes += xd_fft_plan_bytes(plans[kept])) <= KEPT_BYTES)
        kept++;
    free_from(kept);
    put_first(plan, kept);
    return plan;
}

xd_fft_plan_t *xd_fft_plan_cached(int n) {
    for (int i = 0; i < KEPT_PLANS && plans[i]; i++)
        if (plans[i]->n == n) {
            put_first(plans[i], i);
            return plans[0];
        }
    return add_plan(n);
}
