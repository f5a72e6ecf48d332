/* Every way to flip one byte of a small checksummed file, or to cut it short. */
#include "base/arith.h"
#include "outcome.h"
#include "suite.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const fixtures[] = {FIXTURE("small.root"), FIXTURE("bare.root"), FIXTURE("chain/b.root")};

typedef struct victim {
    char path[64];
    rnt_buf file;
    outcome known;
} victim;

static walk try_with(victim *v, size_t bytes)
{
    save_file(v->path, v->file.data, bytes);
    walk result = outcome_walk(&v->known, (const char *[]){v->path}, 1, &(rnt_options){.threads = 1});
    unlink(v->path);
    return result;
}

/* Returns how many files the sound source shows. ROOT's keys have no checksum, so a name may change unnoticed. */
static size_t prepare(victim *v, const char *fixture)
{
    *v = (victim){.known.names_may_change = true};
    snprintf(v->path, sizeof v->path, "damaged-%d.root", getpid());
    load_file(fixture, &v->file);
    walk clean = try_with(v, v->file.bytes);
    ck_assert_uint_eq(clean.n_failures, 0);
    return clean.n_files;
}

START_TEST(a_flipped_byte_gives_an_error_or_the_right_bytes)
{
    static victim v;
    size_t n_files = prepare(&v, fixtures[_i]), n_errors = 0;
    for (size_t at = 0; at < v.file.bytes; at++) {
        ((uint8_t *)v.file.data)[at] ^= 0xFF;
        walk result = try_with(&v, v.file.bytes);
        ((uint8_t *)v.file.data)[at] ^= 0xFF;
        ck_assert_msg(!*v.known.wrong, "byte %zu: %s has other bytes", at, v.known.wrong);
        /* Only a file with a second ntuple can lose one with its key's class name and still open. */
        ck_assert_msg(result.n_failures || result.n_files == n_files || _i == 2, "byte %zu: files vanished", at);
        ck_assert_msg(!result.n_failures || strstr(result.first_error.message, v.path), "%s",
                      result.first_error.message);
        n_errors += result.n_failures > 0;
    }
    ck_assert_uint_gt(n_errors, v.file.bytes / 4);
    rnt_buf_clear(&v.file);
}
END_TEST

START_TEST(a_file_cut_anywhere_is_refused)
{
    static victim v;
    prepare(&v, fixtures[_i]);
    for (size_t bytes = 0; bytes < v.file.bytes; bytes++) {
        walk result = try_with(&v, bytes);
        ck_assert_msg(result.first_status == RNT_ECORRUPT && !result.n_files, "%zu bytes are not refused", bytes);
    }
    rnt_buf_clear(&v.file);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("damage");
    TCase *tests = tcase_create("damage");
    tcase_add_loop_test(tests, a_flipped_byte_gives_an_error_or_the_right_bytes, 0, RNT_COUNT(fixtures));
    tcase_add_loop_test(tests, a_file_cut_anywhere_is_refused, 0, RNT_COUNT(fixtures));
    suite_add_tcase(suite, tests);
    return suite;
}
