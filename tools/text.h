/* A growing text, and the ways to put untrusted bytes into it. A zeroed one is empty. */
#pragma once

#include "cli.h"

#include <string.h>

typedef struct text {
    char *data;
    size_t bytes, capacity;
} text;

void text_clear(text *self);
#define TEXT_AUTO __attribute__((cleanup(text_clear))) text

void text_grow(text *self, size_t bytes);

/* Room for `bytes` more bytes and a NUL. The caller adds what it used to `self->bytes`. */
static inline char *text_room(text *self, size_t bytes)
{
    if (self->capacity - self->bytes <= bytes)
        text_grow(self, bytes);
    return self->data + self->bytes;
}

static inline void text_append(text *self, const void *data, size_t bytes)
{
    memcpy(text_room(self, bytes), data, bytes);
    self->bytes += bytes;
}

static inline void text_add(text *self, const char *string)
{
    text_append(self, string, strlen(string));
}

/* The text with a closing NUL, until it next changes. */
static inline const char *text_string(text *self)
{
    *text_room(self, 0) = '\0';
    return self->data;
}

CLI_PRINTF(2) void text_printf(text *self, const char *format, ...);
void text_repeat(text *self, const char *string, size_t times);

/* "512 B", "1.5 MiB". */
void text_add_size(text *self, uint64_t bytes);

/* Without flags, text_escape writes as \xNN each byte that is not UTF-8 or could steer a terminal. */
enum {
    TEXT_JSON = 1,     /* the inside of a JSON string */
    TEXT_CSV = 2,      /* double each quote, last of all */
    TEXT_LINES = 4,    /* keep tabs and line ends */
    TEXT_LATIN1 = 8,   /* take each byte as one character */
    TEXT_VERBATIM = 16 /* keep every byte */
};
void text_escape(text *self, const char *data, size_t bytes, unsigned flags);

static inline void text_add_visible(text *self, const char *string)
{
    text_escape(self, string, strlen(string), 0);
}

/* A JSON string with its quotes. */
void text_add_json(text *self, const char *string, unsigned flags);

/* The characters from byte `start` on. */
size_t text_width(const text *self, size_t start);

/* Writes the text to standard output and empties it. */
RNT_CHECKED rnt_status text_output(text *self, rnt_error *err);
