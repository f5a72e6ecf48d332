/* Crosses a table of kernels with the scalar one. It needs only the C library, so it runs under qemu too. */
#pragma once

#include "codec/kernels.h"

/* NULL if they agree at every length and alignment tried; otherwise the name of a kernel that differs. */
const char *compare_with_scalar(const rnt_kernels *kernels);
