/* What packing and merging share. */
#pragma once

#include "base/arith.h"
#include "write/pipeline.h"

/* Hands a message, made like that of an error, to the callback of an rnt_copy_options. */
#define rnt_copy_warn(options, ...)                                     \
    do {                                                                \
        rnt_error warning_;                                             \
        rnt_error_set(&warning_, __VA_ARGS__);                          \
        if ((options)->warn)                                            \
            (options)->warn((options)->warn_context, warning_.message); \
    } while (0)

static inline rnt_status rnt_copy_check_attributes(const rnt_copy_options *options, bool present, const char *where,
                                                   rnt_error *err)
{
    if (!present || options->drop_attributes)
        return RNT_OK;
    return rnt_fail(err, RNT_EUNSUPPORTED,
                    "%s: the ntuple has attribute sets, which cannot be written; --drop-attributes leaves them out",
                    where);
}

static inline rnt_status rnt_copy_commit(rnt_output *output, const rnt_copy_options *options, rnt_error *err)
{
    RNT_TRY(rnt_output_commit(output, err));
    if (options->metrics)
        *options->metrics = output->metrics;
    return RNT_OK;
}

/* The elements that a column has in one cluster. */
typedef struct rnt_portion {
    uint64_t first, n;
} rnt_portion;

/* Whether a column can share the pages of its twin. `portions` goes by the model's field. */
static inline bool rnt_copy_has_twin(const rnt_model *model, const rnt_portion *portions, uint32_t column)
{
    uint32_t twin = model->fields[column].twin;
    return twin != RNT_NONE && portions[twin].first == portions[column].first && portions[twin].n == portions[column].n;
}
