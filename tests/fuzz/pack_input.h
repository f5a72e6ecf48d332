/* The input of fuzz_pack: a byte of options, then for each file a separator, its path, a newline and its contents.
 * No length is stored, so an insertion or deletion changes one file alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SEPARATOR "\n--8<--"
#define SCHEMA_PATH ".schema.json"
#define EXISTING_PATH ".existing" /* a ROOT file to append to, which is no part of the directory */

typedef struct input_file {
    char path[512]; /* empty if it is too long */
    const uint8_t *data;
    size_t bytes;
} input_file;

/* Moves `file` to the next one before `end`. It starts with `data` at the input and no bytes. */
static inline bool next_file(input_file *file, const uint8_t *end)
{
    const size_t separator_bytes = sizeof SEPARATOR - 1;
    const uint8_t *at = file->data + file->bytes, *path = memmem(at, (size_t)(end - at), SEPARATOR, separator_bytes);
    if (!path)
        return false;
    path += separator_bytes;
    const uint8_t *line_end = memchr(path, '\n', (size_t)(end - path));
    if (!line_end)
        return false;
    *file = (input_file){.data = line_end + 1};
    if ((size_t)(line_end - path) < sizeof file->path)
        memcpy(file->path, path, (size_t)(line_end - path));
    const uint8_t *next = memmem(file->data, (size_t)(end - file->data), SEPARATOR, separator_bytes);
    file->bytes = (size_t)((next ? next : end) - file->data);
    return true;
}
