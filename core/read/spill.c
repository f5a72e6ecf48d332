#include "read/spill.h"

#include "base/scope.h"

#include <fcntl.h>
#include <sys/mman.h>

void *rnt_spill(const void *data, size_t bytes)
{
    const char *folder = secure_getenv("TMPDIR");
    /* /tmp is often held in memory. */
    RNT_AUTO_CLOSE int fd =
        open(folder && *folder ? folder : "/var/tmp", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    for (size_t done = 0; done < bytes;) {
        ssize_t written = fd < 0 ? -1 : write(fd, (const char *)data + done, bytes - done);
        if (written <= 0)
            return NULL;
        done += (size_t)written;
    }
    void *mapping = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

void rnt_spill_rest(void *mapping, size_t bytes)
{
    madvise(mapping, bytes, MADV_DONTNEED);
}

void rnt_spill_close(void *mapping, size_t bytes)
{
    munmap(mapping, bytes);
}
