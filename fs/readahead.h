/* How far the kernel reads ahead. It has one setting for the whole mount, which only root may change, and a file
 * keeps the value that was in force when it was opened. So the value is set for each file just before that. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct readahead_setting {
    int fd;               /* -1 if the setting is not ours to change */
    pthread_mutex_t lock; /* guards the setting and `kib` */
    uint64_t kib;
} readahead_setting;

#define READAHEAD_INIT ((readahead_setting){.fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER})

void readahead_open(readahead_setting *setting, dev_t device);
void readahead_close(readahead_setting *setting);

/* Sets the fastest value that is at most `limit_bytes`. */
void readahead_set(readahead_setting *setting, uint64_t limit_bytes);
