#include "registry/base/openmp.h"

#include "registry/base/loaded.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* Python's wheels each bring their own copy. Further ones are not asked. */
enum { MAX_RUNTIMES = 16 };

typedef struct {
    int (*in_parallel)(void), (*max_threads)(void);
    int (*proc_bind)(void), (*places)(void), (*place_size)(int);
    void (*place_cpus)(int, int *);
    int (*known_threads)(void *); /* only LLVM's and Intel's runtime have it */
} runtime_t;

/* Weak references load nothing. They also find a runtime that is linked statically, though maybe
 * only some of its functions. */
__attribute__((weak)) int omp_in_parallel(void), omp_get_max_threads(void), omp_get_proc_bind(void),
    omp_get_num_places(void), omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *ids);
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) int __kmpc_global_num_threads(void *location);

static const runtime_t linked = {
    omp_in_parallel,         omp_get_max_threads,    omp_get_proc_bind,        omp_get_num_places,
    omp_get_place_num_procs, omp_get_place_proc_ids, __kmpc_global_num_threads};

/* Guards `found`. A fork waits for it, and so for the loader's list to be unlocked. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile sig_atomic_t locking; /* this thread holds `lock`, or is about to */

static struct {
    uint64_t changes; /* the loads and unloads that the loader had made at the latest search */
    int count;
    runtime_t runtimes[MAX_RUNTIMES];
    bool places_read[MAX_RUNTIMES];
    xd_cpu_set_t places;
    int place_cpus;
} found;

/* Nearly any call starts LLVM's runtime, which then creates a file in /dev/shm and ends the process
 * if it meets a second copy. So that is left to the host. */
static bool is_started(const runtime_t *runtime) {
    return runtime->in_parallel && (!runtime->known_threads || runtime->known_threads(NULL) > 0);
}

bool xd_in_linked_openmp_region(void) {
    return is_started(&linked) && linked.in_parallel();
}

static int add_runtime(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    int (*in_parallel)(void) = (int (*)(void))xd_exported_function(object, "omp_in_parallel");
    if (in_parallel && in_parallel != linked.in_parallel)
        found.runtimes[found.count++] = (runtime_t){
            in_parallel,
            (int (*)(void))xd_exported_function(object, "omp_get_max_threads"),
            (int (*)(void))xd_exported_function(object, "omp_get_proc_bind"),
            (int (*)(void))xd_exported_function(object, "omp_get_num_places"),
            (int (*)(int))xd_exported_function(object, "omp_get_place_num_procs"),
            (void (*)(int, int *))xd_exported_function(object, "omp_get_place_proc_ids"),
            (int (*)(void *))xd_exported_function(object, "__kmpc_global_num_threads")};
    return found.count == MAX_RUNTIMES;
}

static void find_runtimes(uint64_t changes) {
    found.changes = changes;
    found.count = 0;
    found.runtimes[found.count++] = linked;
    dl_iterate_phdr(add_runtime, NULL);
    for (int i = 0; i < found.count; i++)
        found.places_read[i] = false;
}

static void read_places(const runtime_t *runtime) {
    static int ids[XD_MAX_CPUS];
    if (!runtime->proc_bind || !runtime->places || !runtime->place_size || !runtime->place_cpus ||
        !runtime->proc_bind())
        return;
    for (int place = 0, places = runtime->places(); place < places; place++) {
        const int size = runtime->place_size(place);
        if (size > XD_MAX_CPUS)
            continue;
        runtime->place_cpus(place, ids);
        for (int i = 0; i < size; i++)
            CPU_SET_S((size_t)ids[i], sizeof found.places, found.places.mask);
    }
    found.place_cpus = CPU_COUNT_S(sizeof found.places, found.places.mask);
}

static void ask(int index, xd_openmp_t *answer) {
    const runtime_t *runtime = &found.runtimes[index];
    answer->in_parallel |= runtime->in_parallel() != 0;
    const int most = runtime->max_threads && !answer->in_parallel ? runtime->max_threads() : 0;
    if (most > 0 && (answer->max_threads == 0 || most < answer->max_threads))
        answer->max_threads = most;
    if (!found.places_read[index])
        read_places(runtime);
    found.places_read[index] = true;
}

/* LLVM's runtime sets the affinity of a thread when that first asks it. The main thread would get
 * the same at its first parallel region, but another one may have nothing to do with OpenMP. */
__attribute__((noinline)) static void ask_and_keep_affinity(int index, xd_openmp_t *answer) {
    xd_cpu_set_t before, after;
    const bool keep = gettid() != getpid() && sched_getaffinity(0, sizeof before, before.mask) == 0;
    ask(index, answer);
    if (keep && sched_getaffinity(0, sizeof after, after.mask) == 0 &&
        !CPU_EQUAL_S(sizeof before, before.mask, after.mask))
        sched_setaffinity(0, sizeof before, before.mask);
}

/* A callback of dl_iterate_phdr for its first object alone. While it runs, no runtime is unmapped.
 */
static int ask_all(struct dl_phdr_info *first, size_t size, void *result) {
    static _Thread_local bool asked_llvm;
    xd_openmp_t *answer = result;
    (void)size;
    if (found.count == 0 || found.changes != first->dlpi_adds + first->dlpi_subs)
        find_runtimes(first->dlpi_adds + first->dlpi_subs);
    for (int i = 0; i < found.count; i++) {
        if (!is_started(&found.runtimes[i]))
            continue;
        if (found.runtimes[i].known_threads && !asked_llvm) {
            ask_and_keep_affinity(i, answer);
            asked_llvm = !answer->in_parallel;
        } else {
            ask(i, answer);
        }
    }
    return 1;
}

/* A signal handler that has interrupted this function is told to stay on its own thread. */
static xd_openmp_t ask_under_lock(xd_cpu_set_t *places) {
    xd_openmp_t answer = {.in_parallel = locking};
    if (locking)
        return answer;
    locking = true;
    pthread_mutex_lock(&lock);
    dl_iterate_phdr(ask_all, &answer);
    answer.place_cpus = found.place_cpus;
    if (places)
        *places = found.places;
    pthread_mutex_unlock(&lock);
    locking = false;
    answer.max_threads = answer.in_parallel ? 0 : answer.max_threads;
    return answer;
}

xd_openmp_t xd_ask_openmp(void) {
    return ask_under_lock(NULL);
}

bool xd_openmp_places(xd_cpu_set_t *cpus) {
    return ask_under_lock(cpus).place_cpus > 0;
}

/* A fork from a signal handler may find its own thread in ask_under_lock. */
static void before_fork(void) {
    if (locking++ == 0)
        pthread_mutex_lock(&lock);
}

static void after_fork(void) {
    if (locking == 1)
        pthread_mutex_unlock(&lock);
    locking--;
}

/* A fork runs the handlers that were registered last first. With this priority it takes `lock`
 * after the registry's, as does a thread that starts the worker. */
__attribute__((constructor(101))) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork);
}
