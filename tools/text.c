#include "text.h"

#include "progress.h"

#include <stdarg.h>
#include <stdio.h>

void text_clear(text *self)
{
    free(self->data);
    *self = (text){0};
}

void text_grow(text *self, size_t bytes)
{
    self->capacity = 2 * self->capacity + bytes + 64;
    self->data = cli_resize(self->data, self->capacity);
}

void text_printf(text *self, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    size_t bytes = (size_t)CLI_MAX(length, 0);
    vsnprintf(text_room(self, bytes), bytes + 1, format, again);
    self->bytes += bytes;
    va_end(again);
    va_end(arguments);
}

void text_repeat(text *self, const char *string, size_t times)
{
    while (times--)
        text_add(self, string);
}

void text_add_size(text *self, uint64_t bytes)
{
    int unit = 0;
    while (unit < 6 && bytes >> 10 * (unit + 1))
        unit++;
    if (unit)
        text_printf(self, "%.1f %ciB", (double)bytes / (double)(UINT64_C(1) << 10 * unit), " KMGTPE"[unit]);
    else
        text_printf(self, "%u B", (unsigned)bytes);
}

/* C0 and C1, the separators of lines, and what reverses the direction of writing. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *put_hex(char *out, const char *prefix, uint32_t value, int digits)
{
    out = stpcpy(out, prefix);
    while (digits--)
        *out++ = "0123456789abcdef"[value >> 4 * digits & 15];
    return out;
}

void text_escape(text *self, const char *data, size_t bytes, unsigned flags)
{
    char *out = text_room(self, 6 * bytes);
    bool json = flags & TEXT_JSON;
    for (const unsigned char *at = (const unsigned char *)data, *end = at + bytes; at < end;) {
        uint32_t code = *at;
        bool single = code < 0x80 || flags & (TEXT_LATIN1 | TEXT_VERBATIM);
        size_t length = single ? 1 : rnt_utf8_decode((const char *)at, (size_t)(end - at), &code);
        bool kept = flags & TEXT_VERBATIM || (flags & TEXT_LINES && (code == '\t' || code == '\n' || code == '\r'));
        bool escaped = !kept && (is_control(code) || (single && code >= 0x80));
        if (!length || (escaped && !json)) {
            out = put_hex(out, json ? "\\\\x" : "\\x", *at++, 2);
        } else if (escaped) {
            out = code == '\n' ? stpcpy(out, "\\n") : put_hex(out, "\\u", code, 4);
            at += length;
        } else {
            if (json && (code == '"' || code == '\\'))
                *out++ = '\\';
            if (code == '"' && flags & TEXT_CSV)
                *out++ = '"';
            while (length--)
                *out++ = (char)*at++;
        }
    }
    self->bytes = (size_t)(out - self->data);
}

void text_add_json(text *self, const char *string, unsigned flags)
{
    const char *quote = flags & TEXT_CSV ? "\"\"" : "\"";
    text_add(self, quote);
    text_escape(self, string, strlen(string), flags | TEXT_JSON);
    text_add(self, quote);
}

size_t text_width(const text *self, size_t start)
{
    size_t width = 0;
    for (size_t i = start; i < self->bytes; i++)
        width += (self->data[i] & 0xC0) != 0x80;
    return width;
}

rnt_status text_output(text *self, rnt_error *err)
{
    size_t bytes = self->bytes;
    self->bytes = 0;
    progress_clear();
    return cli_output(self->data, bytes, err);
}
