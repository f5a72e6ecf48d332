/* Fails each allocation and each read of pack and merge in turn. They give the right file, or an error and none. */
#include "../faults/injection.h"
#include "scratch.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char schema[] = "{\"name\": \"T\", \"fields\": [{\"name\": \"v\", \"kind\": \"list\", \"item\": "
                             "{\"kind\": \"leaf\", \"type\": \"float\", \"encodings\": [{\"type\": \"Real16\"}]}}]}";
static const int64_t offsets[] = {0, 1, 3};
static const float values[] = {1, 2, 3};
static const struct {
    const char *name;
    rnt_span bytes;
} files[] = {{".schema.json", {schema, sizeof schema - 1}},
             {"v.offsets", {offsets, sizeof offsets}},
             {"v.f32", {values, sizeof values}}};

static char directory[PATH_MAX + 8];

static const char *path_of(size_t file)
{
    static char path[sizeof directory + 16];
    snprintf(path, sizeof path, "%s/%s", directory, files[file].name);
    return path;
}

static void create_input(void)
{
    snprintf(directory, sizeof directory, "%.*s-XXXXXX", PATH_MAX, scratch_path);
    ck_assert_ptr_nonnull(mkdtemp(directory));
    for (size_t i = 0; i < 3; i++) {
        FILE *file = fopen(path_of(i), "w");
        ck_assert(file && fwrite(files[i].bytes.data, files[i].bytes.bytes, 1, file) == 1 && fclose(file) == 0);
    }
}

static void check_output(rnt_status status, call_kind kind)
{
    if (status != RNT_OK) {
        ck_assert_msg(kind != ALLOCATION || status == RNT_ENOMEM, "%s", scratch_error.message);
        ck_assert_int_ne(access(scratch_path, F_OK), 0);
        return;
    }
    rnt_tree *tree = scratch_open();
    scratch_expect(tree, "T/v.offsets", offsets, sizeof offsets);
    scratch_expect(tree, "T/v.f32", values, sizeof values);
    rnt_tree_close(tree);
    unlink(scratch_path);
}

START_TEST(each_call_may_fail)
{
    call_kind kind = (call_kind)(_i / 2);
    create_input();
    ASSERT_OK(rnt_pack_directory(directory, scratch_path, NULL, &scratch_error));
    rnt_tree *tree = scratch_open();
    const rnt_ntuple *ntuple = scratch_ntuple(tree, "T");
    /* The source stays open under another name. */
    char source[sizeof directory + 8];
    snprintf(source, sizeof source, "%s/.root", directory);
    ck_assert_int_eq(rename(scratch_path, source), 0);
    long n = 0;
    for (bool reached = true; reached;) {
        injection_arm(kind, ++n);
        rnt_status status = _i % 2 ? rnt_merge(&ntuple, 1, scratch_path, NULL, &scratch_error)
                                   : rnt_pack_directory(directory, scratch_path, NULL, &scratch_error);
        reached = injection_disarm();
        ck_assert_msg(reached || status == RNT_OK, "%s", scratch_error.message);
        check_output(status, kind);
    }
    ck_assert_int_gt(n, 2);
    rnt_ntuple_close(ntuple);
    rnt_tree_close(tree);
    for (size_t i = 0; i < 3; i++)
        unlink(path_of(i));
    ck_assert(unlink(source) == 0 && rmdir(directory) == 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("failures");
    TCase *tests = tcase_create("failures");
    scratch_attach(tests);
    tcase_add_loop_test(tests, each_call_may_fail, 0, 2 * N_CALL_KINDS);
    suite_add_tcase(suite, tests);
    return suite;
}
