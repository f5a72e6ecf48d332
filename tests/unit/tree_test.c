/* The tree through the public interface, without a mount, against the checksums that ROOT made. */
#include "base/arith.h"
#include "base/scope.h"
#include "suite.h"
#include "walk.h"

#include <stdio.h>
#include <string.h>

static const char *const fixtures[] = {"bare",          "clusters",      "codecs",       "columnless",
                                       "kinds",         "late-fields",   "projected",    "representations",
                                       "scalars-plain", "scalars-split", "shared-pages", "split-blobs",
                                       "streamer",      "tiny-pages"};

typedef struct check {
    rnt_buf manifest;
    size_t n_columns;
} check;

static void compare_with_manifest(void *context, const char *path, const rnt_stat *status, const rnt_buf *bytes)
{
    check *state = context;
    if (status->kind != RNT_NODE_COLUMN)
        return;
    ck_assert_uint_eq(status->bytes, bytes->bytes);
    char ending[1100], command[128];
    snprintf(ending, sizeof ending, "  %s\n", path);
    const char *line = strstr(state->manifest.data, ending);
    ck_assert_msg(line, "%s is not in the manifest", path);
    snprintf(command, sizeof command, "sha256sum | grep -q %.64s", line - 64);
    FILE *sum = popen(command, "w");
    if (bytes->bytes)
        fwrite(bytes->data, 1, bytes->bytes, sum);
    ck_assert_msg(pclose(sum) == 0, "%s has other bytes than ROOT reads", path);
    state->n_columns++;
}

START_TEST(reads_that_cut_elements_give_the_bytes_that_root_reads)
{
    char path[512];
    check state = {0};
    snprintf(path, sizeof path, FIXTURE("%s.sha256"), fixtures[_i]);
    load_file(path, &state.manifest);
    rnt_buf_fill(&state.manifest, 0, 1);
    snprintf(path, sizeof path, FIXTURE("%s.root"), fixtures[_i]);
    walk how = {.read_bytes = 13, .visit = compare_with_manifest, .context = &state};
    walk_sources((const char *[]){path}, 1, NULL, &how);
    ck_assert_msg(!how.n_failures, "%s", how.first_error.message);
    for (const char *end = state.manifest.data; (end = strchr(end + 1, '\n'));)
        state.n_columns--;
    ck_assert_uint_eq(state.n_columns, 0);
    rnt_buf_clear(&state.manifest);
}
END_TEST

static void append_spans(void *buf, const rnt_span *spans, size_t n_spans)
{
    for (size_t i = 0; i < n_spans; i++)
        rnt_buf_append(buf, spans[i].data, spans[i].bytes);
}

START_TEST(a_view_of_more_pages_than_it_may_pin_equals_a_read)
{
    rnt_tree *tree;
    rnt_file *file;
    rnt_stat status;
    rnt_options options = {.pool_bytes = _i ? RNT_MIB : 0};
    ck_assert_int_eq(rnt_tree_open((const char *[]){FIXTURE("bulk.root")}, 1, &options, &tree, NULL), RNT_OK);
    ck_assert_int_eq(rnt_tree_lookup(tree, RNT_ROOT_ID, "/Events/./../Events/ramp.i64", &status, NULL), RNT_OK);
    ck_assert_int_eq(rnt_file_open(tree, status.id, 0, &file, NULL), RNT_OK);
    RNT_AUTO_FREE char *room = malloc(status.bytes);
    RNT_AUTO_BUF viewed = {0};
    size_t got;
    ck_assert_int_eq(rnt_file_view(file, 3, room, status.bytes, append_spans, &viewed, NULL), RNT_OK);
    ck_assert_int_eq(rnt_file_read(file, 3, room, status.bytes, &got, NULL), RNT_OK);
    ck_assert_uint_eq(got, status.bytes - 3);
    ck_assert(viewed.bytes == got && memcmp(viewed.data, room, got) == 0);
    rnt_file_close(file);
    rnt_tree_close(tree);
}
END_TEST

START_TEST(misuse_has_a_status_of_its_own)
{
    rnt_tree *tree;
    rnt_file *file;
    rnt_stat status;
    const rnt_ntuple *ntuple;
    rnt_error error;
    ck_assert_int_eq(rnt_tree_open(NULL, 0, NULL, &tree, &error), RNT_EINVAL);
    ck_assert_int_eq(rnt_tree_open((const char *[]){FIXTURE("small.root")}, 1, NULL, &tree, NULL), RNT_OK);
    ck_assert_int_eq(rnt_tree_lookup(tree, RNT_ROOT_ID, "Events/energy.f64", &status, &error), RNT_ENOENT);
    ck_assert_str_eq(error.message, "Events/energy.f64: no such file or directory");
    ck_assert_int_eq(rnt_file_open(tree, RNT_ROOT_ID, 0, &file, &error), RNT_EINVAL);
    ck_assert_int_eq(rnt_ntuple_open(tree, RNT_ROOT_ID, &ntuple, &error), RNT_EINVAL);
    ck_assert_int_eq(rnt_tree_stat(tree, 123456, &status, &error), RNT_EINVAL);
    rnt_tree_close(tree);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tree");
    TCase *tests = tcase_create("tree");
    tcase_add_loop_test(tests, reads_that_cut_elements_give_the_bytes_that_root_reads, 0, RNT_COUNT(fixtures));
    tcase_add_loop_test(tests, a_view_of_more_pages_than_it_may_pin_equals_a_read, 0, 2);
    tcase_add_test(tests, misuse_has_a_status_of_its_own);
    suite_add_tcase(suite, tests);
    return suite;
}
