/* The protocol has no conditional read. So a stat of the open file follows every read, in the same round trip, and
 * the bytes count only if it shows the version that was opened. That covers a file that was opened again, too. */
#include "storage/remote/xrootd.h"

#include "base/buf.h"
#include "storage/remote/call.h"
#include "storage/remote/xrootd_module.h"

#include <ctype.h>
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <string.h>

#define DEFAULT_PORT "1094"
#define SETTLE_MILLISECONDS 500
/* Every way to log in but "ztn", which hands the bearer token to whichever server asks. */
#define WITHOUT_TOKEN "xrd.wantprot=krb5,gsi,sss,pwd,unix,host"

#define QUOTE(name) #name
#define SYMBOL_NAME(name) QUOTE(name)

typedef struct xrootd_source {
    rnt_remote_source base;
    const rnt_xrootd_module *module;
    rnt_buf url;
    bool token_withheld;
    rnt_xrootd_stat version; /* not known before the first read */
    pthread_mutex_t lock;    /* guards all below */
    rnt_xrootd_file *file;   /* NULL while it needs opening */
    uint64_t n_opens;
} xrootd_source;

typedef struct xrootd_read {
    xrootd_source *source;
    const rnt_range *ranges;
    size_t n_ranges;
} xrootd_read;

/* A job, released at the end of its block. */
typedef struct job_guard {
    const rnt_xrootd_module *module;
    rnt_xrootd_job *job;
} job_guard;

static void release_job(const job_guard *guard)
{
    guard->module->release_job(guard->job);
}
#define AUTO_JOB __attribute__((cleanup(release_job))) job_guard

