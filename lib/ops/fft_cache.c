/* Each thread caches its latest plans, so that a hit takes no lock and a forked child inherits no
 * held lock. */
#include "lib/ops/fft.h"

#include "registry/base/signals.h"

#include <stdlib.h>

/* The latest plan is kept whatever its size. */
enum { KEPT_PLANS = 32, KEPT_BYTES = 64 << 20 };

static _Thread_local xd_fft_plan_t *plans[KEPT_PLANS]; /* the latest first */
static _Thread_local volatile sig_atomic_t loans; /* open loans; only the outermost uses `plans` */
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
    static xd_once_t once;
    xd_once(&once, create_key);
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

xd_fft_plan_t *xd_fft_plan_take(int n) {
    const bool nested = loans++ > 0;
    atomic_signal_fence(memory_order_seq_cst);
    for (int i = 0; !nested && i < KEPT_PLANS && plans[i]; i++)
        if (plans[i]->n == n) {
            put_first(plans[i], i);
            return plans[0];
        }
    sigset_t before;
    xd_block_signals(&before);
    xd_fft_plan_t *plan = nested ? xd_fft_plan_create(n) : add_plan(n);
    loans -= !plan;
    xd_restore_signals(&before);
    return plan;
}

void xd_fft_plan_return(xd_fft_plan_t *plan) {
    atomic_signal_fence(memory_order_seq_cst);
    if (--loans == 0)
        return;
    sigset_t before;
    xd_block_signals(&before);
    free(plan);
    xd_restore_signals(&before);
}
