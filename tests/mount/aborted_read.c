/* Ends the reads of /dev/fuse with ECONNABORTED, as the kernel does when an unmount overtakes a request. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int fd, void *data, size_t bytes)
{
    ssize_t result = syscall(SYS_read, fd, data, bytes);
    if (result < 0 && errno == ENODEV)
        errno = ECONNABORTED;
    return result;
}
