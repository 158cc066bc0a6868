/* The names of the kernels' files say which are cached. The missed savings are in one file of
 * records, to which each process appends, so that no rank waits for another. Some file systems let
 * two appends overwrite each other; each record therefore has its own check. */
#include "registry/cache/history.h"

#include "registry/base/arith.h"
#include "registry/cache/folder.h"
#include "registry/host/descriptors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FORMAT "xd " XD_VERSION " uses 1"

enum {
    MOST_ADDED = 1024,         /* records from one process */
    MOST_KEPT = 8192,          /* records that stay when the file is rewritten */
    REWRITE_BYTES = 256 << 10, /* a longer file is rewritten, with one record for each kernel */
    MOST_BYTES = 1 << 20,      /* a longer one is not appended to, and the rest is not read */
    LEAST_MISSED = 10000,      /* nanoseconds that are worth a record */
    LEAST_MISSED_IN_ALL = 1000000,
    ID_DIGITS = 16,
};

typedef struct {
    uint64_t id;
    float missed;
    uint32_t check;
} record_t;

typedef struct {
    uint64_t id;
    xd_history_t history;
} entry_t;

typedef struct {
    entry_t *entries; /* once loaded: one for each id, in their order */
    size_t count, room;
    bool long_file;
} list_t;

static list_t known; /* constant once `loaded` */
static atomic_bool loaded;
static _Atomic uint64_t lately_cached[1024];
static record_t added[MOST_ADDED];
static size_t added_count;

static uint32_t check_of(const record_t *record) {
    xd_digest_t digest = {{0}};
    xd_digest_text(&digest, FORMAT);
    xd_digest_add(&digest, record, offsetof(record_t, check));
    return (uint32_t)digest.word[0];
}

/* Without memory, the entry is lost. */
static void append(list_t *list, entry_t entry) {
    if (list->count == list->room) {
        const size_t room = 2 * list->room + 256;
        entry_t *entries = realloc(list->entries, room * sizeof *entries);
        if (!entries)
            return;
        list->entries = entries;
        list->room = room;
    }
    list->entries[list->count++] = entry;
}

/* `kind` ends a file's name. That of a temporary file has further dots. */
static void add_cached(const char *kind, void *list) {
    char *end = NULL;
    const uint64_t id = strtoull(kind, &end, 16);
    if (end == kind + ID_DIGITS && *end == '.' && !strchr(end + 1, '.'))
        append(list, (entry_t){id, {.cached = true}});
}

/* Returns the open file, or -1 unless it is a regular one. */
static int open_records(const xd_folder_t *folder, const char *name, int flags, off_t *size) {
    const int file = openat(folder->directory, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                            S_IRUSR | S_IWUSR);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        *size = status.st_size;
        return file;
    }
    if (file >= 0)
        close(file);
    return -1;
}

/* After damage, it looks for the next record at every byte. */
static void read_records(const xd_folder_t *folder, list_t *list) {
    off_t size = 0;
    const int file = open_records(folder, XD_USES_FILE, O_RDONLY, &size);
    if (file < 0)
        return;
    list->long_file = size > REWRITE_BYTES;
    const size_t wanted = (size_t)xd_min(size, MOST_BYTES);
    char *bytes = malloc(wanted + 1);
    const ssize_t length = bytes ? read(file, bytes, wanted) : 0;
    record_t record;
    for (ssize_t at = 0; at + (ssize_t)sizeof record <= length;) {
        memcpy(&record, bytes + at, sizeof record);
        const bool sound = record.check == check_of(&record) && record.missed > 0;
        if (sound)
            append(list, (entry_t){record.id, {.missed = record.missed}});
        at += sound ? (ssize_t)sizeof record : 1;
    }
    free(bytes);
    close(file);
}

static void read_folder(void *list) {
    xd_folder_t folder;
    if (!xd_folder_open(&folder, &(xd_reason_t){0}))
        return;
    xd_folder_list(&folder, add_cached, list);
    read_records(&folder, list);
    xd_folder_close(&folder);
}

static int by_id(const void *x, const void *y) {
    const uint64_t first = ((const entry_t *)x)->id, second = ((const entry_t *)y)->id;
    return (first > second) - (first < second);
}

static void merge_equal_ids(list_t *list) {
    if (list->count == 0)
        return;
    qsort(list->entries, list->count, sizeof *list->entries, by_id);
    entry_t *last = list->entries;
    for (const entry_t *next = last + 1; next < list->entries + list->count; next++)
        if (next->id == last->id) {
            last->history.missed += next->history.missed;
            last->history.cached |= next->history.cached;
        } else {
            *++last = *next;
        }
    list->count = (size_t)(last + 1 - list->entries);
}

