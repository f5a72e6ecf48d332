#include "storage/remote/reply.h"

#include "base/arith.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The largest file taken from a server that ignores ranges, where every read costs the whole file. */
#define MAX_WHOLE_BYTES RNT_MIB
/* The longest error page read to its end, to keep the connection. */
#define MAX_PAGE_BYTES (64 * RNT_KIB)

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

#define reject(reply, kind, code, ...) \
    ((void)((reply)->verdict = (kind), (reply)->status = rnt_fail(&(reply)->error, code, __VA_ARGS__)))

/* Moves `*text` past a decimal number and the character `end`. */
static bool take_number(const char **text, char end, uint64_t *out)
{
    char *rest;
    uint64_t value = strtoull(*text, &rest, 10);
    if (!isdigit((unsigned char)**text) || value > INT64_MAX || *rest != end)
        return false;
    *text = rest + 1;
    *out = value;
    return true;
}

static void parse_content_range(rnt_reply *reply, const char *text)
{
    if (strncasecmp(text, "bytes ", 6) != 0)
        return;
    text += 6;
    if (strncmp(text, "*/", 2) == 0)
        text += 2;
    else if (!(reply->has_span = take_number(&text, '-', &reply->first) && take_number(&text, '/', &reply->last)))
        return;
    reply->has_total = take_number(&text, '\0', &reply->version.bytes);
}

static time_t parse_date(const char *text)
{
    time_t date = rnt_curl.getdate(text, NULL);
    return RNT_MAX(date, 0);
}

static void parse_field(rnt_reply *reply, const char *name, const char *value)
{
    if (!strcasecmp(name, "Content-Range")) {
        parse_content_range(reply, value);
    } else if (!strcasecmp(name, "Content-Length")) {
        reply->has_length = take_number(&value, '\0', &reply->length);
    } else if (!strcasecmp(name, "Content-Encoding")) {
        reply->encoded |= *value && strcasecmp(value, "identity") != 0;
    } else if (!strcasecmp(name, "ETag")) {
        snprintf(reply->version.etag, sizeof reply->version.etag, "%.*s", (int)strcspn(value, "\r"), value);
    } else if (!strcasecmp(name, "Last-Modified")) {
        reply->version.modified = parse_date(value);
    } else if (!strcasecmp(name, "Location") && !reply->location) {
        reply->location = strdup(value);
    } else if (!strcasecmp(name, "Retry-After") && !take_number(&value, '\0', &reply->retry_after_seconds)) {
        time_t seconds = parse_date(value) - time(NULL);
        reply->retry_after_seconds = (uint64_t)RNT_MAX(seconds, 0);
    } else if (!strcasecmp(name, "x-amz-bucket-region")) {
        snprintf(reply->region, sizeof reply->region, "%.*s", (int)strspn(value, WORD_CHARACTERS), value);
    }
}

static void reject_stale(rnt_reply *reply)
{
    reject(reply, RNT_REPLY_FATAL, RNT_ESTALE, "the file has changed since it was opened");
}

static void reject_whole(rnt_reply *reply)
{
    reject(reply, RNT_REPLY_FATAL, RNT_EUNSUPPORTED,
           "the server ignores range requests, which a file of over 1 MiB needs; download the file instead");
}

static const char *opaque_tag(const char *etag)
{
    return strncmp(etag, "W/", 2) == 0 ? etag + 2 : etag;
}

bool rnt_http_versions_differ(const rnt_http_version *before, const rnt_http_version *now)
{
    if (*before->etag && *now->etag)
        return strcmp(opaque_tag(before->etag), opaque_tag(now->etag)) != 0;
    return before->modified && now->modified && before->modified != now->modified;
}

static bool has_changed(const rnt_reply *reply)
{
    return reply->expected && ((reply->has_total && reply->version.bytes != reply->expected->bytes) ||
                               rnt_http_versions_differ(reply->expected, &reply->version));
}

static bool has_content(const rnt_reply *reply)
{
    return reply->code == 200 || reply->code == 206;
}

static bool span_matches(const rnt_reply *reply)
{
    uint64_t end = RNT_MIN(reply->range.offset + reply->range.bytes, reply->version.bytes);
    return reply->has_span && reply->has_total && reply->first == reply->range.offset && reply->last + 1 == end &&
           (!reply->has_length || reply->length == end - reply->first);
}

