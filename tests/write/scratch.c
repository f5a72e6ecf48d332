#include "scratch.h"

#include "base/scope.h"

#include <limits.h>
#include <stdio.h>

char scratch_path[PATH_MAX];
rnt_error scratch_error;

static char directory[PATH_MAX - 16];

static void create(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/rntuple-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(directory));
    snprintf(scratch_path, sizeof scratch_path, "%s/out.root", directory);
}

static void destroy(void)
{
    unlink(scratch_path);
    ck_assert_int_eq(rmdir(directory), 0);
}

void scratch_attach(TCase *tests)
{
    tcase_add_checked_fixture(tests, create, destroy);
}

rnt_tree *scratch_open(void)
{
    rnt_tree *tree = NULL;
    ASSERT_OK(rnt_tree_open((const char *[]){scratch_path}, 1, NULL, &tree, &scratch_error));
    return tree;
}

const rnt_ntuple *scratch_ntuple(rnt_tree *tree, const char *name)
{
    rnt_stat status;
    const rnt_ntuple *ntuple = NULL;
    ASSERT_OK(rnt_tree_lookup(tree, RNT_ROOT_ID, name, &status, &scratch_error));
    ASSERT_OK(rnt_ntuple_open(tree, status.id, &ntuple, &scratch_error));
    return ntuple;
}

void scratch_expect(rnt_tree *tree, const char *path, const void *data, size_t bytes)
{
    rnt_stat status;
    rnt_file *file;
    size_t n_read;
    RNT_AUTO_FREE void *found = malloc(bytes + 1);
    ASSERT_OK(rnt_tree_lookup(tree, RNT_ROOT_ID, path, &status, &scratch_error));
    ASSERT_OK(rnt_file_open(tree, status.id, 0, &file, &scratch_error));
    ASSERT_OK(rnt_file_read(file, 0, found, bytes + 1, &n_read, &scratch_error));
    rnt_file_close(file);
    ck_assert_msg(n_read == bytes && (!bytes || memcmp(found, data, bytes) == 0), "%s differs", path);
}
