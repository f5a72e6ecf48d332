/* Chooses how the floating-point files of a directory are stored. */
#pragma once

#include "copy/extent.h"

/* A field gets the encoding that a rule asks for; else a narrow one from its hint, if that gives back every value bit
 * for bit; else full precision. `extent` covers all entries, and `settled` are the options of the output. */
RNT_CHECKED rnt_status rnt_precision_choose(rnt_model *model, const rnt_extent *extent, const rnt_copy_options *options,
                                            const rnt_write_options *settled, rnt_error *err);
