/* Worker threads. They start when there is work for them and block every signal. */
#pragma once

#include "base/error.h"

/* The CPUs that this process may use. */
unsigned rnt_cpu_count(void);

/* Embedded in whatever the job works on. */
typedef struct rnt_job {
    void (*run)(struct rnt_job *job);
    struct rnt_job *prev, *next;
} rnt_job;

typedef struct rnt_workers rnt_workers;

/* NULL when out of memory. */
rnt_workers *rnt_workers_open(unsigned max_threads);

/* Queues `job`, which is borrowed until its `run` starts. False if there is no thread and none can be started. */
RNT_CHECKED bool rnt_workers_submit(rnt_workers *workers, rnt_job *job);

/* Runs what is still queued and joins the threads. */
void rnt_workers_close(rnt_workers *workers);

typedef rnt_status rnt_task(void *context, size_t index, rnt_error *err);

/* Runs `task` for each index below `n` on up to `n_threads` threads, the caller among them. Indexes are taken in
 * order, and none after a failure; the failure with the lowest index is the result. */
RNT_CHECKED rnt_status rnt_parallel_for(unsigned n_threads, size_t n, rnt_task *task, void *context, rnt_error *err);
