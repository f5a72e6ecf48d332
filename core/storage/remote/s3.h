/* Where an s3:// URL is on the web. */
#pragma once

#include "base/buf.h"

/* Appends the http(s) URL of "s3://bucket/key" to `out`. The key is literal, as in AWS's tools, and is encoded as
 * SigV4 signs it. `endpoint` is NULL for AWS itself. */
RNT_CHECKED rnt_status rnt_s3_locate(const char *url, const char *endpoint, const char *region, rnt_buf *out,
                                     rnt_error *err);
