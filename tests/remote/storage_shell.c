/* Lets a test call the storage layer, so that it decides exactly which ranges are read and when.
 *
 * Usage: storage_shell TIMEOUT_SECONDS [TOKEN_HOST...]
 * Each line of input is a command, with tabs between its words, and runs on a thread of its own:
 *   open URL                        gives the size, mode, host, and the CRC-32 of the head
 *   read SOURCE [OFFSET BYTES]...   gives the transactions, retries, and the CRC-32 of all the bytes
 *   cancel
 *   locate URL REGION [ENDPOINT]    gives the web address of an s3:// URL
 * Commands are numbered from 0, and SOURCE is the number of an open. A reply is "NUMBER STATUS RESULT-OR-MESSAGE". */
#include "storage/remote/remote.h"
#include "storage/remote/s3.h"

#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

enum { MAX_COMMANDS = 8192 };

typedef struct command {
    pthread_t thread;
    char *line, *rest;
    rnt_storage *_Atomic storage;
} command;

static command commands[MAX_COMMANDS];
static rnt_storages storages;

static const char *next_word(command *self)
{
    return strsep(&self->rest, "\t");
}

static uint64_t next_number(command *self)
{
    return strtoull(next_word(self), NULL, 10);
}

static rnt_status run_open(command *self, rnt_error *reply)
{
    rnt_storage *storage;
    RNT_TRY(rnt_storage_open(&storages, next_word(self), &storage, reply));
    self->storage = storage;
    return rnt_fail(reply, RNT_OK, "%" PRIu64 " %u %" PRIuPTR " %" PRIu32, storage->bytes, storage->access.mode,
                    (uintptr_t)storage->host, libdeflate_crc32(0, storage->ends[0].data, storage->ends[0].bytes));
}

static rnt_status run_read(command *self, rnt_error *reply)
{
    rnt_storage *storage = commands[next_number(self)].storage;
    RNT_AUTO_BUF list = {0};
    while (self->rest) {
        rnt_range range = {.offset = next_number(self)};
        range.bytes = next_number(self);
        range.data = malloc(range.bytes); /* apart, so that a sanitizer sees an overrun */
        if (!range.data || !RNT_BUF_PUSH(&list, range))
            abort();
    }
    rnt_range *ranges = list.data;
    size_t n_ranges = RNT_BUF_COUNT(&list, rnt_range);
    rnt_counters counters = {0};
    rnt_status status = storage->ops->read(storage, ranges, n_ranges, &counters, reply);
    uint32_t crc = 0;
    for (size_t i = 0; i < n_ranges; i++) {
        crc = status == RNT_OK ? libdeflate_crc32(crc, ranges[i].data, ranges[i].bytes) : 0;
        free(ranges[i].data);
    }
    RNT_TRY(status);
    return rnt_fail(reply, RNT_OK, "%" PRIu64 " %" PRIu64 " %" PRIu32, rnt_counters_get(&counters, RNT_N_TRANSACTION),
                    rnt_counters_get(&counters, RNT_N_RETRY), crc);
}

static rnt_status run_locate(command *self, rnt_error *reply)
{
    const char *url = next_word(self), *region = next_word(self);
    RNT_AUTO_BUF located = {0};
    RNT_TRY(rnt_s3_locate(url, next_word(self), region, &located, reply));
    return rnt_fail(reply, RNT_OK, "%s", (char *)located.data);
}

static void *run_command(void *argument)
{
    command *self = argument;
    const char *verb = next_word(self);
    rnt_error reply = {""};
    rnt_status status = RNT_OK;
    if (strcmp(verb, "open") == 0)
        status = run_open(self, &reply);
    else if (strcmp(verb, "read") == 0)
        status = run_read(self, &reply);
    else if (strcmp(verb, "locate") == 0)
        status = run_locate(self, &reply);
    else
        rnt_remote_cancel(storages.remote);
    printf("%td %d %s\n", self - commands, status, reply.message);
    fflush(stdout);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    rnt_options options = {.timeout_seconds = (unsigned)strtoul(argv[1], NULL, 10),
                           .token_hosts = (const char *const *)argv + 2};
    if (rnt_storages_init(&storages, &options, NULL) != RNT_OK || chdir("/") != 0) /* as a daemon does */
        return 1;
    command *end = commands;
    for (size_t room = 0; getline(&end->line, &room, stdin) > 0; room = 0) {
        end->line[strcspn(end->line, "\n")] = '\0';
        end->rest = end->line;
        if (pthread_create(&end->thread, NULL, run_command, end) != 0 || ++end == commands + MAX_COMMANDS)
            abort();
    }
    for (command *each = commands; each < end; each++)
        pthread_join(each->thread, NULL);
    for (command *each = commands; each <= end; each++) {
        rnt_storage_close(each->storage);
        free(each->line);
    }
    rnt_storages_clear(&storages);
    return 0;
}
