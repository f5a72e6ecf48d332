/* Error messages. The failing site says what it found, and each caller may add where. */
#pragma once

#include "rntuple.h"

#include <errno.h>
#include <inttypes.h>

#define RNT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* All of these accept a NULL `err`, and replace control characters so that a message stays one line of text. */
RNT_PRINTF(2) void rnt_error_set(rnt_error *err, const char *format, ...);

/* Puts "where: " in front of the message. */
RNT_PRINTF(2) void rnt_error_prefix(rnt_error *err, const char *format, ...);

/* Sets "what: the system's text for `number`". */
RNT_PRINTF(3) void rnt_error_set_errno(rnt_error *err, int number, const char *format, ...);

/* The status that stands for an errno value; never RNT_OK. */
static inline rnt_status rnt_errno_status(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return RNT_ENOENT;
    case EACCES:
    case EPERM:
    case EROFS:
        return RNT_EACCES;
    case EEXIST:
        return RNT_EEXIST;
    case ESTALE:
        return RNT_ESTALE;
    case ENOMEM:
        return RNT_ENOMEM;
    default:
        return RNT_EIO;
    }
}

#define rnt_fail(err, status, ...) (rnt_error_set(err, __VA_ARGS__), (rnt_status)(status))
#define rnt_fail_memory(err) rnt_fail(err, RNT_ENOMEM, "out of memory")
#define rnt_fail_errno(err, number, ...)                \
    ({                                                  \
        int number_ = (number);                         \
        rnt_error_set_errno(err, number_, __VA_ARGS__); \
        rnt_errno_status(number_);                      \
    })

#define RNT_TRY(call)                \
    do {                             \
        rnt_status status_ = (call); \
        if (status_ != RNT_OK)       \
            return status_;          \
    } while (0)

/* RNT_TRY that adds where the call failed. */
#define RNT_TRY_IN(call, err, ...)              \
    do {                                        \
        rnt_status status_ = (call);            \
        if (status_ != RNT_OK) {                \
            rnt_error_prefix(err, __VA_ARGS__); \
            return status_;                     \
        }                                       \
    } while (0)

/* Returns RNT_ENOMEM unless `allocation` is true or not NULL. */
#define RNT_TRY_ALLOC(allocation, err)   \
    do {                                 \
        if (!(allocation))               \
            return rnt_fail_memory(err); \
    } while (0)
