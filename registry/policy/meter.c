#include "registry/policy/meter.h"

#include "registry/base/clock.h"
#include "registry/base/float_bits.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    /* The mean nanoseconds from one sample to the next. A sample misses the cache several times,
     * and one for the summary also reads the clock. The summary must tell the times of a short run,
     * so a thread takes its first EARLY_SAMPLES more often, and the later ones less. */
    PERIOD = 1 << 17,
    EARLY_PERIOD = 1 << 15,
    LATE_PERIOD = 1 << 19,
    EARLY_SAMPLES = 4096,
    NUMBERS = 1 << 16, /* of meters in a process; later ones use their shared counters */
    /* A sample that takes this many times its estimate, plus a margin, was interrupted. Its time is
     * dropped, since it would stand for hundreds of uses that ran undisturbed. The more uses a
     * sample stands for, the smaller is the margin. */
    INTERRUPTED = 16,
};

xd_counters_t xd_counters[1 << XD_COUNTERS_BITS];
_Atomic(void *) xd_tally_owner;

void xd_meter_set_up(xd_meter_t *meter, double cost, bool summarised) {
    static _Atomic uint64_t numbered;
    const uint64_t number = summarised ? ++numbered : 0;
    meter->weight = (uint32_t)xd_min(INT32_MAX, (int64_t)xd_integer_part(cost));
    meter->summarised = summarised;
    meter->number = number < NUMBERS ? (uint32_t)number : 0;
}

/* The first thread that comes to these counters gets their `uses`, which are never freed. A later
 * thread at its address takes them over. */
static void claim(xd_counters_t *counters) {
    void *nobody = NULL;
    if (counters->owner || !atomic_compare_exchange_strong(&counters->owner, &nobody, counters))
        return;
    const int callers_errno = errno;
    void *uses = mmap(NULL, NUMBERS * sizeof(uint64_t), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = callers_errno;
    if (uses == MAP_FAILED)
        return;
    counters->uses = uses;
    counters->owner = __builtin_thread_pointer();
    atomic_compare_exchange_strong(&xd_tally_owner, &(void *){NULL}, __builtin_thread_pointer());
}

/* The samples that this thread has taken for the summary. */
static _Thread_local uint64_t samples;

static uint64_t period_of(const xd_meter_t *meter) {
    return !meter->summarised ? PERIOD : samples < EARLY_SAMPLES ? EARLY_PERIOD : LATE_PERIOD;
}

static uint64_t stands_for(const xd_meter_t *meter, uint64_t uses) {
    const uint64_t period = period_of(meter);
    return uses * meter->weight >= period ? uses : (period + meter->weight / 2) / meter->weight;
}

/* The time from a sample to the next. It varies, or a program with a cycle of shapes could have the
 * same one sampled each time. */
static uint64_t draw_period(const xd_meter_t *meter) {
    static _Thread_local uint64_t random;
    random = random * 6364136223846793005U + 1442695040888963407U;
    samples += meter->summarised;
    return period_of(meter) / 2 + ((random >> 32) & (period_of(meter) - 1));
}

uint64_t xd_tally_sample(xd_tally_t *tally, const xd_meter_t *meter) {
    const uint64_t uses = tally->uses, since = uses - tally->sampled;
    tally->sampled = uses;
    tally->next = uses + draw_period(meter) / (meter->weight + 1);
    return since;
}

uint64_t xd_meter_sample(xd_meter_t *meter, uint64_t uses) {
    xd_counters_t *counters = xd_own_counters();
    if (meter->summarised)
        claim(counters);
    if (meter->summarised && !xd_count_privately(counters, meter, uses))
        atomic_fetch_add_explicit(&meter->shared_uses, uses, memory_order_relaxed);
    const uint64_t time = uses * meter->weight;
    if (time >= period_of(meter))
        return uses;
    uint64_t left = atomic_load_explicit(&counters->left, memory_order_relaxed);
    const bool sampled = time >= left;
    if (sampled)
        left += draw_period(meter);
    atomic_store_explicit(&counters->left, left > time ? left - time : 0, memory_order_relaxed);
    return sampled ? stands_for(meter, uses) : 0;
}

void xd_meter_add_time(xd_meter_t *meter, uint64_t uses, int64_t nanoseconds) {
    const int64_t before = xd_now_ns(), reading = xd_now_ns() - before;
    const uint64_t time = (uint64_t)xd_max(1, nanoseconds - reading), all = stands_for(meter, uses);
    const uint64_t margin = (uint64_t)EARLY_PERIOD * EARLY_PERIOD / period_of(meter);
    if (all > uses && time > INTERRUPTED * uses * meter->weight + margin)
        return;
    meter->timed_uses += all;
    meter->timed_ns += all > uses ? time * all / uses : time;
}

uint64_t xd_meter_uses(const xd_meter_t *meter) {
    uint64_t uses = meter->shared_uses;
    for (size_t i = 0; i < XD_COUNT(xd_counters) && meter->number; i++) {
        const _Atomic uint64_t *own = xd_counters[i].uses;
        uses += own ? own[meter->number] : 0;
    }
    return uses;
}
