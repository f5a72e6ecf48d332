#include "tree/name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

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
