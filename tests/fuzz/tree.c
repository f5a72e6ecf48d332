/* A whole file: its tree is built and all views are read, alone or chained to a fixture with a like schema. */
#include "target.h"
#include "walk.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char path[64];
    snprintf(path, sizeof path, "/dev/shm/rntuplefs-fuzz-%d", getpid());
    save_file(path, data, bytes);
    /* Byte 20 lies in a part of a bare container that is skipped. */
    unsigned choice = bytes > 20 ? data[20] : 0;
    const char *sources[] = {path, choice & 2 ? path : RNT_FIXTURES_DIR "/chain/a.root"};
    rnt_options options = {.threads = 1, .pool_bytes = choice & 4 ? 4096 : 0, .missing_zero = choice & 8};
    walk_sources(sources, 1 + (choice & 1), &options, &(walk){.max_file_bytes = 16384, .read_bytes = 1021});
    unlink(path);
    return 0;
}
