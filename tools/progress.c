#include "progress.h"

#include "text.h"

#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_MS = 500, INTERVAL_MS = 100, LABEL_BYTES = 60 };

static const char erase[] = "\r\033[K";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static int64_t due_ms;
static bool showing;

static bool is_due(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    pthread_mutex_lock(&lock);
    bool due = due_ms && now_ms >= due_ms;
    if (due || !due_ms)
        due_ms = now_ms + (due ? INTERVAL_MS : DELAY_MS);
    pthread_mutex_unlock(&lock);
    return due && isatty(STDERR_FILENO);
}

static void draw(const char *label, uint64_t done, uint64_t total)
{
    TEXT_AUTO line = {0};
    size_t bytes = strlen(label), skipped = bytes > LABEL_BYTES ? bytes - LABEL_BYTES : 0;
    text_add(&line, erase);
    if (total)
        text_printf(&line, "%3.0f%%", 100 * (double)CLI_MIN(done, total) / (double)total);
    else
        text_add_size(&line, done);
    text_add(&line, "  ");
    text_add_visible(&line, label + skipped);
    pthread_mutex_lock(&lock);
    showing = cli_write(STDERR_FILENO, line.data, line.bytes);
    pthread_mutex_unlock(&lock);
}

void progress_report(const char *label, uint64_t done, uint64_t total)
{
    if (is_due())
        draw(label, done, total);
}

void progress_report_output(const char *label, uint64_t done, uint64_t total)
{
    struct stat output;
    if (is_due() && !isatty(STDOUT_FILENO) && fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode) &&
        !S_ISSOCK(output.st_mode))
        draw(label, done, total);
}

void progress_clear(void)
{
    pthread_mutex_lock(&lock);
    if (showing)
        cli_write(STDERR_FILENO, erase, sizeof erase - 1);
    showing = false;
    pthread_mutex_unlock(&lock);
}
