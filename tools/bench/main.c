/* xd-bench, which times xd against other libraries, its peers. docs/performance.md gives the
 * method. */
#include "../common/shape_text.h"
#include "peers/peers.h"
#include "sets/operators.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct {
    const char *peers, *json, *svg;
    shapes_t shapes;
    const set_t *sets[64];
    int set_count;
} options;

static void print_usage(void) {
    puts("usage: xd-bench [OPTION]... [SET]...\n"
         "  --peers FOLDER   where the peers' libraries are; else on the library path\n"
         "  --shape SHAPE    instead of the sets' own, as 23x23x23 or 23x23x23,TN,f32; repeatable\n"
         "  --matrix FILE    a Matrix Market file, instead of the sets' own operators; repeatable\n"
         "  --seed NUMBER    of the random shapes; else a fresh one\n"
         "  --pool MB        the size of a batch on a GPU; 512 by default\n"
         "  --json FILE      writes every time that was measured\n"
         "  --svg FILE       writes a chart of every ratio, with a line for each set\n"
         "Sets, all by default:");
    for (const set_t *set = sets; set->name; set++)
        printf("  %-12s %s\n", set->name, set->title);
}

static void add_shape(const char *text) {
    draft_t draft = {0};
    if (!add_words(&draft, text) || !finish_draft(&draft))
        die("--shape %s: %s", text, draft.fault);
    const xd_gemm_shape_t s = draft.shape;
    if (s.datatype > XD_DATATYPE_F32 || s.m > 16384 || s.n > 16384 || s.k > 16384 ||
        s.transa == 'C' || s.transb == 'C' || s.lda > 16384 || s.ldb > 16384 || s.ldc > 16384 ||
        is_given(&draft, FIELD_ALPHA) || is_given(&draft, FIELD_BETA))
        die("--shape %s: a set takes only sizes and leading dimensions up to 16384, N and T, and "
            "f64 or f32",
            text);
    if (options.shapes.count == COUNT(options.shapes.shapes) / 2)
        die("too many shapes");
    options.shapes.shapes[options.shapes.count++] = s;
}

static void add_matrix(const char *path) {
    static int count;
    if (count == MAX_MATRIX_FILES)
        die("too many matrices");
    matrix_files[count++] = path;
}

static void add_set(const char *name) {
    const set_t *set = sets;
    while (set->name && strcmp(set->name, name) != 0)
        set++;
    if (!set->name || options.set_count == COUNT(options.sets))
        die("no set is called %s; see --help", name);
    options.sets[options.set_count++] = set;
}

static size_t read_megabytes(const char *text) {
    char *end = NULL;
    const long megabytes = strtol(text, &end, 10);
    if (*end || megabytes < 1 || megabytes > 4096)
        die("--pool %s: expected a whole number from 1 to 4096", text);
    return (size_t)megabytes << 20;
}

