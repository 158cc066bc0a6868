/* The sets "payback" and "summary": whole runs on one core, with the JIT or the summary against
 * without it. Each run is a new process. The machine's speed drifts by more than the differences
 * that count here, so the two processes of a pair run at the same time on the same core, and each
 * is charged its CPU time, that of the compiler included. They take turns in long slices, as the
 * scheduler would otherwise give the compiler's thread a share of its own. */
#include "sets.h"

#include "../harness/report.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SIZE = 23, MOST_LD = 16 + 20, SLICE_NS = 20000000, TRIAL_ROUNDS = 5000 };

typedef struct {
    const char *name;
    int count; /* of its different calls */
    xd_gemm_shape_t (*shape)(int index);
} program_t;

/* m and n from 1 to 23, as in a block-sparse matrix with many kinds of block. */
static xd_gemm_shape_t many_shapes(int index) {
    return make_shape(XD_DATATYPE_F64, "NN", 1 + index % MOST_SIZE, 1 + index / MOST_SIZE,
                      1 + random_below(MOST_SIZE), 0, 1, 0);
}

static xd_gemm_shape_t many_lds(int index) {
    xd_gemm_shape_t s = make_shape(XD_DATATYPE_F64, "NN", 16, 16, 16, 0, 1, 0);
    s.lda += index % 20;
    s.ldc += index / 20;
    return s;
}

static const program_t programs[] = {{"529 shapes", MOST_SIZE *MOST_SIZE, many_shapes},
                                     {"400 pairs of ld", 400, many_lds}};

/* The body of a run. Each shape comes several times in a row, as from a sorted list of blocks. */
static void call_shapes(const xd_gemm_shape_t shapes[], int count, long rounds) {
    enum { IN_A_ROW = 4 };
    static double a[MOST_LD * MOST_LD], c[MOST_LD * MOST_LD];
    for (int i = 0; i < COUNT(a); i++)
        a[i] = 1;
    while (rounds-- > 0)
        for (const xd_gemm_shape_t *s = shapes; s < shapes + count; s++)
            for (int i = 0; i < IN_A_ROW; i++)
                if (xd_dgemm('N', 'N', s->m, s->n, s->k, 1, a, s->lda, a, s->ldb, 0, c, s->ldc) ||
                    c[0] != s->k)
                    die("%d x %d x %d has failed: %s", s->m, s->n, s->k, xd_last_error());
}

/* How a run is set up. */
typedef struct {
    const char *name;
    const char *cache; /* NULL for a run without the JIT */
    bool summary;
} setup_t;

static const setup_t without_jit = {"no JIT", NULL, false};

/* Starts a run, stopped. xd counted its CPUs before this process was bound to one, so the run poses
 * as a rank on a full node, which has no core to spare. */
static pid_t start_run(const shapes_t *list, long rounds, setup_t setup) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setenv(setup.cache ? "XD_CACHE_DIR" : "XD_GEMM_JIT_MAX", setup.cache ? setup.cache : "0",
               1);
        if (setup.summary &&
            (setenv("XD_GEMM_PRINT", "0", 1) != 0 || !freopen("/dev/null", "w", stderr)))
            exit(1);
        setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "4096", 1);
        raise(SIGSTOP);
        call_shapes(list->shapes, list->count, rounds);
        exit(0);
    }
    if (child < 0 || waitpid(child, NULL, WUNTRACED) != child)
        die("a run cannot be started");
    return child;
}

/* Lets a run go on for a slice. Returns its CPU time in seconds once it has ended, and else 0. */
static double run_slice(pid_t run) {
    struct rusage use;
    int status = 0;
    kill(run, SIGCONT);
    nanosleep(&(struct timespec){0, SLICE_NS}, NULL);
    kill(run, SIGSTOP);
    if (wait4(run, &status, WUNTRACED, &use) != run || (!WIFSTOPPED(status) && status != 0))
        die("a run has failed with status %#x", status);
    return WIFSTOPPED(status) ? 0
                              : (double)(use.ru_utime.tv_sec + use.ru_stime.tv_sec) +
                                    1e-6 * (double)(use.ru_utime.tv_usec + use.ru_stime.tv_usec);
}

static void race_pair(const char *label, const shapes_t *list, long rounds, setup_t own,
                      setup_t peer) {
    const pid_t runs[] = {start_run(list, rounds, own), start_run(list, rounds, peer)};
    row_t row = {.count = 2};
    snprintf(row.names[0], sizeof row.names[0], "%s", own.name);
    snprintf(row.names[1], sizeof row.names[1], "%s", peer.name);
    while (row.seconds[0] == 0 || row.seconds[1] == 0)
        for (int i = 0; i < 2; i++)
            row.seconds[i] = row.seconds[i] > 0 ? row.seconds[i] : run_slice(runs[i]);
    snprintf(row.label, sizeof row.label, "%s", label);
    report_row(&row);
}

/* Returns the CPU time of a run that has the core to itself. */
static double run_alone(const shapes_t *list, long rounds, setup_t setup) {
    const pid_t run = start_run(list, rounds, setup);
    double time = 0;
    while (time == 0)
        time = run_slice(run);
    return time;
}

static void fill_cache(const shapes_t *list, const char *cache) {
    setenv("XD_GEMM_JIT_WARMUP", "1", 1);
    run_alone(list, 1, (setup_t){"xd", cache, false});
    unsetenv("XD_GEMM_JIT_WARMUP");
}

/* Fills `list`, and returns how many rounds over it take a second without the JIT. */
static double list_calls(const program_t *program, shapes_t *list) {
    for (list->count = 0; list->count < program->count; list->count++)
        list->shapes[list->count] = program->shape(list->count);
    return TRIAL_ROUNDS / run_alone(list, TRIAL_ROUNDS, without_jit);
}

static void race_program(const program_t *program, const int seconds[], int count) {
    static shapes_t list;
    const double rate = list_calls(program, &list);
    char label[48];
    for (int i = 0; i < count; i++) {
        char *cache = make_temporary_folder();
        const setup_t with_jit = {"xd", cache, false};
        snprintf(label, sizeof label, "%s, %d s, cold", program->name, seconds[i]);
        race_pair(label, &list, (long)(rate * seconds[i]), with_jit, without_jit);
        if (i == count - 1)
            fill_cache(&list, cache);
        for (int warm = 0; i == count - 1 && warm < 2; warm++) {
            snprintf(label, sizeof label, "%s, %d s, warm", program->name, seconds[warm]);
            race_pair(label, &list, (long)(rate * seconds[warm]), with_jit, without_jit);
        }
        remove_temporary_folder(cache);
    }
}

void run_payback(const shapes_t *shapes) {
    static const int seconds[] = {1, 10, 60};
    (void)shapes;
    for (int i = 0; i < COUNT(programs); i++)
        race_program(&programs[i], seconds, COUNT(seconds));
}

/* The kernels are in the cache, since the faster a program's calls are, the more counting them
 * shows. */
void run_summary(const shapes_t *shapes) {
    enum { SECONDS = 5 };
    static shapes_t list;
    (void)shapes;
    for (int i = 0; i < COUNT(programs); i++) {
        const double rate = list_calls(&programs[i], &list);
        char *cache = make_temporary_folder();
        fill_cache(&list, cache);
        race_pair(programs[i].name, &list, (long)(rate * SECONDS), (setup_t){"xd", cache, true},
                  (setup_t){"no summary", cache, false});
        remove_temporary_folder(cache);
    }
}
