/* Makes one call of the library's fail. */
#pragma once

#include <stdbool.h>

typedef enum call_kind { ALLOCATION, INPUT_OUTPUT, N_CALL_KINDS } call_kind;

/* Call number `n` of that kind from now, counting from 1, will fail. */
void injection_arm(call_kind kind, long n);

/* Returns whether it came to that call. */
bool injection_disarm(void);
