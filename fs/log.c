#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <fuse_log.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

/* The kernel asks again for each 4 KiB of a damaged page, so a repeat of the last line is dropped for a while too. */
enum { LINE_BYTES = 2048, PERIOD_SECONDS = 5, LINES_IN_A_PERIOD = 100 };

static struct {
    int fd;
    bool debug;
    pthread_mutex_t lock; /* guards all below */
    int stderr_fd;        /* while descriptor 2 is hidden */
    bool serving, detached;
    time_t period;
    unsigned n_lines;
    char last[LINE_BYTES];
} state = {.fd = -1, .stderr_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

static void emit_locked(const char *line)
{
    if (!state.serving || (state.fd < 0 && !state.detached))
        dprintf(state.stderr_fd < 0 ? STDERR_FILENO : state.stderr_fd, "rntuplefs: %s\n", line);
    if (state.fd >= 0) {
        char stamp[32];
        struct tm parts;
        time_t now = time(NULL);
        strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &parts));
        dprintf(state.fd, "%s rntuplefs: %s\n", stamp, line);
    } else if (state.detached) {
        syslog(LOG_WARNING, "%s", line);
    }
}

static bool admit_locked(const char *line)
{
    time_t period = time(NULL) / PERIOD_SECONDS;
    if (period != state.period) {
        state.period = period;
        state.n_lines = 0;
    } else if (strcmp(line, state.last) == 0) {
        return false;
    }
    memcpy(state.last, line, LINE_BYTES);
    if (++state.n_lines == LINES_IN_A_PERIOD + 1)
        emit_locked("too many messages; dropping some");
    return state.n_lines <= LINES_IN_A_PERIOD;
}

__attribute__((format(printf, 1, 0))) static void log_formatted(const char *format, va_list arguments)
{
    char line[LINE_BYTES] = "";
    vsnprintf(line, sizeof line, format, arguments);
    size_t bytes = strlen(line);
    if (bytes && line[bytes - 1] == '\n')
        line[bytes - 1] = '\0';
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < 0x20 || *c == 0x7F)
            *c = '?';
    pthread_mutex_lock(&state.lock);
    if (!state.serving || state.debug || admit_locked(line))
        emit_locked(line);
    pthread_mutex_unlock(&state.lock);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_formatted(format, arguments);
    va_end(arguments);
}

/* libfuse prints some lines in pieces, so its text is passed on as it is while there is a terminal to read it. */
__attribute__((format(printf, 2, 0))) static void log_from_fuse(enum fuse_log_level level, const char *format,
                                                                va_list arguments)
{
    pthread_mutex_lock(&state.lock);
    bool raw = !state.serving || (level == FUSE_LOG_DEBUG && state.fd < 0);
    pthread_mutex_unlock(&state.lock);
    if (raw)
        vdprintf(STDERR_FILENO, format, arguments);
    else
        log_formatted(format, arguments);
}

bool log_open(const char *path, bool debug)
{
    state.debug = debug;
    fuse_set_log_func(log_from_fuse);
    /* The log names files and fields, so it is the owner's alone. */
    if (path && (state.fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0600)) < 0)
        log_line("log file %s: %s", path, strerror(errno));
    return !path || state.fd >= 0;
}

void log_hide_stderr(bool hide)
{
    pthread_mutex_lock(&state.lock);
    int other = hide ? open("/dev/null", O_WRONLY | O_CLOEXEC) : state.stderr_fd;
    state.stderr_fd = hide && other >= 0 ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    if (other >= 0) {
        dup2(other, STDERR_FILENO);
        close(other);
    }
    pthread_mutex_unlock(&state.lock);
}

void log_start_serving(bool detached)
{
    if (detached)
        openlog("rntuplefs", LOG_PID, LOG_DAEMON);
    pthread_mutex_lock(&state.lock);
    state.serving = true;
    state.detached = detached;
    pthread_mutex_unlock(&state.lock);
}
