/* Seeded random schemas, data, page sizes and cluster cuts, through the writer and back through the reader. */
#include "base/arena.h"
#include "base/arith.h"
#include "scratch.h"

#include <stdlib.h>

enum { N_SEEDS = 200, MAX_FIELDS = 1024, MAX_DEPTH = 4 };

/* A field's files as a mount must show them. */
typedef struct expectation {
    const rnt_field *field;
    rnt_buf file, index;
    size_t appended_bytes;
    int64_t counts[3]; /* items, or the values of each alternative */
} expectation;

static rnt_arena arena;
static expectation files[MAX_FIELDS];
static size_t n_files;

static size_t below(size_t limit)
{
    return (size_t)random() % limit;
}

static void give_file(rnt_field *field, const char *suffix)
{
    ck_assert_uint_lt(n_files, MAX_FIELDS);
    field->path = rnt_arena_join(&arena, field->stem, ".", suffix);
    field->file = n_files;
    files[n_files++].field = field;
}

static void invent_leaf(rnt_field *field, const char *stem, rnt_type type)
{
    *field = (rnt_field){.stem = stem, .type = type};
    give_file(field, rnt_type_describe(type)->suffix);
}

static void invent(rnt_field *field, const char *stem, unsigned n_lists, unsigned depth)
{
    static const rnt_encoding offsets[] = {{.type = "Index32"}, {.type = "SplitIndex32"}, {.type = "Index64"}};
    rnt_field_kind kind =
        depth == MAX_DEPTH || !below(4) ? RNT_FIELD_LEAF : (rnt_field_kind)below(RNT_FIELD_VARIANT + 1);
    if (kind == RNT_FIELD_LEAF) {
        invent_leaf(field, stem, (rnt_type)(1 + below(RNT_TYPE_F64)));
        return;
    }
    bool has_members = kind >= RNT_FIELD_RECORD;
    *field =
        (rnt_field){.kind = kind, .stem = stem, .n_children = has_members ? below(3) + (kind == RNT_FIELD_VARIANT) : 1};
    field->type_name = kind == RNT_FIELD_RECORD || kind == RNT_FIELD_BYTES ? "Class" : NULL;
    field->array_size = kind == RNT_FIELD_ARRAY ? below(4) : 0;
    if (kind == RNT_FIELD_VARIANT)
        give_file(field, "tags");
    if (kind <= RNT_FIELD_BYTES) {
        give_file(field, rnt_arena_printf(&arena, "offsets%.0u", n_lists ? n_lists + 1 : 0));
        rnt_buf_fill(&files[field->file].file, 0, files[field->file].appended_bytes = sizeof(int64_t));
        field->encodings = &offsets[below(RNT_COUNT(offsets))];
        field->n_encodings = below(2);
        n_lists++;
    }
    rnt_field *children = rnt_arena_alloc(&arena, field->n_children, sizeof *children);
    field->children = children;
    for (size_t i = 0; i < field->n_children; i++) {
        const char *name = rnt_arena_printf(&arena, "_%zu", i);
        if (kind == RNT_FIELD_STRING || kind == RNT_FIELD_BYTES)
            invent_leaf(children, stem, kind == RNT_FIELD_STRING ? RNT_TYPE_CHAR : RNT_TYPE_BYTE);
        else
            invent(&children[i], has_members ? rnt_arena_join(&arena, stem, "/", name) : stem,
                   has_members ? 0 : n_lists, depth + 1);
        children[i].name = name;
    }
}

static void add_instance(const rnt_field *field)
{
    expectation *own = &files[field->file];
    size_t n = field->kind == RNT_FIELD_ARRAY ? field->array_size : 1;
    if (field->kind == RNT_FIELD_LEAF) {
        for (unsigned i = 0; i < rnt_type_describe(field->type)->bytes; i++)
            rnt_buf_fill(&own->file, (uint8_t)below(field->type == RNT_TYPE_BOOL || field->file % 2 ? 2 : 256), 1);
    } else if (field->kind == RNT_FIELD_VARIANT) {
        int tag = (int)below(field->n_children + 1) - 1;
        int64_t index = tag < 0 ? -1 : own->counts[tag]++;
        rnt_buf_fill(&own->file, (uint8_t)tag, 1);
        RNT_BUF_PUSH(&own->index, index);
        if (tag >= 0)
            add_instance(&field->children[tag]);
        return;
    } else if (field->path) {
        n = below(field->kind == RNT_FIELD_OPTIONAL ? 2 : 4);
        own->counts[0] += (int64_t)n;
        RNT_BUF_PUSH(&own->file, own->counts[0]);
    }
    for (size_t i = 0; i < n * field->n_children; i++)
        add_instance(&field->children[i % field->n_children]);
}

