/* Prints the count and mean of a float column through librntuple, with no mount. Several sources make a chain.
 * Usage: cc -O2 library.c $(pkg-config --cflags --libs rntuple) -o mean && ./mean Events/MET_pt.f32 events.root */
#include <err.h>
#include <rntuple.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: mean NTUPLE/STEM.f32 SOURCE...");
    rnt_error error;
    rnt_tree *tree;
    rnt_stat column;
    rnt_file *file;
    if (rnt_tree_open((const char *const *)argv + 2, (size_t)argc - 2, NULL, &tree, &error) != RNT_OK ||
        rnt_tree_lookup(tree, RNT_ROOT_ID, argv[1], &column, &error) != RNT_OK ||
        rnt_file_open(tree, column.id, RNT_FILE_SEQUENTIAL | RNT_FILE_ONCE, &file, &error) != RNT_OK)
        errx(1, "%s", error.message);
    if (column.kind != RNT_NODE_COLUMN || column.type != RNT_TYPE_F32)
        errx(1, "%s is no column of floats", argv[1]);

    static float values[1 << 16];
    double sum = 0;
    size_t count = 0, bytes;
    do {
        if (rnt_file_read(file, count * sizeof *values, values, sizeof values, &bytes, &error) != RNT_OK)
            errx(1, "%s", error.message);
        for (size_t i = 0; i < bytes / sizeof *values; i++, count++)
            sum += values[i];
    } while (bytes);
    printf("%zu values, mean %.6f\n", count, sum / (double)count);

    rnt_file_close(file);
    rnt_tree_close(tree);
    return 0;
}
