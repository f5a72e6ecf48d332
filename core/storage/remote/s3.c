#include "storage/remote/s3.h"

#include <string.h>

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define NAME_CHARACTERS LABEL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._"

static void append_bucket(rnt_buf *out, const char *bucket, int bucket_bytes, const char *endpoint, const char *region)
{
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    if (endpoint) {
        int bytes = (int)strlen(endpoint);
        while (bytes && endpoint[bytes - 1] == '/')
            bytes--;
        rnt_buf_printf(out, "%s%.*s/%.*s", strstr(endpoint, "://") ? "" : "https://", bytes, endpoint, bucket_bytes,
                       bucket);
    } else if ((int)strspn(bucket, LABEL_CHARACTERS) == bucket_bytes) {
        rnt_buf_printf(out, "https://%.*s.s3.%s.%s", bucket_bytes, bucket, region, domain);
    } else { /* as a host name, it would not match AWS's certificate */
        rnt_buf_printf(out, "https://s3.%s.%s/%.*s", region, domain, bucket_bytes, bucket);
    }
}

rnt_status rnt_s3_locate(const char *url, const char *endpoint, const char *region, rnt_buf *out, rnt_error *err)
{
    const char *bucket = url + strlen("s3://"), *key = bucket + strspn(bucket, NAME_CHARACTERS);
    if (memchr(bucket, '@', strcspn(bucket, "/")))
        return rnt_fail(err, RNT_EINVAL, "S3 keys belong in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not the URL");
    if (key == bucket || key[0] != '/' || !key[1])
        return rnt_fail(err, RNT_EINVAL, "expected s3://bucket/key; the server is set by AWS_ENDPOINT_URL");
    if (region[strspn(region, NAME_CHARACTERS)])
        return rnt_fail(err, RNT_EINVAL, "the S3 region is malformed");
    append_bucket(out, bucket, (int)(key - bucket), endpoint, region);
    for (; *key; key++)
        rnt_buf_printf(out, strchr(NAME_CHARACTERS "~/", *key) ? "%c" : "%%%02X", (unsigned char)*key);
    RNT_TRY_ALLOC(!out->failed, err);
    return RNT_OK;
}
