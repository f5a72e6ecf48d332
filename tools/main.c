/* rntuple: the files of a mount, without FUSE. */
#include "arguments.h"
#include "progress.h"
#include "source.h"

#include <signal.h>
#include <unistd.h>

static const cli_command *const commands[] = {
    &ls_command,     &show_command,          &hist_command, &cat_command,   &export_command,
    &verify_command, &reset_metrics_command, &pack_command, &merge_command, NULL};

static const int exit_codes[] = {
    [RNT_OK] = 0,           [RNT_ENOMEM] = 1, [RNT_EINVAL] = 2, [RNT_ENOENT] = 3, [RNT_ECORRUPT] = 4,
    [RNT_EUNSUPPORTED] = 5, [RNT_EIO] = 6,    [RNT_ESTALE] = 6, [RNT_EACCES] = 7, [RNT_EEXIST] = 8,
};

static rnt_status run(cli_job *job, rnt_error *err)
{
    if (!job->help && !job->version)
        return job->command->run(job, err);
    TEXT_AUTO out = {0};
    if (job->help)
        arguments_describe(commands, job->command, &out);
    else
        text_printf(&out, "rntuple %s\n", rnt_version());
    return text_output(&out, err);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN); /* a server that hangs up must not end the program */
    cli_job job = {0};
    rnt_error error;
    rnt_status status = arguments_parse(argc, argv, commands, &job, &error);
    if (status == RNT_OK)
        status = run(&job, &error);
    progress_clear();
    source_print_metrics(&job);
    int fatal_signal = status == RNT_OK ? 0 : cli_pending_signal();
    if (fatal_signal) {
        signal(fatal_signal, SIG_DFL);
        raise(fatal_signal);
    } else if (status != RNT_OK) {
        cli_say("%s", error.message);
    }
#ifdef NDEBUG
    /* A user need not wait for pages to be freed, or for a server's goodbye. Other builds look for leaks. */
    _exit(exit_codes[status]);
#endif
    rnt_tree_close(job.tree);
    arguments_clear(&job);
    return exit_codes[status];
}
