/* A fetch goes in rounds. Each round asks, in parallel, for every range that is still missing, and what the replies
 * say decides where and when the next round asks. During a round the fetch belongs to the transfer thread. */
#include "storage/remote/http.h"

#include "storage/remote/request.h"
#include "storage/remote/s3.h"
#include "storage/remote/transfers.h"

#include <string.h>

#define MAX_REDIRECTS 10

struct rnt_http {
    rnt_transfers *transfers;
    pthread_mutex_t lock;         /* guards all below, and the shortcuts of the sources */
    rnt_credentials *credentials; /* the newest; running fetches may still use older ones */
};

typedef struct http_source {
    rnt_remote_source base;
    rnt_http *http;
    rnt_http_object object;
    rnt_http_version version;
    /* Where the last redirects led, which saves following them again. */
    char *shortcut;
    bool shortcut_worked; /* a second request to it has succeeded */
    bool no_shortcuts;    /* the server's redirects are good for one request each */
} http_source;

typedef struct part {
    rnt_range range;
    rnt_address redirect; /* empty unless the last reply was one */
    unsigned n_redirects;
    bool is_tail, done;
} part;

typedef struct http_fetch {
    rnt_transfer_batch batch;
    http_source *source;
    bool opening;
    /* Opening asks for the last bytes too, by a suffix range. Many servers get those wrong, so it can do without. */
    rnt_range tail; /* once it has come */
    rnt_http_version tail_version;
    const rnt_range *ranges;
    size_t n_ranges;
    part *parts; /* those still missing */
    size_t n_parts;
    const rnt_credentials *credentials;
    rnt_address shortcut;
    bool sent_credentials, reloaded, shortcut_failed;
    /* Of the current round. */
    bool denied;
    rnt_status status;
    rnt_retry retry;
    uint64_t retry_after_seconds;
    rnt_error error;
} http_fetch;

typedef struct exchange {
    rnt_request request;
    part *part;
} exchange;

static const rnt_credentials *current_credentials(rnt_http *http)
{
    RNT_LOCK(&http->lock);
    return http->credentials;
}

static rnt_status reload_credentials(rnt_http *http, const rnt_remote *remote, rnt_error *err)
{
    rnt_credentials *found = rnt_credentials_load(remote->directory);
    RNT_TRY_ALLOC(found, err);
    RNT_LOCK(&http->lock);
    if (http->credentials && rnt_credentials_equal(found, http->credentials)) {
        rnt_credentials_free(found);
        return RNT_OK;
    }
    found->older = http->credentials;
    http->credentials = found;
    return RNT_OK;
}

static void take_shortcut(http_fetch *fetch)
{
    http_source *source = fetch->source;
    rnt_address_clear(&fetch->shortcut);
    RNT_LOCK(&source->http->lock);
    if (source->shortcut && !fetch->shortcut_failed &&
        rnt_address_parse(NULL, source->shortcut, &fetch->shortcut, NULL) != RNT_OK)
        rnt_address_clear(&fetch->shortcut);
}

static void keep_shortcut(http_source *source, const rnt_address *target)
{
    RNT_LOCK(&source->http->lock);
    if (source->shortcut || source->no_shortcuts || target->user || target->password)
        return;
    source->shortcut = strdup(target->url);
    source->shortcut_worked = false;
}

static void rate_shortcut(http_source *source, const rnt_address *used, bool worked)
{
    RNT_LOCK(&source->http->lock);
    if (!source->shortcut || strcmp(source->shortcut, used->url) != 0)
        return;
    source->shortcut_worked |= worked;
    source->no_shortcuts = !source->shortcut_worked;
    if (!worked)
        free(RNT_MOVE(source->shortcut));
}

static void release_exchange(void *state)
{
    exchange *item = state;
    rnt_request_clear(&item->request);
    free(item);
}