/* Hands the writer what is new in a file, in random parts. */
static void append_news(rnt_writer *writer, expectation *own)
{
    const rnt_field *field = own->field;
    size_t unit = field->type ? rnt_type_describe(field->type)->bytes : field->kind == RNT_FIELD_VARIANT ? 1 : 8;
    uint32_t column;
    ASSERT_OK(rnt_writer_find_column(writer, field->path, &column, &scratch_error));
    while (own->appended_bytes < own->file.bytes) {
        size_t n = 1 + below((own->file.bytes - own->appended_bytes) / unit);
        ASSERT_OK(rnt_writer_append(writer, column, (char *)own->file.data + own->appended_bytes, n, &scratch_error));
        own->appended_bytes += n * unit;
        if (!below(8))
            ASSERT_OK(rnt_writer_commit_page(writer, column, &scratch_error));
    }
}

static void write_clusters(rnt_ntuple *schema)
{
    rnt_write_options options = {.mode = (rnt_write_mode)below(3),
                                 .compression.codec = (rnt_codec)below(RNT_CODEC_LZMA + 1),
                                 .page_bytes = below((size_t)1 << below(14)),
                                 .threads = 1 + (unsigned)below(4),
                                 .unbuffered = !below(3)};
    rnt_writer *writer;
    ASSERT_OK(rnt_writer_open(scratch_path, schema, &options, &writer, &scratch_error));
    for (size_t left = below(6); left; left--) {
        size_t n_entries = below((size_t)1 << below(10));
        for (size_t i = 0; i < n_entries * schema->n_fields; i++)
            add_instance(&schema->fields[i % schema->n_fields]);
        for (size_t i = 0; i < n_files; i++)
            append_news(writer, &files[i]);
        ASSERT_OK(rnt_writer_commit_cluster(writer, n_entries, &scratch_error));
        if (!below(3))
            ASSERT_OK(rnt_writer_commit_cluster_group(writer, &scratch_error));
        schema->n_entries += n_entries;
        schema->n_clusters += n_entries > 0;
    }
    ASSERT_OK(rnt_writer_commit(writer, &scratch_error));
    rnt_writer_close(writer);
}

/* Compares the file with what was written, and then merges it into its own place. */
static void check_and_merge(const rnt_ntuple *schema)
{
    rnt_tree *tree = scratch_open();
    const rnt_ntuple *ntuple = scratch_ntuple(tree, "T");
    ck_assert_uint_eq(ntuple->n_entries, schema->n_entries);
    ck_assert_uint_eq(ntuple->n_clusters, schema->n_clusters);
    for (const expectation *own = files; own < files + n_files; own++) {
        scratch_expect(tree, rnt_arena_join(&arena, "T/", own->field->path, ""), own->file.data, own->file.bytes);
        if (own->field->kind == RNT_FIELD_VARIANT)
            scratch_expect(tree, rnt_arena_join(&arena, "T/", own->field->stem, ".index"), own->index.data,
                           own->index.bytes);
    }
    rnt_copy_options options = {.write = {.replace = true, .compression.codec = (rnt_codec)below(RNT_CODEC_LZMA)}};
    ASSERT_OK(rnt_merge(&ntuple, 1, scratch_path, &options, &scratch_error));
    rnt_ntuple_close(ntuple);
    rnt_tree_close(tree);
}

START_TEST(random_ntuples_come_back)
{
    srandom((unsigned)_i + 1);
    rnt_field fields[6];
    rnt_ntuple schema = {.name = "T", .fields = fields, .n_fields = below(RNT_COUNT(fields) + 1)};
    for (size_t i = 0; i < schema.n_fields; i++) {
        invent(&fields[i], rnt_arena_printf(&arena, "f%zu", i), 0, 0);
        fields[i].name = fields[i].stem;
    }
    write_clusters(&schema);
    check_and_merge(&schema);
    check_and_merge(&schema);
    for (; n_files; files[--n_files] = (expectation){0}) {
        rnt_buf_clear(&files[n_files - 1].file);
        rnt_buf_clear(&files[n_files - 1].index);
    }
    rnt_arena_clear(&arena);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("round_trip");
    TCase *tests = tcase_create("round_trip");
    scratch_attach(tests);
    tcase_add_loop_test(tests, random_ntuples_come_back, 0, N_SEEDS);
    suite_add_tcase(suite, tests);
    return suite;
}
