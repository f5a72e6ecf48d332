/* The public writer: what it stores, and what it refuses. */
#include "base/arith.h"
#include "codec/checksum.h"
#include "scratch.h"

#include <unistd.h>

static const rnt_encoding plain_offsets = {.type = "Index64"}, plain_numbers = {.type = "Int32"};
static const rnt_field item = {.type = RNT_TYPE_I32, .encodings = &plain_numbers, .n_encodings = 1};
static const rnt_field fields[] = {
    {.name = "hits",
     .description = "of a track",
     .kind = RNT_FIELD_LIST,
     .children = &item,
     .n_children = 1,
     .encodings = &plain_offsets,
     .n_encodings = 1},
    {.name = "n", .type = RNT_TYPE_U32, .cardinality = true, .projected_from = "hits"},
};
static const rnt_ntuple schema = {
    .name = "T", .description = "tracks", .fields = fields, .n_fields = RNT_COUNT(fields)};

static rnt_writer *writer;
static uint32_t offsets, values;

static void start(rnt_write_options options)
{
    ASSERT_OK(rnt_writer_open(scratch_path, &schema, &options, &writer, &scratch_error));
    ASSERT_OK(rnt_writer_find_column(writer, "hits.offsets", &offsets, &scratch_error));
    ASSERT_OK(rnt_writer_find_column(writer, "hits.i32", &values, &scratch_error));
}

static void add_entry(int64_t end, const int32_t *items, size_t n_items)
{
    ASSERT_OK(rnt_writer_append(writer, offsets, &end, 1, &scratch_error));
    ASSERT_OK(rnt_writer_append(writer, values, items, n_items, &scratch_error));
}

static rnt_write_metrics finish(uint64_t n_entries)
{
    ASSERT_OK(rnt_writer_commit_cluster(writer, n_entries, &scratch_error));
    ASSERT_OK(rnt_writer_commit(writer, &scratch_error));
    rnt_write_metrics metrics = rnt_writer_metrics(writer);
    rnt_writer_close(writer);
    return metrics;
}

static void expect_failure(rnt_status status, rnt_status expected, const char *message)
{
    ck_assert_int_eq(status, expected);
    ck_assert_str_eq(scratch_error.message, message);
    ck_assert_int_eq(rnt_writer_commit(writer, NULL), expected);
    rnt_writer_close(writer);
    ck_assert_int_ne(access(scratch_path, F_OK), 0);
}

START_TEST(sealed_pages_mix_with_appended_ones)
{
    start((rnt_write_options){.unbuffered = _i});
    RNT_AUTO_BUF summed = {0};
    rnt_buf_append(&summed, (int32_t[]){3}, 4);
    rnt_checksum_append(&summed, 0);
    add_entry(1, (int32_t[]){1}, 1);
    rnt_sealed_page pages[] = {{values, 1, {(int32_t[]){2}, 4}, false}, {values, 1, {summed.data, summed.bytes}, true}};
    ASSERT_OK(rnt_writer_commit_sealed_pages(writer, pages, 2, &scratch_error));
    ASSERT_OK(rnt_writer_commit_sealed_page(writer, &(rnt_sealed_page){offsets, 1, {(int64_t[]){3}, 8}, false},
                                            &scratch_error));
    ASSERT_OK(rnt_writer_commit_cluster(writer, 2, &scratch_error));
    add_entry(4, (int32_t[]){4}, 1);
    ck_assert_uint_eq(finish(1).n_page_committed, 7);

    rnt_tree *tree = scratch_open();
    scratch_expect(tree, "T/hits.offsets", (int64_t[]){0, 1, 3, 4}, 32);
    scratch_expect(tree, "T/hits.i32", (int32_t[]){1, 2, 3, 4}, 16);
    scratch_expect(tree, "T/n.u32", (uint32_t[]){1, 2, 1}, 12);
    const rnt_ntuple *ntuple = scratch_ntuple(tree, "T");
    ck_assert_str_eq(ntuple->description, "tracks");
    ck_assert_str_eq(ntuple->fields[0].description, "of a track");
    ck_assert_str_eq(ntuple->fields[0].type_name, "std::vector<std::int32_t>");
    ck_assert_str_eq(ntuple->fields[1].projected_from, "hits");
    rnt_ntuple_close(ntuple);
    rnt_tree_close(tree);
}

START_TEST(identical_pages_are_stored_once)
{
    start((rnt_write_options){.page_bytes = 400, .compression.codec = RNT_CODEC_NONE, .unbuffered = _i});
    add_entry(1000, (int32_t[1000]){0}, 1000);
    ck_assert_uint_eq(rnt_writer_metrics(writer).n_page_committed, _i ? 10 : 0);
    rnt_write_metrics metrics = finish(1);
    ck_assert_uint_eq(metrics.n_page_committed, 11);
    ck_assert_uint_eq(metrics.sz_zip, 4008);
    ck_assert_uint_eq(metrics.sz_write_payload, 408 + 2 * RNT_CHECKSUM_BYTES);
    ck_assert(metrics.time_wall_write && metrics.time_wall_zip);
}

START_TEST(cluster_fills_at_its_size)
{
    start((rnt_write_options){.cluster_bytes = 1000, .compression.codec = RNT_CODEC_NONE});
    add_entry(200, (int32_t[200]){0}, 200);
    ck_assert(!rnt_writer_cluster_is_full(writer));
    add_entry(300, (int32_t[100]){0}, 100);
    ck_assert(rnt_writer_cluster_is_full(writer));
    finish(2);
}