static void *prepare_exchange(rnt_transfer_batch *batch, size_t index, CURL *easy)
{
    http_fetch *fetch = RNT_CONTAINER(batch, http_fetch, batch);
    http_source *source = fetch->source;
    part *wanted = &fetch->parts[index];
    exchange *item = malloc(sizeof *item);
    if (!item)
        return NULL;
    const rnt_address *start = fetch->shortcut.url ? &fetch->shortcut : &source->object.address;
    item->part = wanted;
    item->request = (rnt_request){
        .call = batch->call,
        .object = &source->object,
        .target = wanted->redirect.url ? &wanted->redirect : start,
        .credentials = fetch->credentials,
        .fresh_connection = fetch->reloaded && fetch->credentials->values[RNT_X509_PROXY], /* it may be renewed */
        .reply = {
            .range = wanted->range, .expected = fetch->opening ? NULL : &source->version, .is_tail = wanted->is_tail}};
    if (rnt_request_attach(&item->request, easy))
        return item;
    release_exchange(item);
    return NULL;
}

/* Notes that a part is still missing. The round's result is its fatal failure, or else the one that needs most
 * patience. Returns whether the round goes on. */
static bool note_failure(http_fetch *fetch, const rnt_reply *reply, rnt_retry retry)
{
    if (retry == RNT_RETRY_NEVER || retry > fetch->retry) {
        fetch->status = rnt_fail(&fetch->error, reply->status, "%s", reply->error.message);
        fetch->retry = retry;
    }
    fetch->retry_after_seconds = RNT_MAX(fetch->retry_after_seconds, reply->retry_after_seconds);
    return retry != RNT_RETRY_NEVER;
}

static rnt_status follow_redirect(part *wanted, const rnt_request *request, rnt_error *err)
{
    if (++wanted->n_redirects > MAX_REDIRECTS)
        return rnt_fail(err, RNT_EIO, "more than %d redirects", MAX_REDIRECTS);
    RNT_AUTO_ADDRESS next = {0};
    if (rnt_address_parse(request->target->url, request->reply.location, &next, err) != RNT_OK) {
        rnt_error_prefix(err, "cannot follow the server's redirect");
        return RNT_EIO;
    }
    rnt_address previous = wanted->redirect;
    wanted->redirect = next;
    next = previous;
    return RNT_OK;
}

static rnt_retry plan_after_failure(http_fetch *fetch, part *wanted, rnt_request *request)
{
    rnt_reply *reply = &request->reply;
    if (reply->verdict == RNT_REPLY_DENIED && request->hint) {
        rnt_error denial = reply->error;
        rnt_error_set(&reply->error, "%s; %s", denial.message, request->hint);
    }
    if (wanted->redirect.url)
        rnt_error_prefix(&reply->error, "redirected to %s", wanted->redirect.origin);
    bool was_shortcut = request->target == &fetch->shortcut;
    /* A redirect may be good for one request, so every retry starts from the URL that the user gave. */
    rnt_address_clear(&wanted->redirect);
    wanted->n_redirects = 0;
    if (was_shortcut) {
        fetch->shortcut_failed = true;
        return reply->retry_after_seconds ? RNT_RETRY_LATER : RNT_RETRY_NOW;
    }
    switch (reply->verdict) {
    case RNT_REPLY_SHORTER:
        wanted->range.bytes = (size_t)reply->version.bytes;
        return RNT_RETRY_NOW;
    case RNT_REPLY_DENIED:
        fetch->denied = true;
        return fetch->reloaded ? RNT_RETRY_NEVER : RNT_RETRY_NOW;
    case RNT_REPLY_UNREACHABLE:
        return RNT_RETRY_IF_KNOWN;
    case RNT_REPLY_TRANSIENT:
        return RNT_RETRY_LATER;
    default:
        return RNT_RETRY_NEVER;
    }
}

static void finish_tail(http_fetch *fetch, part *tail, const rnt_request *request)
{
    const rnt_reply *reply = &request->reply;
    tail->done = reply->verdict != RNT_REPLY_MOVED || follow_redirect(tail, request, NULL) != RNT_OK;
    if (reply->verdict == RNT_REPLY_GOOD) {
        fetch->tail = reply->range;
        fetch->tail_version = reply->version;
    }
}

