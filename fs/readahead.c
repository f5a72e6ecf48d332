#include "readahead.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Two requests of the largest size that FUSE allows. Half of it is 5% slower, and more is no faster. */
#define FASTEST_KIB 2048

void readahead_open(readahead_setting *setting, dev_t device)
{
    char path[64];
    snprintf(path, sizeof path, "/sys/class/bdi/%u:%u/read_ahead_kb", major(device), minor(device));
    setting->fd = device ? open(path, O_WRONLY | O_CLOEXEC) : -1;
}

void readahead_close(readahead_setting *setting)
{
    if (setting->fd >= 0)
        close(setting->fd);
}

void readahead_set(readahead_setting *setting, uint64_t limit_bytes)
{
    uint64_t kib = limit_bytes / 1024 < FASTEST_KIB ? limit_bytes / 1024 : FASTEST_KIB;
    pthread_mutex_lock(&setting->lock);
    if (setting->fd >= 0 && kib != setting->kib) {
        char text[24];
        int bytes = snprintf(text, sizeof text, "%" PRIu64, kib);
        setting->kib = pwrite(setting->fd, text, (size_t)bytes, 0) == bytes ? kib : 0;
    }
    pthread_mutex_unlock(&setting->lock);
}
