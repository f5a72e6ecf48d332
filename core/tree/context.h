/* What all the data sets of one tree share. */
#pragma once

#include "read/loader.h"

typedef struct rnt_context {
    rnt_options options; /* with copies of its patterns */
    rnt_storages storages;
    rnt_loader *loader;
    rnt_counters counters;
} rnt_context;

/* Hands a message, made like that of an error, to the user's callback. */
#define rnt_warn(context, ...)                                                          \
    do {                                                                                \
        rnt_error warning_;                                                             \
        rnt_error_set(&warning_, __VA_ARGS__);                                          \
        if ((context)->options.warn)                                                    \
            (context)->options.warn((context)->options.warn_context, warning_.message); \
    } while (0)
