/* What the subcommands of rntuple share: their table, messages and exit codes. */
#pragma once

#include <rntuple.h>

enum {
    EXIT_USAGE = 2,
    EXIT_NOT_FOUND = 3,
    EXIT_DAMAGED = 4,
    EXIT_UNSUPPORTED = 5,
    EXIT_IO = 6,
    EXIT_DENIED = 7,
    EXIT_EXISTS = 8,
};

/* `argv[0]` is the name of the subcommand. Each returns the exit code. */
int cat_main(int argc, char **argv);

/* Prints the message and returns the exit code for `status`. */
int cli_fail(rnt_status status, const rnt_error *err);

/* An rnt_options.warn that prints to stderr. */
void cli_warn(void *context, const char *message);
