#include "common.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t state = 1;

void *allocate(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, 64, bytes ? bytes : 1) != 0)
        die("out of memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void seed_random(uint64_t seed) {
    state = seed;
}

static uint64_t next_random(void) {
    state = state * 2862933555777941757 + 3037000493;
    return state ^ state >> 29;
}

int random_below(int limit) {
    return (int)((next_random() >> 32) * (uint64_t)limit >> 32);
}

double random_real(void) {
    return (double)(int64_t)next_random() * 0x1p-63;
}

static int compare(const void *x, const void *y) {
    const double a = *(const double *)x, b = *(const double *)y;
    return (a > b) - (a < b);
}

double median(double values[], int count) {
    qsort(values, (size_t)count, sizeof values[0], compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

const char *cpu_name(void) {
    static char cpu[96];
    static const char *const keys[] = {"model name\t", "cpu family\t", "model\t", "CPU part\t"};
    static const char *const labels[] = {"", ", family ", " model ", "part "};
    char found[COUNT(keys)][64] = {""};
    FILE *info = fopen("/proc/cpuinfo", "r");
    for (char line[256]; info && fgets(line, sizeof line, info) && *line != '\n';)
        for (int i = 0; i < COUNT(keys); i++) {
            const char *value = strstr(line, ": ");
            if (value && strncmp(line, keys[i], strlen(keys[i])) == 0)
                snprintf(found[i], sizeof found[i], "%s%.*s", labels[i],
                         (int)strcspn(value + 2, "\n\"'<&\\"), value + 2);
        }
    if (info)
        fclose(info);
    snprintf(cpu, sizeof cpu, "%.48s%.14s%.14s%.14s", found[0], found[1], found[2], found[3]);
    return cpu;
}

int core_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

char *make_temporary_folder(void) {
    char *path = strdup("/tmp/xd-XXXXXX");
    if (!path || !mkdtemp(path))
        die("no temporary folder can be made");
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void remove_temporary_folder(char *path) {
    nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    free(path);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash + 1 + ((const unsigned char *)bytes)[i]) * 0x9e3779b97f4a7c15 ^ hash >> 29;
    return hash;
}
