/* Numbers as decimal text, faster than printf. Each function writes no NUL, and returns the end of the text. */
#pragma once

#include <stdint.h>

/* The room that each function needs, which is more than it keeps. */
enum { DECIMAL_BYTES = 48 };

char *decimal_unsigned(char *out, uint64_t value);
char *decimal_signed(char *out, int64_t value);

/* The fewest digits that read back as the same value of that type, and of those the nearest: "0.1", "3.0", "1e-7".
 * The values that have no digits are "NaN", "Infinity" and "-Infinity". */
char *decimal_float(char *out, float value);
char *decimal_double(char *out, double value);
