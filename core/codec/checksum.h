/* The checksum of anchors, envelopes and pages: XXH3-64. */
#pragma once

#include "base/buf.h"

#define RNT_CHECKSUM_BYTES 8U

uint64_t rnt_checksum(const void *data, size_t bytes);

/* Whether `bytes` bytes are followed by their little-endian checksum. */
bool rnt_checksum_follows(const void *data, size_t bytes);

/* Appends that of the bytes from `start`. False once the buffer has failed. */
bool rnt_checksum_append(rnt_buf *buf, size_t start);
