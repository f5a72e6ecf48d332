#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

int cli_fail(rnt_status status, const rnt_error *err)
{
    static const int codes[] = {
        [RNT_EINVAL] = EXIT_USAGE,     [RNT_ENOENT] = EXIT_NOT_FOUND,
        [RNT_EACCES] = EXIT_DENIED,    [RNT_EEXIST] = EXIT_EXISTS,
        [RNT_EIO] = EXIT_IO,           [RNT_ESTALE] = EXIT_IO,
        [RNT_ECORRUPT] = EXIT_DAMAGED, [RNT_EUNSUPPORTED] = EXIT_UNSUPPORTED,
        [RNT_ENOMEM] = EXIT_FAILURE,
    };
    fprintf(stderr, "rntuple: %s\n", err->message);
    return codes[status];
}

void cli_warn(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "rntuple: warning: %s\n", message);
}
