/* http(s) URLs, taken apart by libcurl, so that credentials are decided by the same parser that connects. */
#pragma once

#include "base/error.h"

/* A zeroed one is empty. The strings are owned. */
typedef struct rnt_address {
    char *url;             /* without user, password and fragment */
    char *origin;          /* "scheme://name:port", in lower case */
    char *user, *password; /* decoded, or NULL */
    bool secure, has_query;
} rnt_address;

/* Parses `text`, relative to `base` unless that is NULL. Messages do not repeat it. `out` must be cleared after a
 * failure too. */
RNT_CHECKED rnt_status rnt_address_parse(const char *base, const char *text, rnt_address *out, rnt_error *err);
void rnt_address_clear(rnt_address *address);
#define RNT_AUTO_ADDRESS __attribute__((cleanup(rnt_address_clear))) rnt_address
