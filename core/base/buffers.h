/* Memory for pages. Large buffers come straight from the kernel and go back to it, so that the process holds no
 * more than the pool has counted; the last few are kept, because fresh memory costs as much as decoding into it.
 * Thread-safe. */
#pragma once

#include <pthread.h>
#include <stddef.h>

typedef struct rnt_buffers {
    size_t max_idle_bytes;
    pthread_mutex_t lock;         /* guards all below */
    struct rnt_idle_buffer *idle; /* the latest first */
    size_t idle_bytes;
    char *fresh; /* mapped and not yet handed out */
    size_t fresh_bytes;
} rnt_buffers;

/* Frees all that is not taken. */
void rnt_buffers_clear(rnt_buffers *buffers);

/* What a buffer of `bytes` bytes really takes. */
size_t rnt_buffer_capacity(size_t bytes);

/* NULL when out of memory. */
void *rnt_buffer_take(rnt_buffers *buffers, size_t bytes);

/* `bytes` is what the buffer was taken with, and `cpu` the one that filled it, which gets it back if possible: where
 * two CPUs share no cache, writing over each other's buffers makes decoding a third slower. Accepts NULL. */
void rnt_buffer_give(rnt_buffers *buffers, void *buffer, size_t bytes, int cpu);

/* Has the kernel back fresh memory now. Others may be writing to it meanwhile. */
void rnt_buffer_populate(void *data, size_t bytes);
