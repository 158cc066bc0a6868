/* A cache file holds the code and then a checksum, which is the digest of the key and the
 * code. The key includes FORMAT, so a stale or foreign file fails the check just as a damaged one
 * does. */
#include "registry/cache/cache.h"

#include "registry/cache/folder.h"
#include "registry/host/descriptors.h"
#include "registry/trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define FORMAT "xd " XD_VERSION " cache 1"

enum { LARGEST_FILE = 64 << 20 };

/* A file's modification time says when it was last used. It is updated at most this often, to spare
 * a shared file system. */
enum { TOUCH_SECONDS = 3600 };

static _Atomic int64_t loaded, compiled, stored;

xd_cache_counts_t xd_cache_counts(void) {
    return (xd_cache_counts_t){loaded, compiled, stored};
}

static xd_digest_t checksum_of(xd_digest_t key, xd_bytes_t code) {
    xd_digest_add(&key, code.data, code.size);
    return key;
}

static bool read_verified(int file, xd_digest_t key, xd_bytes_t *code) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !xd_is_private(&status) ||
        status.st_size < (off_t)sizeof key || status.st_size > LARGEST_FILE)
        return false;
    const size_t size = (size_t)status.st_size;
    const xd_bytes_t found = {malloc(size), size - sizeof key};
    if (!found.data || read(file, found.data, size) != status.st_size ||
        memcmp(found.data + found.size, (xd_digest_t[]){checksum_of(key, found)}, sizeof key) !=
            0) {
        free(found.data);
        return false;
    }
    if (status.st_mtime < time(NULL) - TOUCH_SECONDS)
        futimens(file, NULL);
    *code = found;
    return true;
}

