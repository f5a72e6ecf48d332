#include "base/arith.h"
#include "suite.h"
#include "tree/name.h"

#include <stdio.h>

START_TEST(reserved_bytes_are_escaped)
{
    char out[RNT_MAX_NAME_BYTES];
    rnt_name_escape("a.b/c%d\0\x7F \xC3\xA9", 12, out);
    ck_assert_str_eq(out, "a%2Eb%2Fc%25d%00%7F \xC3\xA9");
    rnt_name_escape("", 0, out);
    ck_assert_str_eq(out, "%");
}
END_TEST

START_TEST(long_names_are_cut_between_characters)
{
    char name[233], out[RNT_MAX_NAME_BYTES];
    memset(name, 'x', sizeof name);
    name[199] = '\xC3';
    name[200] = '\xA9';
    rnt_name_escape(name, 232, out);
    ck_assert_uint_eq(strlen(out), 232);
    rnt_name_escape(name, 233, out);
    ck_assert_uint_eq(strlen(out), 199 + 2 + 16);
    ck_assert_mem_eq(out + 198, "x%~", 3);
}
END_TEST

START_TEST(root_files_are_known_by_their_ending)
{
    const char *yes[] = {"a.root", "A.ROOT", "a.Root.1", "a.pool.root.123"};
    const char *no[] = {"root", "a.root.", "a.root1", "a.root.1x", "a.root.1.2", "a.rooty", "12"};
    for (size_t i = 0; i < RNT_COUNT(yes); i++)
        ck_assert_msg(rnt_name_is_root_file(yes[i], strlen(yes[i])), "%s", yes[i]);
    for (size_t i = 0; i < RNT_COUNT(no); i++)
        ck_assert_msg(!rnt_name_is_root_file(no[i], strlen(no[i])), "%s", no[i]);
}
END_TEST

START_TEST(urls_lose_their_secrets)
{
    const char *cases[][2] = {{"https://me:p@ss@host:1/a@b.root?key=1#x", "https://host:1/a@b.root"},
                              {"root://host//a.root?authz=t", "root://host//a.root"},
                              {"http://u:pa/ss@h/a", "http://h/a"},
                              {"http://u:pa?ss@h/a", "http://"},
                              {"http://h?x=a@b", "http://h"},
                              {"s3://b/a?.root", "s3://b/a?.root"},
                              {"dir/a@b?.root", "dir/a@b?.root"}};
    for (size_t i = 0; i < RNT_COUNT(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "%s", cases[i][0]);
        rnt_source_redact(text);
        ck_assert_str_eq(text, cases[i][1]);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("name");
    TCase *tests = tcase_create("name");
    tcase_add_test(tests, reserved_bytes_are_escaped);
    tcase_add_test(tests, long_names_are_cut_between_characters);
    tcase_add_test(tests, root_files_are_known_by_their_ending);
    tcase_add_test(tests, urls_lose_their_secrets);
    suite_add_tcase(suite, tests);
    return suite;
}
