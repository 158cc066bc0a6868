#include "registry/cache/folder.h"

#include "registry/base/arith.h"
#include "registry/base/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "xd-"
#define LEDGER PREFIX "ledger"

enum { KEY_DIGITS = 32, BLOCK = 4096, LOCK_TIMEOUT_MS = 5000 };

bool xd_is_private(const struct stat *file) {
    return (file->st_uid == geteuid() || file->st_uid == 0) &&
           !(file->st_mode & (S_IWGRP | S_IWOTH));
}

/* Creates a folder and its missing parents. On failure, errno says why. */
static bool make_folders(const char *folder) {
    char path[XD_PATH_SIZE];
    for (size_t end = 1; folder[end - 1]; end++) {
        if (folder[end] && folder[end] != '/')
            continue;
        memcpy(path, folder, end);
        path[end] = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

bool xd_folder_is_wanted(xd_reason_t *reason) {
    const xd_settings_t *settings = xd_settings();
    if (!XD_CACHE || !settings->cache)
        return xd_decline(reason, XD_CACHE ? "XD_CACHE=0 turns the cache off"
                                           : "xd was built without the cache");
    return *settings->cache_folder ||
           xd_decline(reason, "this user has no home folder; set XD_CACHE_DIR");
}

bool xd_folder_open(xd_folder_t *folder, xd_reason_t *reason) {
    const xd_settings_t *settings = xd_settings();
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    *folder = (xd_folder_t){-1, -1};
    if (!xd_folder_is_wanted(reason))
        return false;
    folder->directory = open(settings->cache_folder, flags);
    if (folder->directory < 0 && errno == ENOENT && make_folders(settings->cache_folder))
        folder->directory = open(settings->cache_folder, flags);
    if (folder->directory < 0)
        return xd_decline(reason, "the cache's folder cannot be opened: %s", strerror(errno));
    struct stat status;
    if (fstat(folder->directory, &status) == 0 && xd_is_private(&status))
        return true;
    xd_folder_close(folder);
    return xd_decline(reason, "others can write to the cache's folder, which would let them run "
                              "code here; it must be yours, and have chmod go-w");
}

bool xd_folder_open_for_writing(xd_folder_t *folder, xd_reason_t *reason) {
    folder->ledger = openat(folder->directory, LEDGER, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                            S_IRUSR | S_IWUSR);
    return folder->ledger >= 0 ||
           xd_decline(reason, "the cache's folder cannot be written: %s", strerror(errno));
}

void xd_folder_close(xd_folder_t *folder) {
    if (folder->ledger >= 0) {
        /* A child that was forked meanwhile would keep the locks alive. */
        fcntl(folder->ledger, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
        close(folder->ledger);
    }
    if (folder->directory >= 0)
        close(folder->directory);
    *folder = (xd_folder_t){-1, -1};
}

/* Locks one byte of the ledger, or gives up after LOCK_TIMEOUT_MS. Locks only save work and keep
 * the total exact, so a file system without them is no error. */
static void lock_byte(const xd_folder_t *folder, int64_t offset) {
    struct flock byte = {.l_type = F_WRLCK, .l_start = offset, .l_len = 1};
    for (int waited = 0;
         waited < LOCK_TIMEOUT_MS && fcntl(folder->ledger, F_OFD_SETLK, &byte) != 0 &&
         (errno == EAGAIN || errno == EACCES);
         waited++)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
}

void xd_folder_claim(const xd_folder_t *folder, xd_digest_t key) {
    lock_byte(folder, 1 + (int64_t)(key.word[0] >> 34)); /* byte 0 guards the total */
}

void xd_folder_name(char name[XD_FILE_NAME_SIZE], xd_digest_t key, const char *kind) {
    snprintf(name, XD_FILE_NAME_SIZE, PREFIX "%016" PRIx64 "%016" PRIx64 ".%s", key.word[1],
             key.word[0], kind);
}

void xd_folder_temporary_name(char temporary[XD_TEMPORARY_NAME_SIZE], const char *name) {
    struct timespec now; /* threads on other machines may have the same id */
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(temporary, XD_TEMPORARY_NAME_SIZE, "%s.%d.%ld", name, (int)gettid(), now.tv_nsec);
}

static bool is_ours(const char *name) {
    const size_t key = strlen(PREFIX);
    return strncmp(name, PREFIX, key) == 0 &&
           strspn(name + key, "0123456789abcdef") == KEY_DIGITS && name[key + KEY_DIGITS] == '.' &&
           strlen(name) < XD_FILE_NAME_SIZE;
}

typedef struct {
    int64_t used, bytes;
    char name[XD_FILE_NAME_SIZE];
} file_t;

static DIR *open_listing(const xd_folder_t *folder) {
    const int descriptor = openat(folder->directory, ".", O_RDONLY | O_CLOEXEC);
    DIR *listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!listing && descriptor >= 0)
        close(descriptor);
    return listing;
}

void xd_folder_list(const xd_folder_t *folder, void (*visit)(const char *kind, void *context),
                    void *context) {
    DIR *listing = open_listing(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_ours(entry->d_name))
            visit(entry->d_name + strlen(PREFIX) + KEY_DIGITS + 1, context);
    if (listing)
        closedir(listing);
}

static bool next_file(const xd_folder_t *folder, DIR *listing, file_t *file) {
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_ours(entry->d_name) &&
            fstatat(folder->directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISDIR(status.st_mode)) {
            file->used = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
            file->bytes = xd_round_up(status.st_size, BLOCK);
            memcpy(file->name, entry->d_name, strlen(entry->d_name) + 1);
            return true;
        }
    return false;
}

xd_usage_t xd_folder_usage(const xd_folder_t *folder) {
    xd_usage_t usage = {0, 0};
    DIR *listing = open_listing(folder);
    for (file_t file; listing && next_file(folder, listing, &file); usage.files++)
        usage.bytes += file.bytes;
    if (listing)
        closedir(listing);
    return usage;
}

static int newest_first(const void *x, const void *y) {
    const int64_t first = ((const file_t *)x)->used, second = ((const file_t *)y)->used;
    return (first < second) - (first > second);
}

/* Keeps the most recently used files that fit in `room` bytes, and removes the others. Returns the
 * bytes kept, or -1 with errno. */
static int64_t trim(const xd_folder_t *folder, int64_t room) {
    const size_t most = (size_t)xd_folder_usage(folder).files;
    file_t *files = malloc((most + 1) * sizeof *files);
    DIR *listing = files ? open_listing(folder) : NULL;
    int64_t kept = listing ? 0 : -1;
    size_t count = 0;
    while (listing && count < most && next_file(folder, listing, &files[count]))
        count++;
    if (listing) {
        closedir(listing);
        qsort(files, count, sizeof *files, newest_first);
    }
    for (size_t i = 0; i < count && kept >= 0; i++) {
        if ((room -= files[i].bytes) > 0)
            kept += files[i].bytes;
        else if (unlinkat(folder->directory, files[i].name, 0) != 0 && errno != ENOENT)
            kept = -1;
    }
    free(files);
    return kept;
}

/* The ledger holds the total size and its bitwise complement. If they disagree, the files are
 * counted afresh. */
static int64_t read_total(const xd_folder_t *folder) {
    int64_t pair[2];
    const bool whole = pread(folder->ledger, pair, sizeof pair, 0) == sizeof pair;
    return whole && pair[0] == ~pair[1] && pair[0] >= 0 ? pair[0] : xd_folder_usage(folder).bytes;
}

static bool write_total(const xd_folder_t *folder, int64_t total) {
    const int64_t pair[] = {total, ~total};
    return pwrite(folder->ledger, pair, sizeof pair, 0) == sizeof pair;
}

bool xd_folder_reserve(const xd_folder_t *folder, size_t size, xd_reason_t *reason) {
    const int64_t cap = xd_settings()->cache_bytes, bytes = xd_round_up((int64_t)size, BLOCK);
    if (bytes > cap)
        return xd_decline(reason, "the kernel is larger than XD_CACHE_MB");
    lock_byte(folder, 0);
    int64_t total = read_total(folder);
    if (total > cap - bytes) /* trim to 3/4 of the cap, so that the folder is seldom listed */
        total = trim(folder, cap / 4 * 3 - bytes);
    return (total >= 0 && write_total(folder, total + bytes)) ||
           xd_decline(reason, "no room can be made in the cache: %s", strerror(errno));
}

bool xd_folder_clear(const xd_folder_t *folder, xd_reason_t *reason) {
    lock_byte(folder, 0);
    unlinkat(folder->directory, XD_USES_FILE, 0);
    return (trim(folder, 0) == 0 && ftruncate(folder->ledger, 0) == 0) ||
           xd_decline(reason, "the cache cannot be cleared: %s", strerror(errno));
}
