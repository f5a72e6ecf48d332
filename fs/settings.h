/* The values of the options that rntuplefs and rntuple share. Both programs compile this file. */
#pragma once

#include <rntuple.h>

typedef enum setting {
    SETTING_THREADS,
    SETTING_TIMEOUT,
    SETTING_POOL_SIZE,
    SETTING_CLUSTER_CACHE,
    SETTING_MISSING,
    SETTING_STRINGS,
    N_SETTINGS,
} setting;

/* Returns NULL, or what the value should have been. */
const char *setting_parse(setting which, const char *value, rnt_options *out);

/* A whole number from 1 to `highest`. */
bool parse_count(const char *text, unsigned highest, unsigned *out);
