#include "daemon.h"

#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void daemon_occupy_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

static int await_child(pid_t child, int status_fd)
{
    char ready;
    if (TEMP_FAILURE_RETRY(read(status_fd, &ready, 1)) == 1)
        return EXIT_SUCCESS;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (WIFSIGNALED(status))
        log_line("stopped while starting: %s", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

int daemon_fork(void)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        log_line("cannot start the daemon: %s", strerror(errno));
        return -1;
    }
    close(ends[child ? 1 : 0]);
    if (child)
        _exit(await_child(child, ends[0]));
    return ends[1];
}

void daemon_report_ready(int status_fd)
{
    if (chdir("/") != 0)
        log_line("cannot leave the working directory: %s", strerror(errno));
    log_start_serving(status_fd >= 0);
    if (status_fd < 0)
        return;
    setsid();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null >= 0)
        close(null);
    if (write(status_fd, "", 1) != 1)
        log_line("the command that started the mount is gone");
    close(status_fd);
}
