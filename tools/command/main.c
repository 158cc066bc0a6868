/* The xd command; docs/command.md is its manual. */
#include "command.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *synopsis, *purpose;
    int (*run)(const options_t *options);
    const char *options; /* the options that it takes, by their letters in `known` */
    int least, most;     /* how many arguments it takes */
} command_t;

static const command_t commands[] = {
    {"info", "", "the CPU, the threads, the tiers and their probes, and why any is absent",
     run_info, "", 0, 0},
    {"explain", "SHAPES... [--ir] [--asm] [--ptx]",
     "the gates' verdicts and the timed plans; on request, the code", run_explain, "iap", 1,
     INT_MAX},
    {"bench", "SHAPES... [--blas LIBRARY]...",
     "times your shapes in and out of the cache, against each BLAS that you name", run_bench, "b",
     1, INT_MAX},
    {"warm", "SHAPES...", "compiles their kernels into the disk cache", run_warm, "", 1, INT_MAX},
    {"selftest", "", "checks the results of every tier of this machine", run_selftest, "", 0, 0},
    {"cache", "[clear]", "shows the disk cache, or empties it", run_cache, "", 0, 1},
};

static const struct option known[] = {
    {"ir", no_argument, NULL, 'i'},      {"asm", no_argument, NULL, 'a'},
    {"ptx", no_argument, NULL, 'p'},     {"blas", required_argument, NULL, 'b'},
    {"json", no_argument, NULL, 'j'},    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'}, {NULL, 0, NULL, 0}};

static void print_usage(FILE *out) {
    fputs("usage: xd [--json] COMMAND\n       xd --help | --version\n\n", out);
    for (const command_t *c = commands; c < commands + COUNT(commands); c++)
        fprintf(out, "  %s%s%s\n      %s\n", c->name, *c->synopsis ? " " : "", c->synopsis,
                c->purpose);
    fputs("\nEach of SHAPES is a shape, such as 23x23x23 or 5x13x13 f32 TN beta=0 lda=16; or a\n"
          "solve, such as gesv 8x2 f32; or a file with a list of them or with a trace from\n"
          "XD_GEMM_PRINT; or - for the standard input; or a constant operator in a Matrix Market\n"
          "file, such as div.mtx or div.mtx f32 columns=9 column-major beta=1.\n",
          out);
}

/* Reports a wrong command line, and exits with status 2. */
#define misuse(format, ...) errx(2, format "; see xd --help", __VA_ARGS__)

static const command_t *find_command(const char *name) {
    for (const command_t *c = commands; c < commands + COUNT(commands); c++)
        if (strcmp(c->name, name) == 0)
            return c;
    misuse("there is no command \"%s\"", name);
}

static int run_version(const options_t *options) {
    (void)options;
    say("xd %s\n", xd_version());
    json_text("version", xd_version());
    return 0;
}

static void check_use(const command_t *command, const bool given[], char *const arguments[],
                      int count) {
    for (const struct option *o = known; o->val != 'j'; o++)
        if (given[o->val] && !strchr(command->options, o->val))
            misuse("%s does not take --%s", command->name, o->name);
    if (count < command->least)
        misuse("%s needs a shape, such as 23x23x23, or a file of them", command->name);
    const int most =
        command->run == run_cache && count && strcmp(*arguments, "clear") != 0 ? 0 : command->most;
    if (count > most)
        misuse("%s does not take \"%s\"", command->name, arguments[most]);
}

int main(int argc, char **argv) {
    options_t options = {0};
    bool given[CHAR_MAX] = {false};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":hV", known, NULL)) != -1;) {
        if (option == '?')
            misuse("an option is unknown, near \"%s\"", argv[optind - 1]);
        if (option == ':')
            misuse("%s needs a value", argv[optind - 1]);
        if (option == 'b' && options.library_count == MAX_LIBRARIES)
            misuse("at most %d libraries can race", MAX_LIBRARIES);
        if (option == 'b')
            options.libraries[options.library_count++] = optarg;
        given[option] = true;
    }
    const bool help = given['h'] || (optind < argc && strcmp(argv[optind], "help") == 0);
    if (help || (optind == argc && !given['V'])) {
        print_usage(help ? stdout : stderr);
        return help ? 0 : 2;
    }
    const command_t *command = given['V'] ? NULL : find_command(argv[optind]);
    if (command) {
        options.arguments = argv + optind + 1;
        check_use(command, given, options.arguments, argc - optind - 1);
    }
    options.listings[XD_LISTING_IR] = given['i'];
    options.listings[XD_LISTING_ASSEMBLY] = given['a'];
    options.listings[XD_LISTING_PTX] = given['p'];
    begin_output(given['j']);
    const int status = command ? command->run(&options) : run_version(&options);
    end_output();
    return status;
}
