#include "storage/remote/remote.h"

#include "storage/remote/call.h"
#include "storage/remote/http.h"
#include "storage/remote/xrootd.h"

#include <string.h>

static const struct {
    const char *prefix;
    rnt_status (*open)(rnt_remote *remote, const char *url, const char *name, rnt_storage **out, rnt_error *err);
} schemes[] = {
    {"http://", rnt_http_open_storage},     {"https://", rnt_http_open_storage},
    {"s3://", rnt_http_open_s3_storage},    {"root://", rnt_xrootd_open_storage},
    {"roots://", rnt_xrootd_open_storage},  {"xroot://", rnt_xrootd_open_storage},
    {"xroots://", rnt_xrootd_open_storage},
};

RNT_DEFINE_AUTO(rnt_remote, rnt_remote_close)

rnt_remote *rnt_remote_open(const rnt_options *options)
{
    size_t n_hosts = 0;
    while (options->token_hosts && options->token_hosts[n_hosts])
        n_hosts++;
    RNT_AUTO(rnt_remote) *remote = malloc(sizeof *remote);
    if (!remote)
        return NULL;
    *remote = (rnt_remote){.timeout_seconds = rnt_timeout_seconds(options),
                           .token_hosts = calloc(n_hosts + 1, sizeof(char *)),
                           .directory = getcwd(NULL, 0),
                           .load_lock = PTHREAD_MUTEX_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!remote->token_hosts)
        return NULL;
    for (size_t i = 0; i < n_hosts; i++)
        if (!(remote->token_hosts[i] = strdup(options->token_hosts[i])))
            return NULL;
    return RNT_MOVE(remote);
}

void rnt_remote_close(rnt_remote *remote)
{
    if (!remote)
        return;
    rnt_http_close(remote->http);
    rnt_xrootd_settle(remote);
    rnt_server *host = remote->hosts;
    HASH_CLEAR(hh, remote->hosts);
    while (host) {
        rnt_server *next = host->hh.next;
        free(host);
        host = next;
    }
    for (char **name = remote->token_hosts; name && *name; name++)
        free(*name);
    free(remote->token_hosts);
    free(remote->directory);
    free(remote);
}

void rnt_remote_cancel(rnt_remote *remote)
{
    RNT_LOCK(&remote->lock);
    remote->cancelled = true;
    for (rnt_call *call = remote->calls; call; call = call->next)
        pthread_cond_signal(&call->wake);
}

static bool has_prefix(const char *url, const char *prefix)
{
    return strncasecmp(url, prefix, strlen(prefix)) == 0;
}

rnt_status rnt_remote_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                   rnt_error *err)
{
    for (size_t i = 0; i < RNT_COUNT(schemes); i++)
        if (has_prefix(url, schemes[i].prefix))
            return schemes[i].open(remote, url, name, out, err);
    if (has_prefix(url, "daos://"))
        return rnt_fail(err, RNT_EUNSUPPORTED, "DAOS object stores are not supported; copy the ntuple to a ROOT file");
    return rnt_fail(err, RNT_EUNSUPPORTED, "%.*s:// URLs are not supported; use a path, http, https, s3, root or roots",
                    (int)strcspn(url, ":"), url);
}
