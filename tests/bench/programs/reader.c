/* Times the reading of column files. Prints seconds, from the first open to the last byte, then each file's sum.
 * Usage: reader MODE BLOCK_BYTES N FILE...
 *   read, mmap, backwards: one file after another, in N threads that each take their share of every file
 *   lockstep:              a block at a time from the file that is furthest behind
 *   random:                N blocks of each file */
#include "sums.h"

#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FILES = 256, MAX_THREADS = 1024 };

static const char *mode;
static size_t block_bytes, count, n_files, n_threads;
static char **paths;
static _Atomic uint64_t sums[MAX_FILES];

typedef struct column {
    size_t index, width, bytes, n_blocks;
    int fd;
    uint64_t sum;
} column;

static bool is_mode(const char *name)
{
    return strcmp(mode, name) == 0;
}

static size_t width_of(const char *path)
{
    return fnmatch("*.@(?64|offsets*|index)", path, FNM_EXTMATCH) == 0 ? 8 : fnmatch("*.?32", path, 0) == 0 ? 4 : 1;
}

static column open_column(size_t index)
{
    struct stat status;
    int fd = open(paths[index], O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(1, "%s", paths[index]);
    size_t bytes = (size_t)status.st_size;
    return (column){index, width_of(paths[index]), bytes, (bytes + block_bytes - 1) / block_bytes, fd, 0};
}

static void close_column(const column *file)
{
    sums[file->index] += file->sum;
    close(file->fd);
}

/* `map` is the whole file, or NULL to read into `buffer`. */
static void take_block(column *file, size_t block, const char *map, char *buffer)
{
    size_t offset = block * block_bytes;
    size_t bytes = file->bytes - offset < block_bytes ? file->bytes - offset : block_bytes;
    if (!map && pread(file->fd, buffer, bytes, (off_t)offset) != (ssize_t)bytes)
        err(1, "%s: reading at %zu", paths[file->index], offset);
    file->sum += sum_elements(map ? map + offset : buffer, bytes, file->width);
}

static void read_in_order(column *file, size_t share, char *buffer)
{
    char *map = is_mode("mmap") ? mmap(NULL, file->bytes, PROT_READ, MAP_SHARED, file->fd, 0) : NULL;
    if (map == MAP_FAILED)
        err(1, "%s: mmap", paths[file->index]);
    bool backwards = is_mode("backwards");
    for (size_t i = file->n_blocks * share / n_threads; i < file->n_blocks * (share + 1) / n_threads; i++)
        take_block(file, backwards ? file->n_blocks - 1 - i : i, map, buffer);
    if (map)
        munmap(map, file->bytes);
}

static void read_randomly(column *file, char *buffer)
{
    uint64_t state = 0;
    for (size_t i = 0; i < count && file->bytes >= block_bytes; i++)
        take_block(file, next_block(&state, file->bytes / block_bytes), NULL, buffer);
}

static void read_in_lockstep(char *buffer)
{
    static column files[MAX_FILES];
    static size_t done[MAX_FILES];
    size_t n_steps = 0;
    for (size_t i = 0; i < n_files; i++) {
        files[i] = open_column(i);
        n_steps = files[i].n_blocks > n_steps ? files[i].n_blocks : n_steps;
    }
    for (size_t step = 1; step <= n_steps; step++)
        for (size_t i = 0; i < n_files; i++)
            if (done[i] * n_steps < step * files[i].n_blocks)
                take_block(&files[i], done[i]++, NULL, buffer);
    for (size_t i = 0; i < n_files; i++)
        close_column(&files[i]);
}

static void *read_share(void *share)
{
    char *buffer = aligned_alloc(4096, block_bytes);
    if (!buffer)
        err(1, "allocating a block");
    bool lockstep = is_mode("lockstep");
    if (lockstep)
        read_in_lockstep(buffer);
    for (size_t i = 0; i < n_files && !lockstep; i++) {
        column file = open_column(i);
        if (is_mode("random"))
            read_randomly(&file, buffer);
        else
            read_in_order(&file, *(size_t *)share, buffer);
        close_column(&file);
    }
    free(buffer);
    return NULL;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc < 5 || fnmatch("@(read|mmap|backwards|lockstep|random)", argv[1], FNM_EXTMATCH) != 0)
        errx(2, "usage: reader read|mmap|backwards|lockstep|random BLOCK_BYTES N FILE...");
    mode = argv[1];
    block_bytes = strtoul(argv[2], NULL, 10);
    count = strtoul(argv[3], NULL, 10);
    paths = argv + 4;
    n_files = (size_t)argc - 4;
    n_threads = is_mode("random") || is_mode("lockstep") ? 1 : count;
    if (!block_bytes || block_bytes % 4096 || !n_threads || n_threads > MAX_THREADS || n_files > MAX_FILES)
        errx(2, "expected blocks of whole pages, 1 to %d threads and at most %d files", MAX_THREADS, MAX_FILES);

    static pthread_t threads[MAX_THREADS];
    static size_t shares[MAX_THREADS];
    double start = now();
    for (size_t i = 1; i < n_threads; i++) {
        shares[i] = i;
        if (pthread_create(&threads[i], NULL, read_share, &shares[i]) != 0)
            errx(1, "cannot start a thread");
    }
    read_share(&shares[0]);
    for (size_t i = 1; i < n_threads; i++)
        pthread_join(threads[i], NULL);
    printf("%.6f", now() - start);
    for (size_t i = 0; i < n_files; i++)
        printf(" %llu", (unsigned long long)sum_add(0, sums[i], width_of(paths[i])));
    putchar('\n');
}
