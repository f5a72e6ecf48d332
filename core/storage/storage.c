#include "storage/storage.h"

#include "base/arith.h"
#include "storage/file.h"
#include "storage/path.h"
#include "storage/remote/remote.h"

#include <string.h>

rnt_status rnt_storages_init(rnt_storages *storages, const rnt_options *options, rnt_error *err)
{
    *storages = (rnt_storages){0};
    for (const char *const *host = options->token_hosts; host && *host; host++)
        if (strchr(*host, '/'))
            return rnt_fail(err, RNT_EINVAL, "a token host is a name or name:port, without a scheme or path");
    RNT_TRY(rnt_paths_open(options->mount_point, &storages->paths, err));
    RNT_TRY_ALLOC(storages->files = rnt_files_open(storages->paths), err);
    RNT_TRY_ALLOC(storages->remote = rnt_remote_open(options), err);
    return RNT_OK;
}

void rnt_storages_clear(rnt_storages *storages)
{
    rnt_remote_close(storages->remote);
    rnt_files_close(storages->files);
    rnt_paths_close(storages->paths);
    *storages = (rnt_storages){0};
}

bool rnt_source_is_url(const char *source)
{
    size_t scheme_bytes = strspn(source, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
    return scheme_bytes && strncmp(source + scheme_bytes, "://", 3) == 0;
}

void rnt_source_redact(char *source)
{
    if (!rnt_source_is_url(source))
        return;
    char *host = strstr(source, "://") + 3;
    if (strncasecmp(source, "s3:", 3) != 0) /* there, these are part of the key */
        host[strcspn(host, "?#")] = '\0';
    /* What follows a colon is a port, or else a password, which users do not always escape. */
    size_t authority_bytes = strcspn(host, "/");
    const char *colon = *host == '[' ? NULL : memchr(host, ':', authority_bytes);
    bool spills = colon && colon + 1 + strspn(colon + 1, "0123456789") != host + authority_bytes &&
                  !memchr(host, '@', authority_bytes);
    const char *at = memrchr(host, '@', spills ? strlen(host) : authority_bytes);
    if (at)
        memmove(host, at + 1, strlen(at + 1) + 1);
    else if (spills)
        *host = '\0';
}

rnt_status rnt_storage_open(rnt_storages *storages, const char *source, rnt_storage **out, rnt_error *err)
{
    RNT_AUTO_FREE char *name = strdup(source);
    RNT_TRY_ALLOC(name, err);
    rnt_source_redact(name);
    RNT_TRY_IN(rnt_source_is_url(source) ? rnt_remote_open_storage(storages->remote, source, name, out, err)
                                         : rnt_files_open_storage(storages->files, source, out, err),
               err, "%s", name);
    return RNT_OK;
}

void rnt_storage_close(rnt_storage *storage)
{
    if (!storage)
        return;
    free(storage->ends[0].data);
    free(storage->ends[1].data);
    storage->ops->close(storage);
}

rnt_status rnt_storage_place_ends(const rnt_storage *storage, rnt_range ends[2], rnt_error *err)
{
    ends[0].bytes = RNT_MIN(storage->bytes, RNT_HEAD_BYTES);
    ends[1].bytes = RNT_MIN(storage->bytes - ends[0].bytes, RNT_TAIL_BYTES);
    ends[1].offset = storage->bytes - ends[1].bytes;
    for (size_t i = 0; i < 2; i++)
        RNT_TRY_ALLOC(ends[i].data || (ends[i].data = malloc(ends[i].bytes + 1)), err);
    return RNT_OK;
}

void rnt_storage_note_rate(rnt_storage *storage, uint64_t bytes, uint64_t start)
{
    double rate = (double)bytes * RNT_SECOND / (double)(rnt_now() - start + 1);
    storage->rate = RNT_MAX(storage->rate, rate);
}

rnt_status rnt_storage_check(const rnt_storage *storage, uint64_t offset, uint64_t bytes, rnt_error *err)
{
    if (rnt_fits(offset, bytes, storage->bytes))
        return RNT_OK;
    return rnt_fail(err, RNT_ECORRUPT,
                    "%" PRIu64 " bytes at offset %" PRIu64 " pass the end of the file, which is truncated or damaged",
                    bytes, offset);
}
