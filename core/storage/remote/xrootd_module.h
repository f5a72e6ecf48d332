/* The C face of the optional module over XRootD's client, which has none of its own. No function blocks on the network
 * or throws. The client cannot take a request back, so a job owns the memory that its requests fill. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The exported rnt_xrootd_module. The number changes with any declaration in this file. */
#define RNT_XROOTD_SYMBOL rnt_xrootd_module_1

typedef struct rnt_xrootd_file rnt_xrootd_file;
typedef struct rnt_xrootd_job rnt_xrootd_job;

typedef enum rnt_xrootd_outcome {
    RNT_XROOTD_OK,
    RNT_XROOTD_MISSING,
    RNT_XROOTD_DENIED,
    RNT_XROOTD_INVALID,
    RNT_XROOTD_UNREACHABLE,
    RNT_XROOTD_TRANSIENT, /* opening the file again may help */
    RNT_XROOTD_NO_MEMORY,
    RNT_XROOTD_FAILED,
} rnt_xrootd_outcome;

typedef struct rnt_xrootd_stat {
    bool known;
    uint64_t bytes, modified, changed, id;
} rnt_xrootd_stat;

typedef struct rnt_xrootd_result {
    rnt_xrootd_outcome outcome; /* of the first request that failed */
    char message[512];
    rnt_xrootd_stat before, after; /* an open sets `before` */
    const char *data;              /* the chunks of a read, back to back */
} rnt_xrootd_result;

typedef struct rnt_xrootd_chunk {
    uint64_t offset;
    uint32_t bytes;
} rnt_xrootd_chunk;

/* The protocol's limits on a vector read. */
#define RNT_XROOTD_MAX_CHUNKS ((size_t)1024)
#define RNT_XROOTD_MAX_CHUNK_BYTES ((size_t)2097136)

/* `wake` is called once, from any thread, when the job is done, unless the job has been released. */
typedef struct rnt_xrootd_waiter {
    void (*wake)(void *context);
    void *context;
    unsigned timeout_seconds;
} rnt_xrootd_waiter;

/* Functions that return a pointer return NULL when out of memory or threads. */
typedef struct rnt_xrootd_module {
    /* Sets the client's limits, for the whole process, and starts its threads. They inherit the signal mask. */
    bool (*start)(unsigned timeout_seconds);
    /* Waits until no request is in flight, for `milliseconds` at most. */
    void (*settle)(unsigned milliseconds);

    rnt_xrootd_job *(*open)(const char *url, rnt_xrootd_waiter waiter);
    /* Sends a stat if `stat_before`, the vector reads and a stat, without waiting in between. */
    rnt_xrootd_job *(*read)(rnt_xrootd_file *file, const rnt_xrootd_chunk *chunks, size_t n_chunks, bool stat_before,
                            rnt_xrootd_waiter waiter);
    /* Of a job that is done. The result lasts as long as the job; the file, of a successful open, is the caller's. */
    const rnt_xrootd_result *(*result)(const rnt_xrootd_job *job);
    rnt_xrootd_file *(*take_file)(const rnt_xrootd_job *job);

    /* Both may be called while requests are in flight. */
    void (*release_job)(rnt_xrootd_job *job);
    void (*release_file)(rnt_xrootd_file *file);
} rnt_xrootd_module;
