#include "tree/name.h"

#include "codec/checksum.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

enum { KEPT_BYTES = 200 }; /* of a name that is too long */

void rnt_name_escape(const char *name, size_t bytes, char out[RNT_MAX_NAME_BYTES])
{
    char escaped[RNT_MAX_NAME_BYTES + 3] = "%";
    size_t n = 0;
    for (size_t i = 0; i < bytes && n < RNT_MAX_NAME_BYTES; i++) {
        unsigned char c = (unsigned char)name[i];
        if (c < 0x20 || c == 0x7F || c == '.' || c == '/' || c == '%')
            n += (size_t)snprintf(escaped + n, 4, "%%%02X", c);
        else
            escaped[n++] = name[i];
    }
    if (n < RNT_MAX_NAME_BYTES) {
        memcpy(out, escaped, RNT_MAX_NAME_BYTES);
        return;
    }
    int kept = KEPT_BYTES;
    while (kept && (escaped[kept] & 0xC0) == 0x80) /* inside a UTF-8 character */
        kept--;
    snprintf(out, RNT_MAX_NAME_BYTES, "%.*s%%~%016" PRIx64, kept, escaped, rnt_checksum(name, bytes));
}

char *rnt_name_join(rnt_arena *arena, const char *directory, rnt_text name)
{
    char escaped[RNT_MAX_NAME_BYTES];
    rnt_name_escape(name.data, name.bytes, escaped);
    return directory ? rnt_arena_join(arena, directory, "/", escaped) : rnt_arena_join(arena, "", "", escaped);
}

bool rnt_name_is_root_file(const char *name, size_t bytes)
{
    size_t end = bytes;
    while (end && isdigit((unsigned char)name[end - 1]))
        end--;
    end = end && end < bytes && name[end - 1] == '.' ? end - 1 : bytes;
    return end > 5 && strncasecmp(name + end - 5, ".root", 5) == 0;
}

bool rnt_selection_init(rnt_selection *selection, const char *const *patterns, rnt_arena *arena)
{
    *selection = (rnt_selection){.patterns = patterns};
    while (patterns && patterns[selection->n_patterns])
        selection->n_patterns++;
    return RNT_ARENA_NEW(arena, selection->matched, selection->n_patterns);
}

bool rnt_selection_match(const rnt_selection *selection, const char *path)
{
    bool any = !selection->n_patterns;
    for (size_t i = 0; i < selection->n_patterns; i++) {
        /* A name may hold brackets, and then does not match itself as a glob. */
        bool match =
            strcmp(selection->patterns[i], path) == 0 || fnmatch(selection->patterns[i], path, FNM_PATHNAME) == 0;
        selection->matched[i] |= match;
        any |= match;
    }
    return any;
}

const char *rnt_selection_unmatched(const rnt_selection *selection)
{
    for (size_t i = 0; i < selection->n_patterns; i++)
        if (!selection->matched[i])
            return selection->patterns[i];
    return NULL;
}
