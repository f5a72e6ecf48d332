/* A folder that changes at the worst moment. */
#include "base/scope.h"
#include "suite.h"
#include "walk.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char directory[] = "/tmp/rntuple-test-XXXXXX";

/* Two folders with a file a.root of the same bytes and time, and a link to the second. The file has an ntuple that
 * cannot be read, so opening it ends with a warning. */
static void create(void)
{
    ck_assert(mkdtemp(directory) && chmod(directory, 0755) == 0 && chdir(directory) == 0);
    RNT_AUTO_BUF file = {0};
    load_file(FIXTURE("codecs.root"), &file);
    static const char uncompressed_name[] = "\4\0\0\0none\0\0\0";
    char *header = memmem(file.data, file.bytes, uncompressed_name, sizeof uncompressed_name);
    ck_assert_ptr_nonnull(header);
    header[5] = 'i';
    umask(022);
    ck_assert(mkdir("first", 0755) == 0 && mkdir("second", 0755) == 0 && symlink("second", "link") == 0);
    for (int i = 0; i < 2; i++) {
        const char *path = i ? "second/a.root" : "first/a.root";
        save_file(path, file.data, file.bytes);
        ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}, 0), 0);
    }
}

static void destroy(void)
{
    const char *made[] = {"first/a.root", "second/a.root", "first", "second", "link", directory};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        ck_assert_int_eq(remove(made[i]), 0);
}

static void swap(void *n_swaps, const char *message)
{
    (void)message;
    ck_assert_int_eq(renameat2(AT_FDCWD, "first", AT_FDCWD, "link", RENAME_EXCHANGE), 0);
    ++*(int *)n_swaps;
}

START_TEST(a_file_swapped_in_while_another_is_opened_is_not_shown_in_its_place)
{
    if (_i == 0)
        ck_assert_int_eq(chmod("second/a.root", 0600), 0);
    else if (_i == 1)
        ck_assert_int_eq(chmod("second", 0700), 0);
    else
        ck_assert_int_eq(utimensat(AT_FDCWD, "second/a.root", NULL, 0), 0);
    int n_swaps = 0;
    rnt_options options = {.warn = swap, .warn_context = &n_swaps};
    rnt_tree *tree;
    rnt_stat file, column;
    ck_assert_int_eq(rnt_tree_open((const char *[]){"."}, 1, &options, &tree, NULL), RNT_OK);
    ck_assert_int_eq(rnt_tree_lookup(tree, RNT_ROOT_ID, "first/a.root", &file, NULL), RNT_OK);
    ck_assert_uint_eq(file.mode, 0555);
    swap(&n_swaps, NULL);
    ck_assert_int_eq(rnt_tree_lookup(tree, file.id, "zstd/n.i32", &column, NULL), RNT_ESTALE);
    ck_assert_int_eq(n_swaps, 2);
    rnt_tree_close(tree);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("folder");
    TCase *tests = tcase_create("folder");
    tcase_add_checked_fixture(tests, create, destroy);
    tcase_add_loop_test(tests, a_file_swapped_in_while_another_is_opened_is_not_shown_in_its_place, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