static bool load(const xd_folder_t *folder, const char *name, xd_digest_t key, xd_bytes_t *code) {
    /* O_NONBLOCK, or a FIFO of that name would block the worker for ever. */
    const int file =
        openat(folder->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const bool sound = file >= 0 && read_verified(file, key, code);
    if (file >= 0)
        close(file);
    return sound;
}

/* Writes a temporary file and renames it, so that no reader sees half a file. There is no fsync: a
 * file that a crash of the machine has damaged fails its checksum. */
static bool store(const xd_folder_t *folder, const char *name, xd_digest_t key, xd_bytes_t code,
                  xd_reason_t *reason) {
    xd_digest_t checksum = checksum_of(key, code);
    const size_t size = code.size + sizeof checksum;
    if (!xd_folder_reserve(folder, size, reason))
        return false;
    char temporary[XD_TEMPORARY_NAME_SIZE];
    xd_folder_temporary_name(temporary, name);
    const int file = openat(folder->directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            S_IRUSR | S_IWUSR);
    if (file >= 0) {
        const struct iovec parts[] = {{code.data, code.size}, {&checksum, sizeof checksum}};
        errno = ENOSPC; /* a short write does not set errno */
        const bool whole = writev(file, parts, 2) == (ssize_t)size;
        if (close(file) == 0 && whole &&
            renameat(folder->directory, temporary, folder->directory, name) == 0)
            return true;
    }
    xd_decline(reason, "the kernel cannot be written to the cache: %s", strerror(errno));
    if (file >= 0)
        unlinkat(folder->directory, temporary, 0);
    return false;
}

static void note(const char *name, const char *result, const char *reason) {
    if (xd_tracing_events() && xd_settings()->cache)
        xd_trace_line("cache", NULL, "file=%s result=%s%s%s%s", name, result,
                      *reason ? " reason=\"" : "", reason, *reason ? "\"" : "");
}

/* The arguments of xd_cache_fetch, and what has come of it. */
typedef struct {
    char name[XD_FILE_NAME_SIZE];
    xd_digest_t key;
    xd_compile_fn *compile;
    const void *context;
    xd_bytes_t *code;
    xd_reason_t *reason, unstored;
    bool hit, compile_ran, made, kept;
} fetch_t;

static void run_compile(void *context) {
    fetch_t *f = context;
    f->compile_ran = true;
    f->made = f->compile(f->context, f->code, f->reason);
}

/* Loads the code, or else compiles and stores it. Runs under xd_with_own_descriptors. It holds the
 * key's lock while it compiles, so that other processes wait for the file. */
static void use_folder(void *context) {
    fetch_t *f = context;
    xd_folder_t folder;
    if (!xd_folder_open(&folder, &f->unstored))
        return;
    f->hit = load(&folder, f->name, f->key, f->code);
    if (!f->hit && xd_folder_open_for_writing(&folder, &f->unstored)) {
        xd_folder_claim(&folder, f->key);
        f->hit = load(&folder, f->name, f->key, f->code);
        if (!f->hit)
            xd_with_shared_descriptors(run_compile, f);
        f->kept = f->made && store(&folder, f->name, f->key, *f->code, &f->unstored);
    }
    xd_folder_close(&folder);
}

bool xd_cache_fetch(const char *kind, xd_digest_t key, xd_compile_fn *compile, const void *context,
                    xd_bytes_t *code, xd_reason_t *reason) {
    xd_digest_text(&key, FORMAT);
    fetch_t f = {
        .key = key, .compile = compile, .context = context, .code = code, .reason = reason};
    xd_folder_name(f.name, key, kind);
    if (xd_folder_is_wanted(&f.unstored))
        xd_with_own_descriptors(use_folder, &f, &f.unstored);
    if (!f.hit && !f.compile_ran)
        run_compile(&f);
    loaded += f.hit;
    compiled += f.made;
    stored += f.kept;
    if (f.hit || f.made)
        note(f.name, f.hit ? "loaded" : f.kept ? "stored" : "compiled", f.unstored.text);
    return f.hit || f.made;
}

/* The arguments of xd_cache_revise, and what has come of it. */
typedef struct {
    char name[XD_FILE_NAME_SIZE];
    xd_digest_t key;
    xd_revise_fn *revise;
    void *context;
    xd_bytes_t *code;
    xd_reason_t unstored;
    bool ran, changed, kept;
} revision_t;

static void run_revise(void *context) {
    revision_t *r = context;
    r->ran = true;
    r->changed = r->revise(r->context, r->code);
}

/* Runs under xd_with_own_descriptors. */
static void revise_in_folder(void *context) {
    revision_t *r = context;
    xd_folder_t folder;
    if (!xd_folder_open(&folder, &r->unstored))
        return;
    const bool writable = xd_folder_open_for_writing(&folder, &r->unstored);
    if (writable)
        xd_folder_claim(&folder, r->key);
    load(&folder, r->name, r->key, r->code);
    xd_with_shared_descriptors(run_revise, r);
    r->kept = writable && r->changed && store(&folder, r->name, r->key, *r->code, &r->unstored);
    xd_folder_close(&folder);
}

void xd_cache_revise(const char *kind, xd_digest_t key, xd_revise_fn *revise, void *context,
                     xd_bytes_t *code) {
    xd_digest_text(&key, FORMAT);
    revision_t r = {.key = key, .revise = revise, .context = context, .code = code};
    *code = (xd_bytes_t){NULL, 0};
    xd_folder_name(r.name, key, kind);
    if (xd_folder_is_wanted(&r.unstored))
        xd_with_own_descriptors(revise_in_folder, &r, &r.unstored);
    if (!r.ran)
        run_revise(&r);
    if (r.changed)
        note(r.name, r.kept ? "replaced" : "compiled", r.unstored.text);
}

__attribute__((destructor)) static void summarise(void) {
    const xd_cache_counts_t counts = xd_cache_counts();
    if (counts.loaded + counts.compiled > 0 && xd_settings()->print == XD_PRINT_SUMMARY &&
        xd_settings()->cache)
        xd_trace_line("cache", NULL, "loaded=%" PRId64 " compiled=%" PRId64 " stored=%" PRId64,
                      counts.loaded, counts.compiled, counts.stored);
}
