#include "registry/host/openmp.h"

#include "registry/host/affinity.h"
#include "registry/host/loaded.h"
#include "registry/host/thread.h"

#include <stdatomic.h>
#include <unistd.h>

/* Python's wheels each bring their own copy. Further ones are not asked. */
enum { MAX_RUNTIMES = 16, MAX_LLVM_RUNTIMES = 4 };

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

/* The runtimes other than `linked`, guarded by the lock of dl_iterate_phdr. ThreadSanitizer cannot
 * see that lock, so each thread that holds it also reads `changes` first and writes it last. */
static struct {
    _Atomic uint64_t
        changes; /* the loads and unloads that the loader had made at the latest search */
    atomic_int count;
    runtime_t runtimes[MAX_RUNTIMES];
} found;

/* Nearly any call starts LLVM's runtime, which then creates a file in /dev/shm and ends the process
 * if it meets a second copy. So that is left to the host. */
static bool is_started(const runtime_t *runtime) {
    return runtime->in_parallel && (!runtime->known_threads || runtime->known_threads(NULL) > 0);
}

bool xd_in_linked_openmp_region(void) {
    return !xd_on_own_thread() && is_started(&linked) && linked.in_parallel();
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

/* The first runtime that has places is the one that bound the main thread. One that is loaded after
 * that sees only the main thread's CPUs. */
static void read_places(const runtime_t *runtime) {
    static atomic_flag reading = ATOMIC_FLAG_INIT;
    static xd_cpu_set_t cpus;
    static int ids[XD_MAX_CPUS];
    if (xd_job_has_places() || !runtime->proc_bind || !runtime->places || !runtime->place_size ||
        !runtime->place_cpus || !runtime->proc_bind())
        return;
    const int places = runtime->places();
    if (places <= 0 || atomic_flag_test_and_set(&reading))
        return;
    for (int place = 0; place < places; place++) {
        const int size = runtime->place_size(place);
        if (size > XD_MAX_CPUS)
            continue;
        runtime->place_cpus(place, ids);
        for (int i = 0; i < size; i++)
            CPU_SET_S((size_t)ids[i], sizeof cpus, cpus.mask);
    }
    if (CPU_COUNT_S(sizeof cpus, cpus.mask) > 0)
        xd_set_job_places(&cpus);
}

/* Reads the runtime's places and, unless `answer` is NULL, merges its state into `answer`. */
static void ask(const runtime_t *runtime, xd_openmp_t *answer) {
    read_places(runtime);
    if (!answer)
        return;
    answer->in_parallel |= runtime->in_parallel() != 0;
    const int most = runtime->max_threads && !answer->in_parallel ? runtime->max_threads() : 0;
    if (most > 0 && (answer->max_threads == 0 || most < answer->max_threads))
        answer->max_threads = most;
}

/* LLVM's runtime sets the affinity of a thread when that first asks it outside a parallel region.
 * The main thread would get the same at its first region, but another one may have nothing to do
 * with OpenMP. */
static void ask_llvm(const runtime_t *runtime, xd_openmp_t *answer) {
    static _Thread_local bool settled;
    xd_cpu_set_t before, after;
    const bool keep =
        !settled && gettid() != getpid() && sched_getaffinity(0, sizeof before, before.mask) == 0;
    ask(runtime, answer);
    if (keep && sched_getaffinity(0, sizeof after, after.mask) == 0 &&
        !CPU_EQUAL_S(sizeof before, before.mask, after.mask))
        sched_setaffinity(0, sizeof before, before.mask);
    settled |= answer != NULL;
}

typedef struct {
    xd_openmp_t *answer;
    int llvm_count;
    runtime_t llvm[MAX_LLVM_RUNTIMES];
} survey_t;

/* Runs for the first loaded object alone, and so just once under the lock of dl_iterate_phdr. GNU's
 * runtimes are asked here, where none can be unloaded. LLVM's may wait, and are only listed. */
static int survey_runtimes(struct dl_phdr_info *first, size_t size, void *context) {
    survey_t *survey = context;
    const uint64_t changes = first->dlpi_adds + first->dlpi_subs;
    (void)size;
    if (found.changes != changes) {
        found.count = 0;
        dl_iterate_phdr(add_runtime, NULL);
    }
    for (const runtime_t *runtime = found.runtimes; runtime < found.runtimes + found.count;
         runtime++)
        if (!runtime->known_threads)
            ask(runtime, survey->answer);
        else if (is_started(runtime) && survey->llvm_count < MAX_LLVM_RUNTIMES)
            survey->llvm[survey->llvm_count++] = *runtime;
    atomic_store_explicit(&found.changes, changes, memory_order_release);
    return 1;
}

static void ask_all(xd_openmp_t *answer) {
    if (xd_on_own_thread())
        return;
    if (is_started(&linked))
        (linked.known_threads ? ask_llvm : ask)(&linked, answer);
    survey_t survey = {.answer = answer};
    if (!xd_visit_loaded_objects(survey_runtimes, &survey) && answer)
        answer->in_parallel |= found.count > 0; /* they cannot be asked, so assume the worst */
    for (int i = 0; i < survey.llvm_count; i++)
        ask_llvm(&survey.llvm[i], answer);
}

xd_openmp_t xd_ask_openmp(void) {
    xd_openmp_t answer = {false, 0};
    ask_all(&answer);
    return answer;
}

void xd_find_openmp_places(void) {
    if (!xd_job_has_places())
        ask_all(NULL);
}
