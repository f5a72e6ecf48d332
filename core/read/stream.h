/* Tells sequential readers of a file from random ones. Several may share the file, each somewhere else in it, and the
 * kernel's requests for one of them may arrive a little out of order. Thread-safe. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct rnt_stream {
    uint64_t start, end;   /* of its latest read */
    uint64_t streak_bytes; /* read in sequence so far */
    unsigned n_reads;
    bool backward;
} rnt_stream;

typedef struct rnt_streams {
    pthread_mutex_t lock;  /* guards all below */
    rnt_stream recent[32]; /* the latest first */
} rnt_streams;

#define RNT_STREAMS_INIT ((rnt_streams){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Notes a read. True if it belongs to a sequence, which `out` then describes. */
bool rnt_streams_note(rnt_streams *streams, uint64_t offset, uint64_t bytes, rnt_stream *out);
