/* The pool and the loader, on bulk.root, whose columns have pages of 64 KiB. */
#include "read/unseal.h"
#include "suite.h"
#include "tree/unit.h"
#include "walk.h"

#define PAGE_BYTES (64 * RNT_KIB)

typedef struct opened {
    rnt_tree *tree;
    rnt_file *file;
    rnt_column *column;
} opened;

static opened open_column(const char *path, rnt_options options, unsigned flags)
{
    opened o;
    rnt_stat status;
    ck_assert_int_eq(rnt_tree_open((const char *[]){FIXTURE("bulk.root")}, 1, &options, &o.tree, NULL), RNT_OK);
    ck_assert_int_eq(rnt_tree_lookup(o.tree, RNT_ROOT_ID, path, &status, NULL), RNT_OK);
    ck_assert_int_eq(rnt_file_open(o.tree, status.id, flags, &o.file, NULL), RNT_OK);
    const rnt_node *node = rnt_nodes_get(&o.tree->units->dataset->nodes, status.id);
    ck_assert_int_eq(rnt_array_column(node->array, 0, &o.column, NULL), RNT_OK);
    ck_assert_uint_eq(rnt_run_decoded_bytes(o.column, o.column->runs), PAGE_BYTES);
    return o;
}

static void close_column(opened o)
{
    rnt_file_close(o.file);
    rnt_tree_close(o.tree);
}

static uint64_t metric(opened o, const char *name)
{
    return read_metric(o.tree, ".metrics", name);
}

static bool touch(opened o, size_t run)
{
    uint32_t value;
    size_t got;
    return rnt_file_read(o.file, o.column->runs[run].first * sizeof value + 400, &value, sizeof value, &got, NULL) ==
           RNT_OK;
}

static void *read_through(void *argument)
{
    const opened *o = argument;
    RNT_AUTO_FREE char *buffer = malloc(100000);
    size_t got = 1;
    for (uint64_t offset = 0; got; offset += got)
        if (rnt_file_read(o->file, offset, buffer, 100000, &got, NULL) != RNT_OK)
            return argument;
    return NULL;
}

static void read_in_threads(opened o, int n)
{
    pthread_t threads[16];
    for (int i = 0; i < n; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, read_through, &o), 0);
    for (int i = 0; i < n; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        ck_assert_ptr_null(failed);
    }
}

START_TEST(least_recently_used_page_goes_first)
{
    opened o = open_column("Events/counter.u32", (rnt_options){.pool_bytes = 5 * PAGE_BYTES}, 0);
    for (size_t run = 10; run <= 50; run += 10)
        ck_assert(touch(o, run) && touch(o, 0));
    ck_assert(o.column->runs[0].slot && o.column->runs[50].slot && !o.column->runs[10].slot);
    ck_assert_uint_eq(metric(o, "nPagePopulated"), 6);
    ck_assert_uint_le(metric(o, "szPool"), 5 * PAGE_BYTES);
    close_column(o);
}
END_TEST

START_TEST(pool_never_evicts_pinned_page)
{
    opened o = open_column("Events/counter.u32", (rnt_options){.pool_bytes = 5 * PAGE_BYTES}, 0);
    rnt_slot *slot;
    ck_assert_int_eq(rnt_loader_pin(o.tree->context.loader, o.column, 0, 0, NULL, &slot, NULL), RNT_OK);
    for (size_t run = 10; run < 100; run += 10)
        ck_assert(touch(o, run));
    ck_assert_uint_gt(metric(o, "nPageEvicted"), 0);
    ck_assert_ptr_eq(o.column->runs[0].slot, slot);
    rnt_loader_unpin(o.tree->context.loader, slot, 0);
    close_column(o);
}
END_TEST

START_TEST(each_page_is_decoded_once_for_all_its_readers)
{
    opened o = open_column("Events/counter.u32", (rnt_options){.threads = 3}, 0);
    read_in_threads(o, 8);
    ck_assert_uint_eq(metric(o, "nPagePopulated"), o.column->n_runs);
    ck_assert_uint_lt(metric(o, "nRead"), o.column->n_runs);
    close_column(o);
}
END_TEST

START_TEST(readers_get_through_a_pool_smaller_than_a_page)
{
    opened o = open_column("Events/counter.u32", (rnt_options){.pool_bytes = 1000}, 0);
    read_in_threads(o, 4);
    ck_assert_uint_eq(metric(o, "szServed"), 4 * rnt_file_bytes(o.file));
    ck_assert_uint_lt(metric(o, "szPool"), 2 * PAGE_BYTES);
    close_column(o);
}
END_TEST

START_TEST(pages_read_once_are_dropped_until_they_are_wanted_again)
{
    opened o = open_column("Events/ramp.i64", (rnt_options){.page_by_page = true}, RNT_FILE_SEQUENTIAL | RNT_FILE_ONCE);
    read_in_threads(o, 1);
    ck_assert_uint_eq(metric(o, "nRead"), o.column->n_runs);
    ck_assert_uint_eq(metric(o, "szPool"), 0);
    read_in_threads(o, 1);
    read_in_threads(o, 1);
    ck_assert_uint_eq(metric(o, "nPagePopulated"), 2 * o.column->n_runs);
    close_column(o);
}
END_TEST

START_TEST(prefetch_loads_the_pages_of_its_range_once)
{
    opened o = open_column("Events/counter.u32", (rnt_options){.threads = 1}, 0);
    rnt_file_prefetch(o.file, 2 * PAGE_BYTES + 1, PAGE_BYTES);
    rnt_file_prefetch(o.file, UINT64_MAX, UINT64_MAX);
    ck_assert(!o.column->runs[1].slot && o.column->runs[2].slot && o.column->runs[3].slot && !o.column->runs[4].slot);
    ck_assert(touch(o, 3) && touch(o, 2));
    ck_assert_uint_eq(metric(o, "nPageLoaded"), 2);
    ck_assert_uint_eq(metric(o, "nReadV"), 1);
    close_column(o);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pool");
    TCase *tests = tcase_create("pool");
    tcase_add_test(tests, least_recently_used_page_goes_first);
    tcase_add_test(tests, pool_never_evicts_pinned_page);
    tcase_add_test(tests, each_page_is_decoded_once_for_all_its_readers);
    tcase_add_test(tests, readers_get_through_a_pool_smaller_than_a_page);
    tcase_add_test(tests, pages_read_once_are_dropped_until_they_are_wanted_again);
    tcase_add_test(tests, prefetch_loads_the_pages_of_its_range_once);
    suite_add_tcase(suite, tests);
    return suite;
}