START_TEST(misuse_leaves_no_file)
{
    start((rnt_write_options){0});
    add_entry(2, (int32_t[]){1, 2}, 2);
    rnt_error *err = &scratch_error;
    uint32_t column;
    ck_assert_int_eq(rnt_writer_find_column(writer, "n.u32", &column, NULL), RNT_EINVAL);
    ck_assert_int_eq(rnt_writer_find_column(writer, "hits.f32", &column, NULL), RNT_ENOENT);
    if (_i == 0)
        expect_failure(rnt_writer_commit(writer, err), RNT_EINVAL, "the last cluster has not been committed");
    if (_i == 1)
        expect_failure(rnt_writer_commit_cluster(writer, 2, err), RNT_EINVAL,
                       "hits.offsets: the cluster has 1 elements of it instead of 2");
    if (_i == 2)
        expect_failure(rnt_writer_append(writer, offsets, (int64_t[]){1}, 1, err), RNT_ECORRUPT,
                       "hits.offsets: the offsets decrease, from 2 to 1");
    if (_i == 3) {
        add_entry(5, NULL, 0);
        expect_failure(rnt_writer_commit_cluster(writer, 2, err), RNT_EINVAL,
                       "hits.i32: the cluster has 2 elements of it instead of 5");
    }
    if (_i == 4)
        expect_failure(
            rnt_writer_commit_sealed_page(writer, &(rnt_sealed_page){values, 1, {"123412345678", 12}, true}, err),
            RNT_ECORRUPT, "hits.i32: page checksum mismatch");
    if (_i == 5)
        expect_failure(rnt_writer_append(writer, 77, "", 1, err), RNT_EINVAL, "77 is not a column");
}

static const struct {
    rnt_field field;
    const char *message;
} bad_fields[] = {
    {{.name = "a b", .type = RNT_TYPE_I8}, "ROOT forbids the name"},
    {{.type = RNT_TYPE_I8}, "ROOT forbids an empty name"},
    {{.name = "hits", .type = RNT_TYPE_I8}, "two fields have the name hits"},
    {{.name = "x"}, "no valid kind or type"},
    {{.name = "x", .kind = RNT_FIELD_LIST}, "cannot have 0 children"},
    {{.name = "x", .type = RNT_TYPE_F32, .type_name = "double"}, "the type name \"double\" does not suit it"},
    {{.name = "x", .type = RNT_TYPE_F32, .encodings = &plain_numbers, .n_encodings = 1}, "encoding Int32 do not suit"},
    {{.name = "x", .type = RNT_TYPE_I32, .projected_from = "hits"}, "projected from no field of its type and depth"},
};

START_TEST(bad_schemas_are_refused)
{
    rnt_ntuple bad = {.name = "T", .fields = (rnt_field[]){fields[0], bad_fields[_i].field}, .n_fields = 2};
    ck_assert_int_eq(rnt_writer_open(scratch_path, &bad, NULL, &writer, &scratch_error), RNT_EINVAL);
    ck_assert_msg(strstr(scratch_error.message, bad_fields[_i].message), "%s", scratch_error.message);
}

static void expect_same_fields(const rnt_field *a, const rnt_field *b, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        ck_assert_str_eq(a[i].stem, b[i].stem);
        ck_assert_str_eq(a[i].type_name, b[i].type_name);
        ck_assert_pstr_eq(a[i].projected_from, b[i].projected_from);
        ck_assert(a[i].kind == b[i].kind && a[i].type_checksum == b[i].type_checksum &&
                  a[i].n_children == b[i].n_children);
        ck_assert(!a[i].n_encodings || a[i].encodings->type == b[i].encodings->type);
        expect_same_fields(a[i].children, b[i].children, a[i].n_children);
    }
}

START_TEST(a_schema_that_was_read_can_be_written)
{
    static const char *const sources[] = {FIXTURE("kinds.root"), FIXTURE("projected.root"),
                                          FIXTURE("scalars-split.root"), FIXTURE("streamer.root")};
    rnt_tree *trees[2];
    ASSERT_OK(rnt_tree_open(&sources[_i], 1, NULL, &trees[0], &scratch_error));
    const rnt_ntuple *original = scratch_ntuple(trees[0], "Events");
    ASSERT_OK(rnt_writer_open(scratch_path, original, NULL, &writer, &scratch_error));
    finish(0);
    const rnt_ntuple *copy = scratch_ntuple(trees[1] = scratch_open(), "Events");
    ck_assert_uint_eq(copy->n_fields, original->n_fields);
    expect_same_fields(original->fields, copy->fields, copy->n_fields);
    rnt_ntuple_close(original);
    rnt_ntuple_close(copy);
    rnt_tree_close(trees[0]);
    rnt_tree_close(trees[1]);
}

START_TEST(a_file_that_appears_meanwhile_is_not_replaced)
{
    start((rnt_write_options){0});
    ck_assert_int_eq(symlink("elsewhere", scratch_path), 0);
    ck_assert_int_eq(rnt_writer_commit(writer, NULL), RNT_EEXIST);
    rnt_writer_close(writer);
    char target[16];
    ck_assert_int_eq(readlink(scratch_path, target, sizeof target), 9);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("writer");
    TCase *tests = tcase_create("writer");
    scratch_attach(tests);
    tcase_add_loop_test(tests, sealed_pages_mix_with_appended_ones, 0, 2);
    tcase_add_loop_test(tests, identical_pages_are_stored_once, 0, 2);
    tcase_add_test(tests, cluster_fills_at_its_size);
    tcase_add_loop_test(tests, misuse_leaves_no_file, 0, 6);
    tcase_add_loop_test(tests, bad_schemas_are_refused, 0, (int)RNT_COUNT(bad_fields));
    tcase_add_loop_test(tests, a_schema_that_was_read_can_be_written, 0, 4);
    tcase_add_test(tests, a_file_that_appears_meanwhile_is_not_replaced);
    suite_add_tcase(suite, tests);
    return suite;
}
