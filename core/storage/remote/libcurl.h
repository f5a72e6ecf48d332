/* libcurl, loaded on first use: it and its thirty libraries take longer to load than a local file takes to mount. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>

#define RNT_CURL_FUNCTIONS(X) \
    X(easy_cleanup)           \
    X(easy_getinfo)           \
    X(easy_init)              \
    X(easy_setopt)            \
    X(easy_strerror)          \
    X(free)                   \
    X(getdate)                \
    X(global_init)            \
    X(multi_add_handle)       \
    X(multi_cleanup)          \
    X(multi_info_read)        \
    X(multi_init)             \
    X(multi_perform)          \
    X(multi_poll)             \
    X(multi_remove_handle)    \
    X(multi_setopt)           \
    X(multi_wakeup)           \
    X(slist_append)           \
    X(slist_free_all)         \
    X(url)                    \
    X(url_cleanup)            \
    X(url_get)                \
    X(url_set)

/* Member `x` is the function curl_x. */
typedef struct rnt_libcurl {
#define RNT_CURL_MEMBER(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    RNT_CURL_FUNCTIONS(RNT_CURL_MEMBER)
} rnt_libcurl;

/* Constant once rnt_curl_load has succeeded. */
extern rnt_libcurl rnt_curl;

RNT_CHECKED rnt_status rnt_curl_load(rnt_error *err);
