/* Text from a file, for formats that take only UTF-8. */
#pragma once

#include "base/buf.h"

/* What stands for a byte that is not UTF-8. */
typedef enum rnt_utf8_repair {
    RNT_UTF8_REPLACE, /* U+FFFD */
    RNT_UTF8_ESCAPE,  /* %XX, which keeps different names apart */
} rnt_utf8_repair;

/* Returns false once `buf` has failed. */
bool rnt_utf8_append(rnt_buf *buf, const char *text, size_t bytes, rnt_utf8_repair repair);
