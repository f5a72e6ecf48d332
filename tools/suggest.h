/* Finds the name nearest to a mistyped one. */
#pragma once

#include "cli.h"

/* Start from {.typed = ...}. A star in `typed` stands for any text, and letter case does not count. */
typedef struct suggestion {
    const char *typed;
    size_t distance;
    char best[512]; /* empty while nothing is near */
} suggestion;

/* Considers `name` for the answer, going by the first `bytes` bytes of `spelling`. */
void suggest_consider_as(suggestion *self, const char *name, const char *spelling, size_t bytes);
void suggest_consider(suggestion *self, const char *name);

/* Adds "; did you mean ...?" to the message if a name was near, and returns whether one was. */
bool suggest_explain(const suggestion *self, const char *prefix, rnt_error *err);
