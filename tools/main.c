/* rntuple: the files of a mount, without FUSE. */
#include "cli.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "cat") == 0)
        return cat_main(argc - 1, argv + 1);
    fputs("usage: rntuple cat [--threads N] SOURCE PATH...\n", stderr);
    return EXIT_USAGE;
}