static bool finish_exchange(rnt_transfer_batch *batch, void *state, CURLcode code)
{
    http_fetch *fetch = RNT_CONTAINER(batch, http_fetch, batch);
    exchange *item = state;
    rnt_request *request = &item->request;
    rnt_reply *reply = &request->reply;
    rnt_reply_judge(reply, code);
    fetch->sent_credentials |= request->sent_credentials;
    if (item->part->is_tail) {
        finish_tail(fetch, item->part, request);
        return true;
    }
    if (request->target == &fetch->shortcut)
        rate_shortcut(fetch->source, &fetch->shortcut, reply->verdict == RNT_REPLY_GOOD);
    if (reply->verdict == RNT_REPLY_MOVED && request->target != &fetch->shortcut) {
        bool followed = follow_redirect(item->part, request, &reply->error) == RNT_OK;
        return note_failure(fetch, reply, followed ? RNT_RETRY_NOW : RNT_RETRY_NEVER);
    }
    if (reply->verdict != RNT_REPLY_GOOD)
        return note_failure(fetch, reply, plan_after_failure(fetch, item->part, request));
    if (item->part->redirect.url)
        keep_shortcut(fetch->source, &item->part->redirect);
    if (fetch->opening)
        fetch->source->version = reply->version;
    item->part->done = true;
    return true;
}

/* Returns whether any were. */
static bool forget_done_parts(http_fetch *fetch)
{
    size_t n_before = fetch->n_parts;
    fetch->n_parts = 0;
    for (size_t i = 0; i < n_before; i++) {
        if (fetch->parts[i].done)
            rnt_address_clear(&fetch->parts[i].redirect);
        else
            fetch->parts[fetch->n_parts++] = fetch->parts[i];
    }
    return fetch->n_parts < n_before;
}

static rnt_status run_round(rnt_call *call, void *context, rnt_error *err)
{
    http_fetch *fetch = context;
    rnt_http *http = fetch->source->http;
    if (fetch->denied && !fetch->reloaded) {
        RNT_TRY(reload_credentials(http, call->source->remote, err));
        fetch->reloaded = true;
    }
    fetch->credentials = current_credentials(http);
    take_shortcut(fetch);
    fetch->status = RNT_OK;
    fetch->retry = RNT_RETRY_NEVER;
    fetch->retry_after_seconds = 0;
    fetch->batch = (rnt_transfer_batch){.n_transfers = fetch->n_parts,
                                        .prepare = prepare_exchange,
                                        .finish = finish_exchange,
                                        .release = release_exchange};
    call->incoming = fetch->ranges;
    call->n_incoming = fetch->n_ranges;
    RNT_TRY(rnt_transfers_run(http->transfers, &fetch->batch, call, err));
    if (forget_done_parts(fetch))
        call->n_setbacks = 0;
    if (fetch->status == RNT_OK)
        return RNT_OK;
    call->retry = fetch->retry;
    call->retry_after_seconds = fetch->retry_after_seconds;
    return rnt_fail(err, fetch->status, "%s", fetch->error.message);
}

static rnt_status run_fetch(http_fetch *fetch, const rnt_range *ranges, size_t n_ranges, rnt_counters *counters,
                            rnt_error *err)
{
    RNT_AUTO_FREE part *parts = calloc(n_ranges, sizeof *parts);
    RNT_TRY_ALLOC(parts, err);
    for (size_t i = 0; i < n_ranges; i++)
        parts[i] = (part){.range = ranges[i], .is_tail = fetch->opening && i};
    fetch->parts = parts;
    fetch->ranges = ranges;
    fetch->n_ranges = fetch->n_parts = n_ranges;
    rnt_status status = rnt_call_run(&fetch->source->base, counters, run_round, fetch, err);
    for (size_t i = 0; i < fetch->n_parts; i++)
        rnt_address_clear(&parts[i].redirect);
    rnt_address_clear(&fetch->shortcut);
    return status;
}

static rnt_status http_read(rnt_storage *self, const rnt_range *ranges, size_t n_ranges, rnt_counters *counters,
                            rnt_error *err)
{
    http_fetch fetch = {.source = RNT_CONTAINER(self, http_source, base.storage)};
    return n_ranges ? run_fetch(&fetch, ranges, n_ranges, counters, err) : RNT_OK;
}

static void http_close(rnt_storage *self)
{
    http_source *source = RNT_CONTAINER(self, http_source, base.storage);
    rnt_remote_source_clear(&source->base);
    rnt_address_clear(&source->object.address);
    free(source->shortcut);
    free(source);
}

