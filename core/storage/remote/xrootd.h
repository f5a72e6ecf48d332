/* Sources behind root:// and roots://. */
#pragma once

#include "storage/remote/remote.h"

/* As rnt_remote_open_storage. */
RNT_CHECKED rnt_status rnt_xrootd_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                               rnt_error *err);

/* Waits briefly for the servers to confirm that files are closed, so that the client is idle if the process exits. */
void rnt_xrootd_settle(const rnt_remote *remote);
