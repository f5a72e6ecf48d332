#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Sets the formatted text, followed by ": tail" if there is a tail. The tail holds the cause, so a message that is
 * too long loses the end of its head. */
__attribute__((format(printf, 3, 0))) static void compose(rnt_error *err, const char *tail, const char *format,
                                                          va_list arguments)
{
    enum { ROOM = sizeof err->message, MIN_HEAD = 256 };
    char text[ROOM];
    size_t tail_bytes = tail ? strlen(tail) + 2 : 0;
    vsnprintf(text, tail_bytes < ROOM - MIN_HEAD ? ROOM - tail_bytes : MIN_HEAD, format, arguments);
    if (tail) {
        size_t head_bytes = strlen(text);
        size_t excess = head_bytes + tail_bytes >= ROOM ? head_bytes + tail_bytes - ROOM + 1 : 0;
        snprintf(text + head_bytes, ROOM - head_bytes, ": %s", tail + excess);
    }
    for (unsigned char *c = (unsigned char *)text; *c; c++) {
        if (*c == 0xC2 && c[1] >= 0x80 && c[1] < 0xA0) /* the C1 controls in UTF-8 */
            c[0] = c[1] = '?';
        if (*c < 0x20 || *c == 0x7F)
            *c = '?';
    }
    memcpy(err->message, text, strlen(text) + 1);
}

#define COMPOSE(err, tail, format)                 \
    do {                                           \
        va_list arguments;                         \
        va_start(arguments, format);               \
        if (err)                                   \
            compose(err, tail, format, arguments); \
        va_end(arguments);                         \
    } while (0)

void rnt_error_set(rnt_error *err, const char *format, ...)
{
    COMPOSE(err, NULL, format);
}

void rnt_error_prefix(rnt_error *err, const char *format, ...)
{
    COMPOSE(err, err->message, format);
}

void rnt_error_set_errno(rnt_error *err, int number, const char *format, ...)
{
    char text[128];
    COMPOSE(err, strerror_r(number, text, sizeof text), format);
}