void rnt_http_close(rnt_http *http)
{
    if (!http)
        return;
    rnt_transfers_close(http->transfers);
    rnt_credentials_free(http->credentials);
    free(http);
}

RNT_DEFINE_AUTO(rnt_http, rnt_http_close)

/* Once this has succeeded, remote->http is constant. */
static rnt_status start_http(rnt_remote *remote, rnt_error *err)
{
    RNT_LOCK(&remote->load_lock);
    if (remote->http)
        return RNT_OK;
    RNT_TRY(rnt_curl_load(err));
    RNT_AUTO(rnt_http) *http = malloc(sizeof *http);
    RNT_TRY_ALLOC(http, err);
    *http = (rnt_http){.lock = PTHREAD_MUTEX_INITIALIZER};
    RNT_TRY(reload_credentials(http, remote, err));
    RNT_TRY(rnt_transfers_open(&http->transfers, err));
    remote->http = RNT_MOVE(http);
    return RNT_OK;
}

static rnt_status read_ends(http_source *source, rnt_error *err)
{
    rnt_storage *storage = &source->base.storage;
    rnt_range *ends = storage->ends;
    RNT_TRY_ALLOC(ends[0].data = malloc(ends[0].bytes = RNT_HEAD_BYTES), err);
    RNT_TRY_ALLOC(ends[1].data = malloc(ends[1].bytes = RNT_TAIL_BYTES), err);
    http_fetch fetch = {.source = source, .opening = true};
    uint64_t start = rnt_now();
    RNT_TRY(run_fetch(&fetch, ends, source->base.host->no_tails ? 1 : 2, NULL, err));
    storage->bytes = source->version.bytes;
    ends[0].bytes = (size_t)RNT_MIN(storage->bytes, ends[0].bytes);
    if (storage->bytes && fetch.tail_version.bytes == storage->bytes &&
        !rnt_http_versions_differ(&source->version, &fetch.tail_version)) {
        ends[1] = fetch.tail;
    } else {
        free(ends[1].data);
        ends[1] = (rnt_range){0};
        if (storage->bytes > RNT_TAIL_BYTES)
            source->base.host->no_tails = true;
    }
    rnt_storage_note_rate(storage, ends[0].bytes + ends[1].bytes, start);
    storage->mtime.tv_sec = source->version.modified;
    bool open_to_all = !fetch.sent_credentials && !source->object.address.has_query;
    storage->access = open_to_all ? rnt_access_public() : rnt_access_private();
    return RNT_OK;
}

static rnt_status open_object(rnt_remote *remote, const char *url, bool is_s3, const char *name, rnt_storage **out,
                              rnt_error *err)
{
    static const rnt_storage_ops ops = {.read = http_read, .close = http_close};
    http_source *source = malloc(sizeof *source);
    RNT_TRY_ALLOC(source, err);
    *source = (http_source){.base.storage.ops = &ops, .http = remote->http, .object.is_s3 = is_s3};
    RNT_AUTO(rnt_storage) *storage = &source->base.storage;
    RNT_TRY(rnt_address_parse(NULL, url, &source->object.address, err));
    RNT_TRY(rnt_remote_source_init(&source->base, remote, source->object.address.origin, name, err));
    RNT_TRY(read_ends(source, err));
    *out = RNT_MOVE(storage);
    return RNT_OK;
}

rnt_status rnt_http_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                 rnt_error *err)
{
    RNT_TRY(start_http(remote, err));
    return open_object(remote, url, false, name, out, err);
}

rnt_status rnt_http_open_s3_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                    rnt_error *err)
{
    RNT_TRY(start_http(remote, err));
    char *const *values = current_credentials(remote->http)->values;
    if (values[RNT_S3_PROBLEM])
        return rnt_fail(err, RNT_EINVAL, "%s", values[RNT_S3_PROBLEM]);
    RNT_AUTO_BUF located = {0};
    RNT_TRY(rnt_s3_locate(url, values[RNT_S3_ENDPOINT], values[RNT_S3_REGION], &located, err));
    return open_object(remote, located.data, true, name, out, err);
}
