/* Sources behind http://, https:// and s3://. */
#pragma once

#include "storage/remote/remote.h"

/* What the HTTP sources of one tree share. */
typedef struct rnt_http rnt_http;

void rnt_http_close(rnt_http *http);

/* As rnt_remote_open_storage. */
RNT_CHECKED rnt_status rnt_http_open_storage(rnt_remote *remote, const char *url, const char *name, rnt_storage **out,
                                             rnt_error *err);
RNT_CHECKED rnt_status rnt_http_open_s3_storage(rnt_remote *remote, const char *url, const char *name,
                                                rnt_storage **out, rnt_error *err);
