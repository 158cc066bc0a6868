/* Runs a target once on each file of a folder. Usage: PROGRAM FOLDER */
#include "tests/fuzz/fuzz.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv) {
    DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
    int count = 0;
    const bool entered = folder && chdir(argv[1]) == 0;
    assert(entered);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        static uint8_t data[1 << 16];
        if (*entry->d_name == '.')
            continue;
        const int file = open(entry->d_name, O_RDONLY);
        const ssize_t size = file < 0 ? -1 : read(file, data, sizeof data);
        assert(size >= 0 && size < (ssize_t)sizeof data);
        close(file);
        fprintf(stderr, "%s\n", entry->d_name);
        LLVMFuzzerTestOneInput(data, (size_t)size);
        count++;
    }
    closedir(folder);
    return count == 0;
}
