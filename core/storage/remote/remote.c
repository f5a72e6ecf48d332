#include "storage/remote/remote.h"

#include <string.h>

struct rnt_remote {
    atomic_bool cancelled;
};

rnt_remote *rnt_remote_open(const rnt_options *options)
{
    (void)options;
    return calloc(1, sizeof(rnt_remote));
}

void rnt_remote_close(rnt_remote *remote)
{
    free(remote);
}

void rnt_remote_cancel(rnt_remote *remote)
{
    remote->cancelled = true;
}

rnt_status rnt_remote_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                   rnt_error *err)
{
    (void)remote, (void)name, (void)out;
    return rnt_fail(err, RNT_EUNSUPPORTED, "%.*s:// URLs are not supported", (int)strcspn(url, ":"), url);
}