static void read_options(int argc, char **argv) {
    static const struct option known[] = {{"peers", required_argument, NULL, 'p'},
                                          {"shape", required_argument, NULL, 'm'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"pool", required_argument, NULL, 'b'},
                                          {"json", required_argument, NULL, 'j'},
                                          {"svg", required_argument, NULL, 'g'},
                                          {"matrix", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    results()->seed = (unsigned long)time(NULL);
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        char *end = NULL;
        switch (option) {
        case 'p': options.peers = optarg; break;
        case 'm': add_shape(optarg); break;
        case 'o': add_matrix(optarg); break;
        case 's': results()->seed = strtoul(optarg, &end, 10); break;
        case 'b': gpu_pool_bytes = read_megabytes(optarg); break;
        case 'j': options.json = optarg; break;
        case 'g': options.svg = optarg; break;
        case 'h': print_usage(); exit(0);
        default: die("see --help");
        }
        if (end && (*end || end == optarg))
            die("--seed %s: expected a whole number", optarg);
    }
    for (int i = optind; i < argc; i++)
        add_set(argv[i]);
    for (const set_t *set = sets; optind == argc && set->name; set++)
        add_set(set->name);
}

static void print_banner(const set_t *unused) {
    (void)unused;
    require(xd_isa());
    snprintf(results()->cpu, sizeof results()->cpu, "%s", cpu_name());
    snprintf(results()->isa, sizeof results()->isa, "%s", xd_isa());
    printf("xd %s on %s, %s, %d cores; seed %lu\n", xd_version(), results()->cpu, xd_isa(),
           results()->cores, results()->seed);
    open_peers(options.peers, true);
}

static void run_set(const set_t *set) {
    setenv("XD_CACHE", "0", 1);
    if (set->setting)
        putenv((char *)set->setting);
    if (!set->gpu)
        setenv("XD_GEMM_GPU_THRESHOLD", "1000000000000000", 1);
    unsetenv("XD_NUM_THREADS");
    open_peers(options.peers, false);
    set_threads(set->threaded ? results()->cores : 1);
    if (!set->threaded && !set->gpu) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET((size_t)sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    seed_random(results()->seed);
    shapes_t *list = &options.shapes;
    if (list->count == 0 && set->shapes)
        add_listed(list, set->shapes);
    if (list->count == 0 && set->generate)
        set->generate(list);
    begin_set(set->name, set->title);
    if (set->gpu && !has_gpu(set->gpu))
        return;
    if (set->run)
        set->run(list);
    for (int i = 0; set->race && i < list->count; i++)
        set->race(set, list->shapes[i]);
}

/* Calls body(set) in a child process, so that each set has its own settings and registry. */
static void in_own_process(void (*body)(const set_t *), const set_t *set) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        body(set);
        exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        die("%s failed with status %#x", set ? set->name : "the start", status);
}

static void print_ratio(double ratio, double target) {
    char note[24] = "";
    if (target > 0)
        snprintf(note, sizeof note, "(%s %.2f)", ratio >= target ? "meets" : "MISSES", target);
    printf("%5.2fx %-14s", ratio, note);
}

static void summarise(void) {
    printf("\n%-12s %-21s%-21s%s\n", "set", "geometric mean", "least", "on");
    for (int i = 0; i < options.set_count; i++) {
        const set_t *set = options.sets[i];
        const summary_t v = summary_of(set->name);
        if (v.count == 0)
            continue;
        printf("%-12s ", set->name);
        const bool wide = set->avx512.least > 0 && strcmp(results()->isa, "avx512") == 0;
        const targets_t targets = wide ? set->avx512 : (targets_t){set->mean, set->least};
        print_ratio(v.mean, targets.mean);
        print_ratio(v.least, targets.least);
        puts(v.worst->label);
        if (v.mean < targets.mean && v.bound > 0)
            printf("%-12s %5.2fx at the roof\n", "", v.bound);
    }
}

/* Does nothing if `path` is NULL. If `writer` is NULL, only checks that the file can be written, so
 * that a bad path fails before the run instead of after it. */
static void write_file(const char *path, void (*writer)(FILE *)) {
    if (!path)
        return;
    FILE *file = fopen(path, writer ? "w" : "a");
    if (file && writer)
        writer(file);
    if (!file || fclose(file) != 0)
        die("cannot write %s: %s", path, strerror(errno));
    if (writer)
        printf("Wrote %s\n", path);
}

int main(int argc, char **argv) {
    read_options(argc, argv);
    write_file(options.json, NULL);
    write_file(options.svg, NULL);
    results()->cores = core_count();
    in_own_process(print_banner, NULL);
    for (int i = 0; i < options.set_count; i++) {
        printf("\n[%d/%d] %s: ", i + 1, options.set_count, options.sets[i]->name);
        in_own_process(run_set, options.sets[i]);
    }
    summarise();
    write_file(options.json, write_json);
    write_file(options.svg, write_chart);
    return 0;
}
