/* rntuple reset-metrics: zeroes the counters of a mount. */
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Returns an errno value. */
static int reset(int metrics, bool print)
{
    char page[4096];
    for (ssize_t bytes; print && (bytes = read(metrics, page, sizeof page)) != 0;)
        if (bytes < 0 || !cli_write(STDERR_FILENO, page, (size_t)bytes))
            return errno;
    return ioctl(metrics, RNT_IOCTL_RESET_METRICS) == 0 ? 0 : errno;
}

static rnt_status run_reset_metrics(cli_job *job, rnt_error *err)
{
    const char *point = job->operands[0];
    if (job->n_operands > 1)
        return cli_fail(err, RNT_EINVAL, "reset-metrics takes one mount point");
    struct statfs filesystem;
    if (statfs(point, &filesystem) != 0)
        return cli_fail_errno(err, "%s", point);
    int failure = ENOTTY;
    if (filesystem.f_type == FUSE_SUPER_MAGIC) {
        TEXT_AUTO path = {0};
        text_printf(&path, "%s/.metrics", point);
        int metrics = open(text_string(&path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        failure = metrics < 0 ? errno : reset(metrics, job->metrics);
        if (metrics >= 0)
            close(metrics);
    }
    if (failure == ENOTTY || failure == ENOSYS || failure == ENOENT || failure == ENOTDIR)
        return cli_fail(err, RNT_EINVAL, "%s: not the mount point of an rntuplefs", point);
    if (failure == EPERM)
        return cli_fail(err, RNT_EACCES, "%s: only the user who mounted it may reset its metrics", point);
    errno = failure;
    return failure ? cli_fail_errno(err, "%s", point) : RNT_OK;
}

const cli_command reset_metrics_command = {
    .name = "reset-metrics",
    .operands = "MOUNTPOINT",
    .summary = "zero the counters of a mount",
    .min_operands = 1,
    .run = run_reset_metrics,
};
