#include "registry/host/cgroup.h"

#include "registry/base/arith.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Neither a cancellation point, nor inherited by a program that another thread starts. */
static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "rce")
                                                                         : NULL;
}

/* Number `index` on a file's first line. 0 if it has none there, as for "max". */
static int64_t read_number(const char *folder, const char *name, int index) {
    char line[64], *rest = line;
    int64_t number = 0;
    FILE *file = open_in(folder, name);
    if (file && fgets(line, sizeof line, file))
        for (int i = 0; i <= index; i++)
            number = strtoll(rest, &rest, 10);
    if (file)
        fclose(file);
    return number;
}

/* For limits of which 0 is none. */
static int64_t stricter(int64_t x, int64_t y) {
    return x && y ? xd_min(x, y) : x + y;
}

static int64_t quota_of(const char *group, bool unified) {
    const int64_t quota = read_number(group, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return 0;
    const int64_t period = read_number(group, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return period > 0 ? (quota - 1) / period + 1 : 0;
}

/* The kernel names a group so if it lies outside the process's cgroup namespace. */
static bool leads_upwards(const char *group) {
    return strncmp(group, "/..", 3) == 0 && (group[3] == '\0' || group[3] == '/');
}

/* `root` is the group that is mounted at `mount_point`; a container sees nothing above it. */
static int64_t quota_under(const char *mount_point, const char *root, const char *group,
                           bool unified) {
    const size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    char path[PATH_MAX];
    if (strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/') ||
        leads_upwards(group + hidden) ||
        snprintf(path, sizeof path, "%s%s/", mount_point, group + hidden) >= PATH_MAX)
        return 0;
    int64_t least = 0;
    for (char *end; (end = strrchr(path + strlen(mount_point), '/'));) {
        *end = '\0';
        least = stricter(least, quota_of(path, unified));
    }
    return least;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* mountinfo writes a blank or a backslash in a path as a backslash and three octal digits. */
static char *unescaped(char *path) {
    for (char *at = path; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
        *at = (char)strtol((char[]){at[1], at[2], at[3], '\0'}, NULL, 8);
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return path;
}

/* A line is "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS". */
static int64_t quota_by_mount(char *line, const char *group, bool unified) {
    enum { ROOT = 3, MOUNT_POINT = 4, TYPE = 1, OPTIONS = 3, FIELDS = 5 };
    char *tail = strstr(line, " - "), *before[FIELDS], *after[FIELDS];
    if (!tail)
        return 0;
    *tail++ = '\0';
    for (int i = 0; i < FIELDS; i++) {
        before[i] = strsep(&line, " ");
        after[i] = strsep(&tail, " \n");
    }
    if (!before[MOUNT_POINT] || !after[OPTIONS] ||
        strcmp(after[TYPE], unified ? "cgroup2" : "cgroup") != 0 ||
        !(unified || lists_cpu(after[OPTIONS])))
        return 0;
    return quota_under(unescaped(before[MOUNT_POINT]), unescaped(before[ROOT]), group, unified);
}

/* A line is "NUMBER:CONTROLLERS:GROUP". That of version 2 lists no controllers. */
static int64_t quota_by_membership(char *line, const char *process) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":"), *mount = NULL;
    const char *group = strsep(&line, "\n");
    const bool unified = group && !*controllers;
    FILE *mounts =
        unified || (group && lists_cpu(controllers)) ? open_in(process, "mountinfo") : NULL;
    if (!mounts)
        return 0;
    int64_t least = 0;
    for (size_t size = 0; getline(&mount, &size, mounts) > 0;)
        least = stricter(least, quota_by_mount(mount, group, unified));
    free(mount);
    fclose(mounts);
    return least;
}

int xd_cgroup_cpus(const char *process) {
    FILE *memberships = open_in(process, "cgroup");
    if (!memberships)
        return 0;
    int64_t least = 0;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, memberships) > 0;)
        least = stricter(least, quota_by_membership(line, process));
    free(line);
    fclose(memberships);
    return (int)xd_min(least, INT_MAX);
}
