/* The command line: parsing it, and describing it. */
#pragma once

#include "text.h"

/* Fills a zeroed `job` from the arguments. `commands` ends with NULL. Clear the job even after a failure. */
RNT_CHECKED rnt_status arguments_parse(int argc, char **argv, const cli_command *const *commands, cli_job *job,
                                       rnt_error *err);
void arguments_clear(cli_job *job);

/* The help of `command`, or of the program if that is NULL. The bash completion reads it. */
void arguments_describe(const cli_command *const *commands, const cli_command *command, text *out);
