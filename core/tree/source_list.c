#include "tree/source_list.h"

#include "base/bounds.h"
#include "storage/storage.h"
#include "tree/name.h"

#include <fcntl.h>

#define MAX_LIST_BYTES (128 * RNT_MIB)
#define BLANKS " \t"

static rnt_status add(const char *source, rnt_buf *out, rnt_error *err)
{
    if (RNT_BUF_COUNT(out, char *) == RNT_MAX_SOURCES)
        return rnt_fail(err, RNT_EUNSUPPORTED, "the chain passes the limit of %u files", RNT_MAX_SOURCES);
    RNT_TRY_ALLOC(source && RNT_BUF_PUSH(out, source), err);
    return RNT_OK;
}

static rnt_status read_text(const char *path, rnt_buf *text, rnt_error *err)
{
    RNT_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char block[1 << 14];
    ssize_t got = -1;
    while (fd >= 0 && (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
        if (memchr(block, '\0', (size_t)got))
            return rnt_fail(err, RNT_ECORRUPT, "not a list of sources in UTF-8 text: it has NUL bytes, as UTF-16 does");
        if (text->bytes > MAX_LIST_BYTES)
            return rnt_fail(err, RNT_EUNSUPPORTED, "the list passes the limit of %zu bytes", MAX_LIST_BYTES);
        RNT_TRY_ALLOC(rnt_buf_append(text, block, (size_t)got), err);
    }
    if (got < 0)
        return rnt_fail_errno(err, errno, "cannot read the list");
    RNT_TRY_ALLOC(rnt_buf_fill(text, 0, 1), err);
    return RNT_OK;
}

static size_t without_blanks(const char *line, size_t bytes)
{
    while (bytes && strchr(BLANKS, line[bytes - 1]))
        bytes--;
    return bytes;
}

/* The source on a line; empty if there is none. A name may hold a '#', so a comment can follow only a whole name. */
static char *strip(char *line)
{
    line += strspn(line, BLANKS);
    size_t end = *line == '#' ? 0 : strlen(line);
    for (const char *hash = strchr(line, '#'); end && hash; hash = strchr(hash + 1, '#')) {
        size_t bytes = without_blanks(line, (size_t)(hash - line));
        if (line + bytes < hash && (rnt_source_is_url(line) || rnt_name_is_root_file(line, bytes))) {
            end = bytes;
            break;
        }
    }
    line[without_blanks(line, end)] = '\0';
    return line;
}

static rnt_status expand_list(const char *path, rnt_arena *arena, rnt_buf *out, rnt_error *err)
{
    RNT_AUTO_BUF text = {0};
    RNT_TRY(read_text(path, &text, err));
    const char *slash = strrchr(path, '/');
    const char *folder = rnt_arena_copy(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
    RNT_TRY_ALLOC(folder, err);
    size_t bytes_before = out->bytes;
    char *rest = text.data;
    rest += strncmp(rest, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; /* a byte order mark */
    while (rest) {
        const char *source = strip(strsep(&rest, "\r\n"));
        if (*source)
            RNT_TRY(add(rnt_arena_join(arena, *source == '/' || rnt_source_is_url(source) ? "" : folder, "", source),
                        out, err));
    }
    return out->bytes > bytes_before ? RNT_OK : rnt_fail(err, RNT_ECORRUPT, "the list names no source");
}

rnt_status rnt_sources_expand(const char *const *sources, size_t n_sources, rnt_arena *arena, rnt_buf *out,
                              rnt_error *err)
{
    for (size_t i = 0; i < n_sources; i++) {
        if (*sources[i] == '@')
            RNT_TRY_IN(expand_list(sources[i] + 1, arena, out, err), err, "%s", sources[i] + 1);
        else
            RNT_TRY(add(sources[i], out, err));
    }
    return RNT_OK;
}