/* Returns whether the body is wanted. */
static bool judge_content_headers(rnt_reply *reply)
{
    if (reply->code == 200) {
        /* Some servers send a part under this status. Its length is not the file's. */
        if (reply->has_span)
            reply->code = 206;
        else if ((reply->has_total = reply->has_length))
            reply->version.bytes = reply->length;
    }
    if (reply->is_tail) {
        reply->range.bytes = (size_t)RNT_MIN(reply->range.bytes, reply->version.bytes);
        reply->range.offset = reply->version.bytes - reply->range.bytes;
    }
    /* XRootD 5.5 promises the whole of a range that passes the end, where it should shorten or refuse it. */
    if (!reply->expected && reply->has_span && reply->has_total && reply->last >= reply->version.bytes)
        reply->code = 416;
    else if (reply->encoded)
        reject(reply, RNT_REPLY_FATAL, RNT_EIO, "the server applies a Content-Encoding, so ranges cannot be read");
    else if (has_changed(reply))
        reject_stale(reply);
    else if (reply->code == 200 && (reply->is_tail || (reply->has_total && reply->version.bytes > MAX_WHOLE_BYTES)))
        reject_whole(reply);
    else if (reply->code == 206 && !span_matches(reply))
        reject(reply, RNT_REPLY_FATAL, RNT_EIO,
               "the server's Content-Range or Content-Length does not match the %zu bytes asked at offset %" PRIu64,
               reply->range.bytes, reply->range.offset);
    return reply->status == RNT_OK && has_content(reply);
}

static size_t take_header(char *data, size_t unit, size_t bytes, void *context)
{
    (void)unit;
    rnt_reply *reply = context;
    if (reply->headers_judged) /* a trailer */
        return bytes;
    RNT_AUTO_FREE char *line = strndup(data, bytes);
    if (!line) {
        reject(reply, RNT_REPLY_FATAL, RNT_ENOMEM, "out of memory");
        return 0;
    }
    for (size_t end = strlen(line); end && isspace((unsigned char)line[end - 1]);)
        line[--end] = '\0';
    char *colon = strchr(line, ':');
    if (strncmp(line, "HTTP/", 5) == 0) {
        reply->code = (int)strtol(line + strcspn(line, " "), NULL, 10);
    } else if (colon && reply->code >= 200) {
        *colon = '\0';
        parse_field(reply, line, colon + 1 + strspn(colon + 1, " \t"));
    } else if (!*line && reply->code >= 200) {
        reply->headers_judged = true;
        return !has_content(reply) || judge_content_headers(reply) ? bytes : 0;
    }
    return bytes;
}

/* Copies the part of the body that lies in the range. */
static void take_content(rnt_reply *reply, const char *data, size_t bytes)
{
    uint64_t at = (reply->code == 206 ? reply->first : 0) + reply->received;
    uint64_t from = RNT_MAX(at, reply->range.offset),
             to = RNT_MIN(at + bytes, reply->range.offset + reply->range.bytes);
    if (reply->code == 206 && at + bytes > reply->last + 1)
        reject(reply, RNT_REPLY_FATAL, RNT_EIO, "the server sent more bytes than its Content-Range names");
    else if (reply->code == 200 && at + bytes > MAX_WHOLE_BYTES)
        reject_whole(reply);
    else if (from < to)
        memcpy((char *)reply->range.data + (from - reply->range.offset), data + (from - at), (size_t)(to - from));
}

static size_t take_body(char *data, size_t unit, size_t bytes, void *context)
{
    (void)unit;
    rnt_reply *reply = context;
    if (reply->headers_judged && has_content(reply))
        take_content(reply, data, bytes);
    else if (reply->received < sizeof reply->excerpt - 1)
        memcpy(reply->excerpt + reply->received, data, RNT_MIN(bytes, sizeof reply->excerpt - 1 - reply->received));
    reply->received += bytes;
    return reply->status == RNT_OK && (has_content(reply) || reply->received <= MAX_PAGE_BYTES) ? bytes : 0;
}

void rnt_reply_attach(rnt_reply *reply, CURL *easy)
{
    rnt_curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, reply->curl_message);
    rnt_curl.easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    rnt_curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    rnt_curl.easy_setopt(easy, CURLOPT_HEADERDATA, reply);
    rnt_curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    rnt_curl.easy_setopt(easy, CURLOPT_WRITEDATA, reply);
}

