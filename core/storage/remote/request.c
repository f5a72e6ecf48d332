#include "storage/remote/request.h"

#include "base/buf.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define RECEIVE_BUFFER_BYTES (256L << 10)
#define STALL_BYTES_PER_SECOND 1024L
#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

/* libcurl copies strings, which can fail. */
static void set_text(rnt_request *request, CURL *easy, CURLoption option, const char *text)
{
    request->out_of_memory |= rnt_curl.easy_setopt(easy, option, text) == CURLE_OUT_OF_MEMORY;
}

static void add_header(rnt_request *request, const char *start, const char *value)
{
    RNT_AUTO_BUF line = {0};
    struct curl_slist *longer =
        rnt_buf_printf(&line, "%s %s", start, value) ? rnt_curl.slist_append(request->headers, line.data) : NULL;
    request->out_of_memory |= !longer;
    request->headers = longer ?: request->headers;
}

/* A first try that stalls leaves time for another, which gets all that remains in case the server is merely slow. */
static void set_limits(const rnt_call *call, CURL *easy)
{
    long left_ms = (long)RNT_MIN(rnt_call_time_left(call) / (RNT_SECOND / 1000) + 1, INT_MAX);
    long patience_ms = call->n_setbacks ? left_ms : RNT_MAX(left_ms / 3, 1000);
    rnt_curl.easy_setopt(easy, CURLOPT_TIMEOUT_MS, left_ms);
    rnt_curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, patience_ms);
    rnt_curl.easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, patience_ms / 1000 + 1);
    rnt_curl.easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, STALL_BYTES_PER_SECOND);
    rnt_curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    rnt_curl.easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* or dropping a transfer waits for its name lookup */
#endif
}

/* libcurl parses a bundle of authorities anew for each connection, which takes tens of milliseconds, unless the bundle
 * is all it has. So it gets either the bundle alone or, where the system has one, only directories. */
static void set_authorities(rnt_request *request, CURL *easy)
{
    char *const *values = request->credentials->values;
    const char *file = (request->object->is_s3 ? values[RNT_S3_CA_FILE] : NULL) ?: values[RNT_CA_FILE];
    const char *directory = values[RNT_CA_DIRECTORY], *system_file = NULL, *system_directory = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    rnt_curl.easy_getinfo(easy, CURLINFO_CAINFO, &system_file);
    rnt_curl.easy_getinfo(easy, CURLINFO_CAPATH, &system_directory);
#endif
    RNT_AUTO_BUF both = {0};
    if (directory && system_directory && !file) {
        request->out_of_memory |= !rnt_buf_printf(&both, "%s:%s", directory, system_directory);
        directory = both.data;
    }
    if (file || both.data)
        set_text(request, easy, CURLOPT_CAINFO, file);
    if (directory || file || system_file)
        set_text(request, easy, CURLOPT_CAPATH, directory);
}

static void set_user(rnt_request *request, CURL *easy, const char *user, const char *password)
{
    set_text(request, easy, CURLOPT_USERNAME, user ?: "");
    set_text(request, easy, CURLOPT_PASSWORD, password ?: "");
    request->sent_credentials = true;
}

static void sign(rnt_request *request, CURL *easy)
{
    char *const *values = request->credentials->values;
    RNT_AUTO_BUF scope = {0};
    request->out_of_memory |= !rnt_buf_printf(&scope, "aws:amz:%s:s3", values[RNT_S3_REGION]);
    set_text(request, easy, CURLOPT_AWS_SIGV4, scope.data);
    set_user(request, easy, values[RNT_S3_KEY_ID], values[RNT_S3_SECRET]);
    add_header(request, "x-amz-content-sha256:", SHA256_OF_NOTHING); /* libcurl adds it only from 8.0 */
    if (values[RNT_S3_SESSION_TOKEN])
        add_header(request, "x-amz-security-token:", values[RNT_S3_SESSION_TOKEN]);
}

static void add_token(rnt_request *request, bool trusted)
{
    char *const *values = request->credentials->values;
    if (!values[RNT_BEARER_TOKEN])
        request->hint = values[RNT_TOKEN_PROBLEM];
    else if (!request->target->secure)
        request->hint = "the bearer token is sent only over https";
    else if (!trusted)
        request->hint = "the bearer token is sent only to hosts named by the token_host option";
    if (!values[RNT_BEARER_TOKEN] || request->hint)
        return;
    add_header(request, "Authorization: Bearer", values[RNT_BEARER_TOKEN]);
    request->sent_credentials = true;
}

static void set_credentials(rnt_request *request, CURL *easy)
{
    char *const *values = request->credentials->values;
    const rnt_address *named = &request->object->address, *target = request->target;
    bool at_origin = strcmp(named->origin, target->origin) == 0;
    bool trusted = rnt_remote_trusts(request->call->source->remote, target->origin);
    if (request->object->is_s3) {
        if (values[RNT_S3_KEY_ID] && !values[RNT_S3_PROBLEM] && (at_origin || (trusted && target->secure)))
            sign(request, easy);
        request->hint = values[RNT_S3_DOUBT];
        return;
    }
    add_header(request, "Accept-Encoding:", "identity");
    if (target->user || target->password)
        set_user(request, easy, target->user, target->password);
    else if (at_origin && (named->user || named->password))
        set_user(request, easy, named->user, named->password);
    else
        add_token(request, trusted);
    if (values[RNT_X509_PROXY] && target->secure && (at_origin || trusted)) {
        set_text(request, easy, CURLOPT_SSLCERT, values[RNT_X509_PROXY]);
        set_text(request, easy, CURLOPT_SSLKEY, values[RNT_X509_PROXY]);
        set_text(request, easy, CURLOPT_KEYPASSWD, ""); /* or OpenSSL asks at the terminal */
        request->sent_credentials = true;
    }
}

static bool is_strong(const char *etag)
{
    return etag[0] == '"' && etag[1] && etag[strlen(etag) - 1] == '"';
}

bool rnt_request_attach(rnt_request *request, CURL *easy)
{
    rnt_reply *reply = &request->reply;
    char span[48];
    if (reply->is_tail)
        snprintf(span, sizeof span, "-%zu", reply->range.bytes);
    else
        snprintf(span, sizeof span, "%" PRIu64 "-%" PRIu64, reply->range.offset,
                 reply->range.offset + reply->range.bytes - 1);
    set_text(request, easy, CURLOPT_URL, request->target->url);
    set_text(request, easy, CURLOPT_RANGE, span);
    set_text(request, easy, CURLOPT_USERAGENT, "rntuplefs/" RNT_VERSION);
    if (reply->expected && is_strong(reply->expected->etag))
        add_header(request, "If-Match:", reply->expected->etag);
    set_credentials(request, easy);
    if (request->target->secure)
        set_authorities(request, easy);
    set_limits(request->call, easy);
    rnt_curl.easy_setopt(easy, CURLOPT_HTTPHEADER, request->headers);
    rnt_curl.easy_setopt(easy, CURLOPT_PATH_AS_IS, (long)request->object->is_s3);
    /* HTTP/2 would put every range under the congestion window of one connection. */
    rnt_curl.easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    rnt_curl.easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES);
    rnt_curl.easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->fresh_connection);
    rnt_reply_attach(reply, easy);
    return !request->out_of_memory;
}

void rnt_request_clear(rnt_request *request)
{
    rnt_curl.slist_free_all(request->headers);
    rnt_reply_clear(&request->reply);
}
