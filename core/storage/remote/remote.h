/* Sources behind URLs. Nothing of the network is loaded or started before the first one is opened. */
#pragma once

#include "storage/storage.h"

/* What the remote sources of one tree share. Thread-safe. */
typedef struct rnt_remote rnt_remote;

/* NULL when out of memory. Copies what it needs of `options`. */
rnt_remote *rnt_remote_open(const rnt_options *options);
void rnt_remote_close(rnt_remote *remote);

/* Makes running and future opens and reads fail at once. */
void rnt_remote_cancel(rnt_remote *remote);

/* `name` is `url` without its secrets. Both are copied. */
RNT_CHECKED rnt_status rnt_remote_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                               rnt_error *err);