static void judge_curl_failure(rnt_reply *reply, CURLcode code)
{
    rnt_verdict verdict = RNT_REPLY_FATAL;
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        verdict = RNT_REPLY_UNREACHABLE;
        break;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_RECV_ERROR:
        verdict = RNT_REPLY_TRANSIENT;
        break;
    default:
        break;
    }
    rnt_status status = code == CURLE_OUT_OF_MEMORY ? RNT_ENOMEM : RNT_EIO;
    /* Under TLS 1.3, a server's refusal of our certificate arrives as a failed receive. */
    if (code == CURLE_SSL_CERTPROBLEM ||
        (strstr(reply->curl_message, " alert ") &&
         (strstr(reply->curl_message, "certificate") || strstr(reply->curl_message, "unknown ca")))) {
        verdict = RNT_REPLY_DENIED;
        status = RNT_EACCES;
    }
    reject(reply, verdict, status, "%s", *reply->curl_message ? reply->curl_message : rnt_curl.easy_strerror(code));
}

static void judge_content(rnt_reply *reply)
{
    if (reply->code == 200 && !reply->has_total)
        reply->version.bytes = reply->received;
    uint64_t due = reply->code == 206 ? reply->last + 1 - reply->first : (reply->expected ?: &reply->version)->bytes;
    if (reply->received < due)
        reject(reply, RNT_REPLY_TRANSIENT, RNT_EIO, "the server's reply ended early");
    else if (reply->received > due)
        reject_stale(reply);
}

static void judge_unsatisfiable(rnt_reply *reply)
{
    if (reply->expected && reply->has_total && reply->version.bytes != reply->expected->bytes)
        reject_stale(reply);
    else if (reply->expected || reply->version.bytes >= reply->range.bytes)
        reject(reply, RNT_REPLY_FATAL, RNT_EIO, "the server refuses a range inside the file (HTTP 416)");
    else if (reply->version.bytes)
        reject(reply, RNT_REPLY_SHORTER, RNT_EIO, "the server refuses a range that passes the end (HTTP 416)");
}

/* Of an error page, only S3's error code is shown: the rest may repeat the request and its secrets. */
static void reject_code(rnt_reply *reply, rnt_verdict verdict, rnt_status status, const char *meaning)
{
    const char *tag = strstr(reply->excerpt, "<Code>"), *word = tag ? tag + strlen("<Code>") : "";
    reject(reply, verdict, status, "%s (HTTP %d%s%.*s)", meaning, reply->code, tag ? " " : "",
           (int)strspn(word, WORD_CHARACTERS), word);
}

static void judge_code(rnt_reply *reply)
{
    int code = reply->code;
    bool moved = code == 301 || code == 302 || code == 303 || code == 307 || code == 308;
    bool missing = code == 404 || code == 410;
    if (moved && reply->location)
        reject_code(reply, RNT_REPLY_MOVED, RNT_EIO, "redirected");
    else if (*reply->region && (moved || strstr(reply->excerpt, "AuthorizationHeaderMalformed")))
        reject(reply, RNT_REPLY_FATAL, RNT_EINVAL, "the bucket is in another region; set AWS_REGION=%s", reply->region);
    else if (code == 416)
        judge_unsatisfiable(reply);
    else if (reply->expected && (missing || code == 412))
        reject_stale(reply);
    else if (missing)
        reject_code(reply, RNT_REPLY_FATAL, RNT_ENOENT, "no such file");
    else if (code == 401 || code == 403 || (code == 400 && strstr(reply->excerpt, "Token</Code>")))
        reject_code(reply, RNT_REPLY_DENIED, RNT_EACCES, "permission denied");
    else if (code == 408 || code == 429 || code == 500 || (code >= 502 && code <= 504))
        reject_code(reply, RNT_REPLY_TRANSIENT, RNT_EIO, "the server is busy or failing");
    else
        reject_code(reply, RNT_REPLY_FATAL, RNT_EIO, "the server did not send the file");
}

void rnt_reply_judge(rnt_reply *reply, CURLcode code)
{
    if (reply->status != RNT_OK)
        return;
    if (reply->headers_judged && !has_content(reply))
        judge_code(reply);
    else if (code != CURLE_OK)
        judge_curl_failure(reply, code);
    else if (!reply->headers_judged)
        reject(reply, RNT_REPLY_TRANSIENT, RNT_EIO, "the server's reply ended in its headers");
    else
        judge_content(reply);
}

void rnt_reply_clear(rnt_reply *reply)
{
    free(reply->location);
}
