#include "suggest.h"

#include <ctype.h>
#include <string.h>

enum { MAX_BYTES = sizeof((suggestion){0}.best) };

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn `typed` into `name`. */
static size_t edit_distance(const char *typed, size_t n_typed, const char *name, size_t n_name)
{
    size_t rows[3][MAX_BYTES];
    for (size_t j = 0; j <= n_name; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n_typed; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *second_above = rows[(i + 1) % 3];
        size_t gap = typed[i - 1] != '*';
        row[0] = above[0] + gap;
        for (size_t j = 1; j <= n_name; j++) {
            row[j] = CLI_MIN(above[j], row[j - 1]) + gap;
            row[j] = CLI_MIN(row[j], above[j - 1] + !same(typed[i - 1], name[j - 1]));
            if (i > 1 && j > 1 && same(typed[i - 1], name[j - 2]) && same(typed[i - 2], name[j - 1]))
                row[j] = CLI_MIN(row[j], second_above[j - 2] + 1);
        }
    }
    return rows[n_typed % 3][n_name];
}

void suggest_consider_as(suggestion *self, const char *name, const char *spelling, size_t bytes)
{
    size_t n_typed = strlen(self->typed), n_name = strlen(name);
    if (n_typed >= MAX_BYTES || n_name >= MAX_BYTES || bytes >= MAX_BYTES)
        return;
    size_t distance = edit_distance(self->typed, n_typed, spelling, bytes);
    if (distance > (n_typed + 2) / 3 || (*self->best && distance >= self->distance))
        return;
    self->distance = distance;
    memcpy(self->best, name, n_name + 1);
}

void suggest_consider(suggestion *self, const char *name)
{
    suggest_consider_as(self, name, name, strlen(name));
}

bool suggest_explain(const suggestion *self, const char *prefix, rnt_error *err)
{
    if (*self->best)
        cli_explain(err, "; did you mean %s%s?", prefix, self->best);
    return *self->best;
}
