#include "storage/remote/call.h"

#include "base/buffers.h"

#include <fnmatch.h>
#include <string.h>

#define MILLISECOND (RNT_SECOND / 1000)
#define FIRST_PAUSE (50 * MILLISECOND)
#define MAX_DOUBLINGS 5u
/* Long enough for the kernel's retries of a failed read, and the requests queued behind it, to fail too. */
#define DOWN_TIME (2 * RNT_SECOND)

static rnt_server *find_host(rnt_remote *remote, const char *origin)
{
    size_t bytes = strlen(origin);
    RNT_LOCK(&remote->lock);
    rnt_server *host;
    HASH_FIND(hh, remote->hosts, origin, bytes, host);
    if (host || !(host = calloc(1, sizeof *host + bytes + 1)))
        return host;
    memcpy(host->origin, origin, bytes + 1);
    HASH_ADD_KEYPTR(hh, remote->hosts, host->origin, bytes, host);
    if (RNT_HASH_ADDED(host))
        return host;
    free(host);
    return NULL;
}

rnt_status rnt_remote_source_init(rnt_remote_source *source, rnt_remote *remote, const char *origin, const char *name,
                                  rnt_error *err)
{
    source->remote = remote;
    source->host = find_host(remote, origin);
    source->storage.host = source->host;
    source->storage.name = strdup(name);
    RNT_TRY_ALLOC(source->host && source->storage.name, err);
    return RNT_OK;
}

void rnt_remote_source_clear(rnt_remote_source *source)
{
    free((char *)source->storage.name);
}

/* Brackets are those of an IPv6 address, not a set of characters. */
static bool matches(const char *pattern, const char *name)
{
    return (strchr(pattern, '[') ? strcasecmp(pattern, name) : fnmatch(pattern, name, FNM_CASEFOLD)) == 0;
}

bool rnt_remote_trusts(const rnt_remote *remote, const char *origin)
{
    const char *name_and_port = strstr(origin, "://") + 3;
    RNT_AUTO_FREE char *name = strndup(name_and_port, (size_t)(strrchr(origin, ':') - name_and_port));
    for (char **pattern = remote->token_hosts; name && *pattern; pattern++)
        if (matches(*pattern, name) || matches(*pattern, name_and_port))
            return true;
    return false;
}

static rnt_status fail_cancelled(rnt_call *call, rnt_error *err)
{
    call->retry = RNT_RETRY_NEVER;
    return rnt_fail(err, RNT_EIO, "cancelled");
}

/* Returns whether the call was woken before `time`. */
static bool wait_locked(rnt_call *call, uint64_t time)
{
    rnt_remote *remote = call->source->remote;
    struct timespec until = {.tv_sec = (time_t)(time / RNT_SECOND), .tv_nsec = (long)(time % RNT_SECOND)};
    while (!call->woken && !remote->cancelled && rnt_now() < time)
        pthread_cond_clockwait(&call->wake, &remote->lock, CLOCK_MONOTONIC, &until);
    bool woken = call->woken;
    call->woken = false;
    return woken;
}

rnt_status rnt_call_wait(rnt_call *call, rnt_error *err)
{
    /* Otherwise the one thread that receives would take every page fault, after the round trip instead of during it. */
    for (; call->n_incoming; call->n_incoming--, call->incoming++)
        rnt_buffer_populate(call->incoming->data, call->incoming->bytes);
    rnt_remote *remote = call->source->remote;
    RNT_LOCK(&remote->lock);
    if (wait_locked(call, call->deadline))
        return RNT_OK;
    if (remote->cancelled)
        return fail_cancelled(call, err);
    call->retry = RNT_RETRY_LATER;
    return rnt_fail(err, RNT_EIO, "the server did not answer in time");
}

void rnt_call_wake(rnt_call *call)
{
    RNT_LOCK(&call->source->remote->lock);
    call->woken = true;
    pthread_cond_signal(&call->wake);
}

static rnt_status sleep_until(rnt_call *call, uint64_t time, rnt_error *err)
{
    rnt_remote *remote = call->source->remote;
    RNT_LOCK(&remote->lock);
    wait_locked(call, time);
    return remote->cancelled ? fail_cancelled(call, err) : RNT_OK;
}

/* Doubles with each setback. The clock's low digits give the jitter. */
static uint64_t next_pause(rnt_call *call)
{
    if (call->retry == RNT_RETRY_NOW)
        return 0;
    uint64_t half = (FIRST_PAUSE << RNT_MIN(call->n_setbacks, MAX_DOUBLINGS)) / 2;
    call->n_setbacks++;
    uint64_t asked = RNT_MIN(call->retry_after_seconds, UINT32_MAX) * RNT_SECOND, left = rnt_call_time_left(call);
    if (asked + half > left) /* MinIO asks for a minute or two while it starts, which takes a second */
        asked = left / 8;
    return RNT_MAX(asked, half) + rnt_now() * 7919 % half;
}

/* One slow file does not condemn a host that has served others meanwhile. */
static rnt_status give_up(rnt_call *call, uint64_t start, rnt_error *err)
{
    rnt_remote_source *source = call->source;
    source->down_until = rnt_now() + DOWN_TIME;
    if (source->host->answered_at < start)
        source->host->down_until = source->down_until;
    rnt_error_prefix(err, "timed out (the limit is %u s)", source->remote->timeout_seconds);
    return RNT_EIO;
}

static rnt_status make_attempts(rnt_call *call, rnt_attempt *attempt, void *context, rnt_error *err)
{
    rnt_server *host = call->source->host;
    uint64_t start = rnt_now();
    if (start < host->down_until || start < call->source->down_until)
        return rnt_fail(err, RNT_EIO, "the server timed out a moment ago");
    call->deadline = start + call->source->remote->timeout_seconds * RNT_SECOND;
    for (uint64_t next = start; next < call->deadline; next = rnt_now() + next_pause(call)) {
        RNT_TRY(sleep_until(call, next, err));
        rnt_count(call->counters, RNT_N_RETRY, call->retry > RNT_RETRY_NOW);
        call->retry = RNT_RETRY_NEVER;
        call->retry_after_seconds = 0;
        rnt_status status = attempt(call, context, err);
        if (status == RNT_OK)
            host->answered_at = rnt_now();
        if (status == RNT_OK || call->retry == RNT_RETRY_NEVER ||
            (call->retry == RNT_RETRY_IF_KNOWN && !host->answered_at))
            return status;
    }
    return give_up(call, start, err);
}

rnt_status rnt_call_run(rnt_remote_source *source, rnt_counters *counters, rnt_attempt *attempt, void *context,
                        rnt_error *err)
{
    rnt_remote *remote = source->remote;
    rnt_call call = {.source = source, .counters = counters, .wake = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&remote->lock);
    DL_APPEND(remote->calls, &call);
    pthread_mutex_unlock(&remote->lock);

    rnt_error error;
    rnt_status status = make_attempts(&call, attempt, context, &error);

    RNT_LOCK(&remote->lock);
    DL_DELETE(remote->calls, &call);
    pthread_cond_destroy(&call.wake);
    return status == RNT_OK ? RNT_OK : rnt_fail(err, status, "%s", error.message);
}
