/* What a subcommand of rntuple is, and the messages and memory that all of them use.
 *
 * A subcommand is one file that defines a cli_command, declared here and listed in main.c. It returns a status;
 * main prints the message, prints the metrics, closes the tree and picks the exit code. */
#pragma once

#include <rntuple.h>
#include <stdlib.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof *(array))
#define CLI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CLI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLI_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

#define CLI_TRY(call)               \
    do {                            \
        rnt_status tried_ = (call); \
        if (tried_ != RNT_OK)       \
            return tried_;          \
    } while (0)

enum { CLI_MAX_OPTIONS = 8 };

typedef struct cli_option {
    const char *name;  /* without the dashes */
    const char *value; /* as --help shows it: "N", or the choices as "a|b". NULL for a flag */
    const char *help;
} cli_option;

/* One run of a subcommand. */
typedef struct cli_job {
    const struct cli_command *command;
    const char **operands;
    size_t n_operands;
    const char *values[CLI_MAX_OPTIONS]; /* of the command's own options: NULL if not given, "" for a flag */
    rnt_options options;                 /* from the shared options */
    bool metrics, help, version;
    rnt_tree *tree; /* see source_open */
} cli_job;

typedef struct cli_command {
    const char *name, *operands, *summary;
    size_t min_operands;
    cli_option options[CLI_MAX_OPTIONS + 1];
    rnt_status (*run)(cli_job *job, rnt_error *err);
} cli_command;

extern const cli_command merge_command, pack_command;
extern const cli_command ls_command, show_command, hist_command, cat_command, export_command, verify_command,
    reset_metrics_command;

/* Each sets the message and returns the status. cli_fail_errno takes both the status and the cause from errno. */
CLI_PRINTF(3) rnt_status cli_fail(rnt_error *err, rnt_status status, const char *format, ...);
CLI_PRINTF(2) rnt_status cli_fail_errno(rnt_error *err, const char *format, ...);

/* Adds to the end of the message. */
CLI_PRINTF(2) void cli_explain(rnt_error *err, const char *format, ...);

/* Prints a line to stderr, made safe for a terminal. Any thread may call it. */
CLI_PRINTF(1) void cli_say(const char *format, ...);

/* Zeroed memory, and realloc. Without memory, both end the program through exit(). */
__attribute__((returns_nonnull)) void *cli_alloc(size_t n, size_t item_bytes);
__attribute__((returns_nonnull)) void *cli_resize(void *memory, size_t bytes);

static inline void cli_free_at(void *pointer)
{
    free(*(void **)pointer);
}
#define CLI_AUTO_FREE __attribute__((cleanup(cli_free_at)))

/* For a command that must clean up: from now on the first SIGINT, SIGTERM or SIGHUP only makes cli_check_signals
 * fail. Once the command has returned that failure, the program ends by the signal. */
void cli_defer_signals(void);
rnt_status cli_check_signals(rnt_error *err);

/* Writes all the bytes. Returns false and leaves errno set if it cannot. */
bool cli_write(int fd, const void *data, size_t bytes);

/* Writes to standard output, unbuffered. A closed pipe is a failure that ends the program quietly, by SIGPIPE. */
RNT_CHECKED rnt_status cli_output(const void *data, size_t bytes, rnt_error *err);

/* The signal by which a failed command should end, or 0. */
int cli_pending_signal(void);
