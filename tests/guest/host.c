#include "tests/guest/host.h"

#include <errno.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

thread_status_t status_of(pid_t thread) {
    thread_status_t result = {.name = ""};
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", (int)thread);
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file)) {
        sscanf(line, "Name: %15s", result.name);
        result.sleeping |= strstr(line, "(sleeping)") != NULL;
        if (strstr(line, "SigBlk:"))
            result.blocks_signals = strtoull(strchr(line, ':') + 1, NULL, 16) >> (SIGTERM - 1) & 1;
        if (strstr(line, "ctxt_switches"))
            result.turns += strtol(strchr(line, ':') + 1, NULL, 10);
    }
    if (file)
        fclose(file);
    return result;
}

/* A thread of xd's has the program's name until it gives itself one, and may be switched out any
 * number of times before that. It differs from the program's own threads by blocking signals, and
 * from a sanitiser's by not sleeping. */
static bool is_starting(pid_t thread, const thread_status_t *status) {
    return thread != gettid() && thread != getpid() && status->blocks_signals &&
           !status->sleeping && strcmp(status->name, status_of(getpid()).name) == 0;
}

static bool has_name(pid_t thread, const char *name) {
    thread_status_t status = status_of(thread);
    for (; is_starting(thread, &status); status = status_of(thread))
        sleep_microseconds(1000);
    return strncmp(status.name, name, strlen(name)) == 0;
}

threads_t threads_named(const char *name) {
    threads_t found = {0};
    glob_t files = {0};
    glob("/proc/self/task/*", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && found.count < MAX_NAMED_THREADS; i++) {
        const pid_t thread = (pid_t)strtol(strrchr(files.gl_pathv[i], '/') + 1, NULL, 10);
        if (has_name(thread, name))
            found.ids[found.count++] = thread;
    }
    globfree(&files);
    return found;
}

cpu_set_t affinity_of(pid_t thread) {
    cpu_set_t mask;
    assert_int_equal(sched_getaffinity(thread, sizeof mask, &mask), 0);
    return mask;
}

static void tell_if_two(void) {
    fputs(xd_get_num_threads() > 1 ? "two" : "one", stderr);
}

bool has_two_cpus(void) {
    const cpu_set_t mask = affinity_of(0);
    return CPU_COUNT(&mask) > 1 && (!XD_THREADS || strcmp(in_child(tell_if_two, NULL), "two") == 0);
}

void multiply_large(void) {
    expect_config_right(dispatch(plain_shape(300, 300, 300), NULL));
}

typedef struct {
    int call;
    atomic_int threads;
} census_t;

static void count_thread(void *element, int row, int col, void *context) {
    static _Thread_local int latest_call;
    census_t *census = context;
    (void)element, (void)row, (void)col;
    if (latest_call != census->call)
        census->threads++;
    latest_call = census->call;
}

int threads_at_work(int wanted) {
    enum { N = 300 };
    static atomic_int calls;
    census_t census;
    xd_gemm_desc_t desc = desc_of(plain_shape(N, N, N), XD_PLACEMENT_HOST);
    desc.epilogue = (xd_epilogue_t){.map = count_thread, .context = &census};
    double(*x)[N * N] = calloc(2, sizeof *x);
    assert_non_null(x);
    int most = 0;
    for (int turn = 0; turn < 100 && (turn < 3 || most < wanted); turn++) {
        census = (census_t){++calls, 0};
        assert_int_equal(xd_gemm(&desc, x[0], x[0], x[1]), XD_OK);
        most = census.threads > most ? census.threads : most;
    }
    free(x);
    return most;
}

const xd_gemm_config_t *start_compiles(int count) {
    static int depth = 20;
    const xd_gemm_config_t *config = NULL;
    for (int i = 0; i < 8 * count; i++)
        config = dispatch(plain_shape(23, 23, depth + i / 8), NULL);
    depth += count;
    return config;
}

void expect_settles_on(const xd_gemm_config_t *config, const char *tier) {
    xd_registry_wait(NULL);
    assert_string_equal(xd_gemm_tier(config), tier);
    expect_config_right(config);
}

void refuse_system_calls(const int numbers[]) {
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    for (; *numbers >= 0; numbers++) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)*numbers, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        assert_int_equal(
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}),
            0);
    }
}
