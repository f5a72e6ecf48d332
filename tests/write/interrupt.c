/* Counts the calls by which a process changes a file, and acts at call number $INTERRUPT_AT, from 1. With
 * $INTERRUPT_HOW set to "kill", the process dies there; with "full", that call and all later writes find no space.
 * Either way a long write gets halfway. With $INTERRUPT_NAMED set, the filesystem has no files without a name. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SECTOR_BYTES = 512 };

static bool is_due(void)
{
    static atomic_long n_calls;
    const char *at = getenv("INTERRUPT_AT");
    return at && ++n_calls >= atol(at);
}

static int interrupt(void)
{
    const char *how = getenv("INTERRUPT_HOW");
    if (how && strcmp(how, "kill") == 0)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite64(int fd, const void *data, size_t bytes, off64_t offset)
{
    if (!is_due())
        return syscall(SYS_pwrite64, fd, data, bytes, offset);
    if (bytes > SECTOR_BYTES)
        syscall(SYS_pwrite64, fd, data, bytes / 2, offset);
    return interrupt();
}

int fsync(int fd)
{
    return is_due() ? interrupt() : (int)syscall(SYS_fsync, fd);
}

int openat64(int directory, const char *path, int flags, ...)
{
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = nameless || flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (nameless && getenv("INTERRUPT_NAMED")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return (int)syscall(SYS_openat, directory, path, flags, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
