#include "tests/support/test.h"

#include <ftw.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 64, SMALL_STACK = 64 << 10, CHILD_SECONDS = 240 };

bool is_sanitised(void) {
    return XD_SANITISED;
}

int by_effort(int light, int usual, int full) {
    if (is_sanitised() || getenv("XD_TEST_LIGHT"))
        return light;
    return getenv("XD_TEST_FULL") ? full : usual;
}

uint64_t random_bits(void) {
    static _Thread_local uint64_t state;
    if (state == 0) {
        const char *seed = getenv("XD_TEST_SEED");
        state = seed ? strtoull(seed, NULL, 0) * 2 + 1 : 2027;
    }
    uint64_t bits = 0;
    for (int half = 0; half < 2; half++) {
        state = state * 0xd1342543de82ef95 + 1;
        bits = bits << 32 | state >> 32;
    }
    return bits;
}

int random_between(int least, int most) {
    return least + (int)(random_bits() % (uint64_t)(most - least + 1));
}

void expect_text(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is missing from:\n%s", part, text);
}

int count_lines_with(const char *text, const char *part) {
    int count = 0;
    for (; text && (text = strstr(text, part)); text = strchr(text, '\n'))
        count++;
    return count;
}

long process_status(const char *key) {
    FILE *status = fopen("/proc/self/status", "r");
    long value = -1;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    if (status)
        fclose(status);
    assert_true(value >= 0);
    return value;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_tree(const char *path) {
    nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void sleep_microseconds(long microseconds) {
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

typedef struct {
    void (*body)(int number, void *context);
    void *context;
    int number;
    pthread_barrier_t *start;
} thread_t;

static void *thread_main(void *argument) {
    const thread_t *thread = argument;
    pthread_barrier_wait(thread->start);
    thread->body(thread->number, thread->context);
    return NULL;
}

static void run(void (*body)(int, void *), void *context, int count, const pthread_attr_t *how) {
    pthread_t ids[MAX_THREADS];
    thread_t threads[MAX_THREADS];
    pthread_barrier_t start;
    assert_in_range(count, 1, MAX_THREADS);
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        threads[i] = (thread_t){body, context, i, &start};
        assert_int_equal(pthread_create(&ids[i], how, thread_main, &threads[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
    pthread_barrier_destroy(&start);
}

void run_threads(void (*body)(int, void *), void *context, int count) {
    run(body, context, count, NULL);
}

__attribute__((weak)) bool emulates_vectors(void) {
    return false;
}

void run_on_small_stack(void (*body)(int, void *), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* Sanitisers and emulated vectors swell every frame, and some systems have a larger minimum. */
    const size_t least = (size_t)sysconf(_SC_THREAD_STACK_MIN);
    const size_t size = is_sanitised() || emulates_vectors() ? 32 * SMALL_STACK : SMALL_STACK;
    assert_int_equal(pthread_attr_setstacksize(&attributes, size > least ? size : least), 0);
    run(body, context, 1, &attributes);
    pthread_attr_destroy(&attributes);
}

static _Noreturn void be_child(void (*body)(void), va_list settings, int errors) {
    dup2(errors, STDERR_FILENO);
    /* Otherwise cmocka would go on with the next test in the child. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
    for (int i = 0; i < COUNT(caught); i++)
        signal(caught[i], SIG_DFL);
    for (char *setting; (setting = va_arg(settings, char *));)
        putenv(setting);
    alarm(CHILD_SECONDS);
    body();
    exit(0);
}

const char *in_child(void (*body)(void), ...) {
    static char text[1 << 20];
    FILE *errors = tmpfile();
    if (!errors)
        abort();
    fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    va_list settings;
    va_start(settings, body);
    if (child == 0)
        be_child(body, settings, fileno(errors));
    va_end(settings);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    const ssize_t length = pread(fileno(errors), text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    fclose(errors);
    if (status != 0) /* cmocka cuts a long message short, and the cause is at the end */
        fail_msg("the child ended with status %#x:\n%s", status,
                 text + (length > 900 ? length - 900 : 0));
    return text;
}

/* XD_TEST_BODY, which names the body by its distance from start_new_program. Unlike its address,
 * that is the same wherever the program is loaded. */
static char new_program_body[64];

void prepare_new_program(void (*body)(void)) {
    snprintf(new_program_body, sizeof new_program_body, "XD_TEST_BODY=%" PRIuPTR,
             (uintptr_t)body - (uintptr_t)start_new_program);
}

void start_new_program(void) {
    putenv(new_program_body);
    execl("/proc/self/exe", "test", NULL);
    fail_msg("%s", "the program cannot be started again");
}

void resume_new_program(void) {
    const char *distance = getenv("XD_TEST_BODY");
    if (!distance)
        return;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    ((void (*)(void))((uintptr_t)start_new_program + strtoull(distance, NULL, 10)))();
    exit(0);
}

void expect_clean_exit(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

void forget_thread_settings(void) {
    static const char *const names[] = {
        "XD_NUM_THREADS", "OMP_NUM_THREADS",      "OMP_THREAD_LIMIT", "OMP_PLACES",
        "OMP_PROC_BIND",  "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",  "BLIS_NUM_THREADS"};
    for (int i = 0; i < COUNT(names); i++)
        unsetenv(names[i]);
}

const char *write_under(const char *root, const char *name, const char *text) {
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    if (!file) {
        fail_msg("%s cannot be written", path);
        return path;
    }
    for (; *text; text++)
        if (*text == '@')
            fputs(root, file);
        else
            fputc(*text, file);
    fclose(file);
    return path;
}
