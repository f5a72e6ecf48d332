#include "format/stem.h"

#include "codec/checksum.h"

#include <stdio.h>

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

const char *rnt_offsets_suffix(unsigned n_lists, char room[RNT_OFFSETS_SUFFIX_BYTES])
{
    snprintf(room, RNT_OFFSETS_SUFFIX_BYTES, n_lists ? "offsets%u" : "offsets", n_lists + 1);
    return room;
}
