/* Takes in the reply to one ranged GET (RFC 9110, sections 13 and 14), and trusts none of it: bytes reach the range
 * only under headers that name that range of the expected version. */
#pragma once

#include "storage/remote/libcurl.h"
#include "storage/storage.h"

typedef struct rnt_http_version {
    uint64_t bytes;
    time_t modified; /* 0 if the server does not say */
    char etag[256];  /* likewise empty */
} rnt_http_version;

/* By their tags or times, where both have one. */
bool rnt_http_versions_differ(const rnt_http_version *before, const rnt_http_version *now);

typedef enum rnt_verdict {
    RNT_REPLY_GOOD,
    RNT_REPLY_MOVED,       /* ask at `location` */
    RNT_REPLY_SHORTER,     /* the first request passed the end; ask for `version.bytes` */
    RNT_REPLY_DENIED,      /* newer credentials may help */
    RNT_REPLY_UNREACHABLE, /* there was no connection */
    RNT_REPLY_TRANSIENT,   /* asking again may help */
    RNT_REPLY_FATAL,
} rnt_verdict;

typedef struct rnt_reply {
    /* Set by the caller; the rest starts as zero. */
    rnt_range range;
    const rnt_http_version *expected; /* NULL in the first request, whose range may pass the end */
    bool is_tail;                     /* the range ends where the file does; the reply places it, and may shorten it */

    /* Results. */
    rnt_verdict verdict;
    rnt_status status; /* with `error`, unless the verdict is good */
    rnt_error error;
    rnt_http_version version;
    char *location;
    uint64_t retry_after_seconds;

    /* Private. */
    int code;
    bool has_span, has_total, has_length, encoded, headers_judged;
    uint64_t first, last, length, received;
    char region[32], excerpt[256], curl_message[CURL_ERROR_SIZE];
} rnt_reply;

/* Directs what `easy` receives to `reply`. */
void rnt_reply_attach(rnt_reply *reply, CURL *easy);
/* Sets the results, once the transfer has ended with `code`. */
void rnt_reply_judge(rnt_reply *reply, CURLcode code);
void rnt_reply_clear(rnt_reply *reply);
