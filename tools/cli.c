#include "cli.h"

#include "progress.h"
#include "text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int pending_signal;

#define FORMAT_AT(err, start, format)                                                           \
    do {                                                                                        \
        va_list arguments;                                                                      \
        va_start(arguments, format);                                                            \
        vsnprintf((err)->message + (start), sizeof(err)->message - (start), format, arguments); \
        va_end(arguments);                                                                      \
    } while (0)

rnt_status cli_fail(rnt_error *err, rnt_status status, const char *format, ...)
{
    FORMAT_AT(err, 0, format);
    return status;
}

rnt_status cli_fail_errno(rnt_error *err, const char *format, ...)
{
    int number = errno;
    FORMAT_AT(err, 0, format);
    cli_explain(err, ": %s", strerror(number));
    switch (number) {
    case ENOENT:
    case ENOTDIR:
        return RNT_ENOENT;
    case EACCES:
    case EPERM:
    case EROFS:
        return RNT_EACCES;
    case EEXIST:
    case ENOTEMPTY:
        return RNT_EEXIST;
    default:
        return number == ENOMEM ? RNT_ENOMEM : RNT_EIO;
    }
}

void cli_explain(rnt_error *err, const char *format, ...)
{
    size_t bytes = strlen(err->message);
    FORMAT_AT(err, bytes, format);
}

void cli_say(const char *format, ...)
{
    rnt_error said;
    FORMAT_AT(&said, 0, format);
    TEXT_AUTO line = {0};
    text_add(&line, "rntuple: ");
    text_add_visible(&line, said.message);
    text_add(&line, "\n");
    progress_clear();
    cli_write(STDERR_FILENO, line.data, line.bytes);
}

static void *obtained(void *memory)
{
    if (memory)
        return memory;
    progress_clear();
    fputs("rntuple: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *cli_alloc(size_t n, size_t item_bytes)
{
    return obtained(calloc(n ? n : 1, item_bytes));
}

void *cli_resize(void *memory, size_t bytes)
{
    return obtained(realloc(memory, bytes ? bytes : 1));
}

static void note_signal(int number)
{
    pending_signal = number;
}

void cli_defer_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction once = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)}, before;
    for (size_t i = 0; i < CLI_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &once, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

rnt_status cli_check_signals(rnt_error *err)
{
    return pending_signal ? cli_fail(err, RNT_EIO, "interrupted") : RNT_OK;
}

int cli_pending_signal(void)
{
    return pending_signal;
}

bool cli_write(int fd, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, bytes - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

rnt_status cli_output(const void *data, size_t bytes, rnt_error *err)
{
    if (cli_write(STDOUT_FILENO, data, bytes))
        return RNT_OK;
    if (errno == EPIPE)
        pending_signal = SIGPIPE;
    return cli_fail_errno(err, "standard output");
}