/* The threads that the module starts must not take the program's signals. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

static void restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}
#define BLOCK_SIGNALS __attribute__((cleanup(restore_signals), unused)) sigset_t signals_ = block_signals()

/* Beside the program or shared library that holds this code, or else where it was to be installed. */
static bool find_module(rnt_buf *path)
{
    Dl_info info;
    struct link_map *object;
    bool in_library = dladdr1(WITHOUT_TOKEN, &info, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
    RNT_AUTO_FREE char *self = realpath(in_library ? object->l_name : "/proc/self/exe", NULL);
    if (self &&
        rnt_buf_printf(path, "%.*s/%s/" RNT_XROOTD_MODULE, (int)(strrchr(self, '/') - self), self,
                       in_library ? "." : RNT_LIBDIR_FROM_BINDIR) &&
        access(path->data, F_OK) == 0)
        return true;
    path->bytes = 0;
    return rnt_buf_printf(path, "%s/" RNT_XROOTD_MODULE, RNT_FULL_LIBDIR);
}

/* Once this has succeeded, remote->xrootd is constant. The module is never unloaded. */
static rnt_status load_module(rnt_remote *remote, rnt_error *err)
{
    RNT_LOCK(&remote->load_lock);
    if (remote->xrootd)
        return RNT_OK;
    RNT_AUTO_BUF path = {0};
    RNT_TRY_ALLOC(find_module(&path), err);
    BLOCK_SIGNALS;
    void *library = dlopen(path.data, RTLD_LAZY | RTLD_LOCAL);
    const rnt_xrootd_module *module = library ? dlsym(library, SYMBOL_NAME(RNT_XROOTD_SYMBOL)) : NULL;
    if (!module)
        return rnt_fail(
            err, RNT_EUNSUPPORTED,
            "this URL needs the XRootD module; install libxrootd-client-dev (Debian) or xrootd-client-devel "
            "and a C++ compiler, then build rntuplefs again, or use the storage's https:// URL: %s",
            dlerror());
    if (!module->start(remote->timeout_seconds))
        return rnt_fail(err, RNT_EIO, "cannot start XRootD's client");
    remote->xrootd = module;
    return RNT_OK;
}

void rnt_xrootd_settle(const rnt_remote *remote)
{
    if (remote->xrootd)
        remote->xrootd->settle(SETTLE_MILLISECONDS);
}

static void wake_call(void *call)
{
    rnt_call_wake(call);
}

static rnt_xrootd_waiter make_waiter(rnt_call *call)
{
    return (rnt_xrootd_waiter){
        .wake = wake_call, .context = call, .timeout_seconds = (unsigned)(rnt_call_time_left(call) / RNT_SECOND) + 2};
}

static rnt_status fail_stale(rnt_error *err)
{
    return rnt_fail(err, RNT_ESTALE, "the file has changed since it was opened");
}

static rnt_status check_outcome(rnt_call *call, const xrootd_source *source, const rnt_xrootd_result *result,
                                rnt_error *err)
{
    static const struct {
        rnt_status status;
        rnt_retry retry;
    } meanings[] = {
        [RNT_XROOTD_MISSING] = {RNT_ENOENT, RNT_RETRY_NEVER}, [RNT_XROOTD_DENIED] = {RNT_EACCES, RNT_RETRY_NEVER},
        [RNT_XROOTD_INVALID] = {RNT_EINVAL, RNT_RETRY_NEVER}, [RNT_XROOTD_UNREACHABLE] = {RNT_EIO, RNT_RETRY_IF_KNOWN},
        [RNT_XROOTD_TRANSIENT] = {RNT_EIO, RNT_RETRY_LATER},  [RNT_XROOTD_NO_MEMORY] = {RNT_ENOMEM, RNT_RETRY_NEVER},
        [RNT_XROOTD_FAILED] = {RNT_EIO, RNT_RETRY_NEVER},
    };
    if (result->outcome == RNT_XROOTD_OK)
        return RNT_OK;
    if (result->outcome == RNT_XROOTD_MISSING && source->version.known)
        return fail_stale(err);
    call->retry = meanings[result->outcome].retry;
    const char *path = strchr(strstr(source->base.storage.name, "://") + 3, '/'), *hint = "";
    if (result->outcome == RNT_XROOTD_DENIED && source->token_withheld)
        hint = "; a bearer token is sent only to hosts named by the token_host option";
    if (!source->version.known && call->retry == RNT_RETRY_NEVER && path[1] != '/')
        hint = "; an absolute path starts with two slashes: root://host//path";
    /* A server may repeat the URL, whose query can hold a token. */
    return rnt_fail(err, meanings[result->outcome].status, "%.*s%s", (int)strcspn(result->message, "?\n"),
                    result->message, hint);
}

static rnt_status open_file(rnt_call *call, void *context, rnt_error *err)
{
    xrootd_source *source = context;
    AUTO_JOB opening = {.module = source->module};
    {
        BLOCK_SIGNALS;
        RNT_TRY_ALLOC(opening.job = source->module->open(source->url.data, make_waiter(call)), err);
    }
    RNT_TRY(rnt_call_wait(call, err));
    const rnt_xrootd_result *result = source->module->result(opening.job);
    RNT_TRY(check_outcome(call, source, result, err));
    if (!source->version.known)
        source->base.storage.bytes = result->before.bytes;
    RNT_LOCK(&source->lock);
    if (!source->file) {
        RNT_TRY_ALLOC(source->file = source->module->take_file(opening.job), err);
        source->n_opens++;
    }
    return RNT_OK;
}

/* Lets go of the handle from open number `n_opens`, unless another thread has done so. */
static void drop_file(xrootd_source *source, uint64_t n_opens)
{
    RNT_LOCK(&source->lock);
    if (source->n_opens == n_opens)
        source->module->release_file(RNT_MOVE(source->file));
}

static bool cut_chunks(const xrootd_read *read, rnt_buf *chunks)
{
    for (const rnt_range *range = read->ranges; range < read->ranges + read->n_ranges; range++) {
        for (size_t done = 0; done < range->bytes; done += RNT_XROOTD_MAX_CHUNK_BYTES) {
            rnt_xrootd_chunk chunk = {.offset = range->offset + done,
                                      .bytes = (uint32_t)RNT_MIN(range->bytes - done, RNT_XROOTD_MAX_CHUNK_BYTES)};
            RNT_BUF_PUSH(chunks, chunk);
        }
    }
    return !chunks->failed;
}

static rnt_status send_read(rnt_call *call, const xrootd_read *read, rnt_xrootd_job **job, uint64_t *n_opens,
                            rnt_error *err)
{
    xrootd_source *source = read->source;
    RNT_AUTO_BUF chunks = {0};
    RNT_TRY_ALLOC(cut_chunks(read, &chunks), err);
    size_t n_chunks = RNT_BUF_COUNT(&chunks, rnt_xrootd_chunk);
    rnt_count(call->counters, RNT_N_TRANSACTION, rnt_divide_up(n_chunks, RNT_XROOTD_MAX_CHUNKS));
    pthread_mutex_lock(&source->lock);
    while (!source->file) {
        pthread_mutex_unlock(&source->lock);
        RNT_TRY(open_file(call, source, err));
        pthread_mutex_lock(&source->lock);
    }
    *n_opens = source->n_opens;
    *job = source->module->read(source->file, chunks.data, n_chunks, !source->version.known, make_waiter(call));
    pthread_mutex_unlock(&source->lock);
    RNT_TRY_ALLOC(*job, err);
    return RNT_OK;
}

static bool differ(const rnt_xrootd_stat *a, const rnt_xrootd_stat *b)
{
    return a->known && b->known &&
           (a->bytes != b->bytes || a->modified != b->modified || a->changed != b->changed || a->id != b->id);
}

static rnt_status take_result(rnt_call *call, const xrootd_read *read, const rnt_xrootd_result *result, rnt_error *err)
{
    xrootd_source *source = read->source;
    /* The version comes from a stat of the handle, like those it is compared with: the stat in an open's reply may
     * come from another part of the storage. */
    const rnt_xrootd_stat *version = source->version.known ? &source->version : &result->before;
    if (differ(version, &result->after) || (version->known && version->bytes != source->base.storage.bytes))
        return fail_stale(err);
    RNT_TRY(check_outcome(call, source, result, err));
    if (!source->version.known)
        source->version = result->after;
    const char *data = result->data;
    for (size_t i = 0; i < read->n_ranges; data += read->ranges[i++].bytes)
        memcpy(read->ranges[i].data, data, read->ranges[i].bytes);
    return RNT_OK;
}

static rnt_status read_ranges(rnt_call *call, void *context, rnt_error *err)
{
    const xrootd_read *read = context;
    AUTO_JOB reading = {.module = read->source->module};
    uint64_t n_opens;
    RNT_TRY(send_read(call, read, &reading.job, &n_opens, err));
    call->incoming = read->ranges;
    call->n_incoming = read->n_ranges;
    rnt_status status = rnt_call_wait(call, err);
    if (status == RNT_OK)
        status = take_result(call, read, reading.module->result(reading.job), err);
    if (status != RNT_OK)
        drop_file(read->source, n_opens);
    return status;
}

static rnt_status read_storage(rnt_storage *self, const rnt_range *ranges, size_t n_ranges, rnt_counters *counters,
                               rnt_error *err)
{
    xrootd_source *source = RNT_CONTAINER(self, xrootd_source, base.storage);
    return rnt_call_run(&source->base, counters, read_ranges, &(xrootd_read){source, ranges, n_ranges}, err);
}

static void close_storage(rnt_storage *self)
{
    xrootd_source *source = RNT_CONTAINER(self, xrootd_source, base.storage);
    source->module->release_file(source->file);
    rnt_remote_source_clear(&source->base);
    rnt_buf_clear(&source->url);
    free(source);
}

static rnt_status open_and_read_ends(rnt_call *call, void *context, rnt_error *err)
{
    xrootd_source *source = context;
    rnt_storage *storage = &source->base.storage;
    RNT_TRY(open_file(call, source, err));
    rnt_range *ends = storage->ends;
    free(RNT_MOVE(ends[0].data)); /* an earlier attempt may have seen another size */
    free(RNT_MOVE(ends[1].data));
    RNT_TRY(rnt_storage_place_ends(storage, ends, err));
    uint64_t start = rnt_now();
    RNT_TRY(read_ranges(call, &(xrootd_read){source, ends, 2}, err));
    rnt_storage_note_rate(storage, ends[0].bytes + ends[1].bytes, start);
    return RNT_OK;
}

static void lower(char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        text[i] = (char)tolower((unsigned char)text[i]);
}

/* `name` has no user, password or query. */
static rnt_status make_origin(const char *name, rnt_buf *origin, rnt_error *err)
{
    const char *host = strstr(name, "://") + 3, *path = strchrnul(host, '/');
    if (path == host || !path[strspn(path, "/")])
        return rnt_fail(err, RNT_EINVAL, "expected root://host[:port]//path");
    bool has_port = path[-1] != ']' && memchr(host, ':', (size_t)(path - host));
    RNT_TRY_ALLOC(rnt_buf_printf(origin, "%.*s%s", (int)(path - name), name, has_port ? "" : ":" DEFAULT_PORT), err);
    lower(origin->data, origin->bytes);
    return RNT_OK;
}

static rnt_status make_url(xrootd_source *source, const char *url, rnt_error *err)
{
    source->token_withheld = !rnt_remote_trusts(source->base.remote, source->base.host->origin) &&
                             !strstr(url, "xrd.wantprot=") && !getenv("XrdSecPROTOCOL");
    rnt_buf_printf(&source->url, "%s", url);
    if (source->token_withheld)
        rnt_buf_printf(&source->url, "%c" WITHOUT_TOKEN, strchr(url, '?') ? '&' : '?');
    RNT_TRY_ALLOC(!source->url.failed, err);
    lower(source->url.data, strcspn(url, ":"));
    return RNT_OK;
}

rnt_status rnt_xrootd_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                   rnt_error *err)
{
    static const rnt_storage_ops ops = {.read = read_storage, .close = close_storage};
    RNT_AUTO_BUF origin = {0};
    RNT_TRY(make_origin(name, &origin, err));
    RNT_TRY(load_module(remote, err));
    xrootd_source *source = malloc(sizeof *source);
    RNT_TRY_ALLOC(source, err);
    *source = (xrootd_source){
        .base.storage = {.ops = &ops, .copies = true, .access = rnt_access_private()}, /* the client logs in */
        .module = remote->xrootd,
        .lock = PTHREAD_MUTEX_INITIALIZER};
    RNT_AUTO(rnt_storage) *storage = &source->base.storage;
    RNT_TRY(rnt_remote_source_init(&source->base, remote, origin.data, name, err));
    RNT_TRY(make_url(source, url, err));
    RNT_TRY(rnt_call_run(&source->base, NULL, open_and_read_ends, source, err));
    storage->mtime.tv_sec = (time_t)source->version.modified;
    *out = RNT_MOVE(storage);
    return RNT_OK;
}
