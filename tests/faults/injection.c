#include "injection.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic call_kind armed_kind;
static atomic_long countdown;

void injection_arm(call_kind kind, long n)
{
    armed_kind = kind;
    countdown = n;
}

bool injection_disarm(void)
{
    return atomic_exchange(&countdown, 0) <= 0;
}

static bool fails(call_kind kind)
{
    if (kind != armed_kind || --countdown != 0)
        return false;
    errno = kind == ALLOCATION ? ENOMEM : EIO;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,performance-no-int-to-ptr) */
#define WRAP(kind, failure, type, name, parameters, arguments)    \
    type __real_##name parameters;                                \
    type __wrap_##name parameters;                                \
    type __wrap_##name parameters                                 \
    {                                                             \
        return fails(kind) ? (failure) : __real_##name arguments; \
    }

/* clang-format off */
WRAP(ALLOCATION, NULL, void *, malloc, (size_t bytes), (bytes))
WRAP(ALLOCATION, NULL, void *, calloc, (size_t n, size_t bytes), (n, bytes))
WRAP(ALLOCATION, NULL, void *, realloc, (void *old, size_t bytes), (old, bytes))
WRAP(ALLOCATION, NULL, char *, strdup, (const char *text), (text))
WRAP(ALLOCATION, -1, int, vasprintf, (char **out, const char *format, va_list list), (out, format, list))
WRAP(ALLOCATION, MAP_FAILED, void *, mmap64, (void *at, size_t bytes, int access, int flags, int fd, off_t offset),
     (at, bytes, access, flags, fd, offset))
WRAP(ALLOCATION, EAGAIN, int, pthread_create, (pthread_t *out, const pthread_attr_t *how, void *(*run)(void *), void *on),
     (out, how, run, on))
WRAP(INPUT_OUTPUT, -1, int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(INPUT_OUTPUT, -1, ssize_t, pread64, (int fd, void *out, size_t bytes, off_t offset), (fd, out, bytes, offset))
WRAP(INPUT_OUTPUT, -1, int, fstat64, (int fd, struct stat *out), (fd, out))
WRAP(INPUT_OUTPUT, -1, int, openat64, (int fd, const char *path, int flags, mode_t mode), (fd, path, flags, mode))
WRAP(INPUT_OUTPUT, NULL, struct dirent *, readdir64, (DIR *stream), (stream))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses,performance-no-int-to-ptr) */