void xd_history_load(void) {
    list_t list = {.entries = NULL};
    xd_with_own_descriptors(read_folder, &list, &(xd_reason_t){0});
    merge_equal_ids(&list);
    free(known.entries);
    known = list;
    loaded = true;
}

bool xd_history_is_loaded(void) {
    return loaded || !xd_folder_is_wanted(&(xd_reason_t){0});
}

xd_history_t xd_history_find(uint64_t id) {
    const entry_t *entry = known.count ? bsearch(&(entry_t){.id = id}, known.entries, known.count,
                                                 sizeof *entry, by_id)
                                       : NULL;
    xd_history_t history = entry ? entry->history : (xd_history_t){0, false};
    history.cached |= lately_cached[id % XD_COUNT(lately_cached)] == id;
    return history;
}

void xd_history_note_cached(uint64_t id) {
    lately_cached[id % XD_COUNT(lately_cached)] = id;
}

const char *xd_history_kind(char out[XD_KIND_SIZE], uint64_t id, const char *kind) {
    snprintf(out, XD_KIND_SIZE, "%0*" PRIx64 ".%s", ID_DIGITS, id, kind);
    return out;
}

void xd_history_add(uint64_t id, double missed) {
    if (missed < LEAST_MISSED)
        return;
    record_t *least = NULL;
    for (record_t *record = added; record < added + added_count; record++) {
        if (record->id == id) {
            record->missed += (float)missed;
            return;
        }
        least = least && least->missed <= record->missed ? least : record;
    }
    if (added_count < MOST_ADDED)
        added[added_count++] = (record_t){id, (float)missed, 0};
    else if (least && least->missed < missed)
        *least = (record_t){id, (float)missed, 0};
}

static bool write_records(const xd_folder_t *folder, const char *name, int flags,
                          record_t records[], size_t count) {
    off_t size = 0;
    const int file = open_records(folder, name, O_WRONLY | O_CREAT | flags, &size);
    if (file < 0)
        return false;
    for (size_t i = 0; i < count; i++)
        records[i].check = check_of(&records[i]);
    const size_t bytes = count * sizeof *records;
    const bool written = size < MOST_BYTES && write(file, records, bytes) == (ssize_t)bytes;
    return close(file) == 0 && written;
}

static int most_missed_first(const void *x, const void *y) {
    const float first = ((const record_t *)x)->missed, second = ((const record_t *)y)->missed;
    return (first < second) - (first > second);
}

/* What other processes have appended since this one has loaded the history is lost. */
static void rewrite(const xd_folder_t *folder) {
    record_t *records = malloc((added_count + known.count) * sizeof *records);
    if (!records)
        return;
    memcpy(records, added, added_count * sizeof *records);
    size_t count = added_count;
    for (size_t i = 0; i < known.count; i++)
        if (!known.entries[i].history.cached)
            records[count++] = (record_t){known.entries[i].id, known.entries[i].history.missed, 0};
    qsort(records, count, sizeof *records, most_missed_first);
    char name[XD_FILE_NAME_SIZE], temporary[XD_TEMPORARY_NAME_SIZE];
    xd_folder_name(name, (xd_digest_t){{0}}, "uses"); /* so that a leftover is trimmed in time */
    xd_folder_temporary_name(temporary, name);
    if (!write_records(folder, temporary, O_EXCL, records, count < MOST_KEPT ? count : MOST_KEPT) ||
        renameat(folder->directory, temporary, folder->directory, XD_USES_FILE) != 0)
        unlinkat(folder->directory, temporary, 0);
    free(records);
}

static void write_to_folder(void *unused) {
    (void)unused;
    xd_folder_t folder;
    if (!xd_folder_open(&folder, &(xd_reason_t){0}))
        return;
    if (loaded && known.long_file)
        rewrite(&folder);
    else
        write_records(&folder, XD_USES_FILE, O_APPEND, added, added_count);
    xd_folder_close(&folder);
}

void xd_history_write(void) {
    double missed = 0;
    for (size_t i = 0; i < added_count; i++)
        missed += added[i].missed;
    xd_reason_t reason;
    if (missed >= LEAST_MISSED_IN_ALL && xd_folder_is_wanted(&reason))
        xd_with_own_descriptors(write_to_folder, NULL, &reason);
    added_count = 0;
}
