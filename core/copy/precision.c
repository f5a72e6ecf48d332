#include "copy/precision.h"

#include "base/workers.h"
#include "codec/unpack.h"
#include "tree/name.h"

typedef struct chooser {
    const rnt_model *model;
    const rnt_extent *extent;
    rnt_column_format *formats; /* by the model's field; without a type until one is chosen */
    bool split;
} chooser;

static rnt_status survives(const chooser *state, uint32_t index, const rnt_column_format *format, bool *out,
                           rnt_error *err)
{
    const rnt_model_field *field = &state->model->fields[index];
    size_t element_bytes = rnt_model_field_element_bytes(field);
    RNT_AUTO_BUF values = {0};
    RNT_AUTO_FREE uint8_t *packed = malloc(2 * RNT_SCAN_ELEMENTS * element_bytes);
    RNT_TRY_ALLOC(packed, err);
    uint8_t *unpacked = packed + RNT_SCAN_ELEMENTS * element_bytes;
    *out = true;
    for (uint64_t first = 0, end = state->extent->portions[index].n; first < end && *out; first += RNT_SCAN_ELEMENTS) {
        size_t n = RNT_MIN(end - first, RNT_SCAN_ELEMENTS);
        RNT_TRY(rnt_flat_files_read(state->extent->files, field->declared->file, first * element_bytes,
                                    n * element_bytes, &values, err));
        *out = rnt_pack(format, &(rnt_values){field->type, values.data, n, 0}, packed, NULL) == RNT_OK &&
               rnt_unpack(format, packed, n, field->type, unpacked, NULL) == RNT_OK &&
               memcmp(unpacked, values.data, values.bytes) == 0;
    }
    return RNT_OK;
}

static rnt_status choose(void *context, size_t index, rnt_error *err)
{
    const chooser *state = context;
    const rnt_model_field *field = &state->model->fields[index];
    rnt_column_format *chosen = &state->formats[index];
    if (chosen->type || !rnt_model_field_is_stored(field))
        return RNT_OK;
    *chosen = rnt_column_format_default(field->family, field->type, state->split);
    bool found = field->family != RNT_FAMILY_REAL;
    for (size_t i = 0; i < field->declared->n_encodings && !found; i++) {
        rnt_column_format format = rnt_encoding_format(&field->declared->encodings[i]);
        if (!rnt_pack_supports(&format, field->family, field->type) ||
            (format.bits == chosen->bits && !format.has_range))
            continue;
        if (format.type->type == RNT_TYPE_F32 && format.bits == 32)
            format = rnt_column_format_default(field->family, RNT_TYPE_F32, state->split);
        RNT_TRY(survives(state, (uint32_t)index, &format, &found, err));
        *chosen = found ? format : *chosen;
    }
    return RNT_OK;
}

static rnt_status apply_rule(const chooser *state, const rnt_float_rule *rule, rnt_error *err)
{
    rnt_column_format format = rnt_encoding_format(&rule->encoding);
    bool matched = false;
    rnt_selection selection = {&rule->pattern, &matched, 1};
    for (uint32_t i = 0; i < state->model->n_fields; i++) {
        const rnt_model_field *field = &state->model->fields[i];
        if (!rnt_model_field_is_stored(field) || field->family != RNT_FAMILY_REAL ||
            !rnt_selection_match(&selection, field->declared->stem))
            continue;
        if (!rnt_pack_supports(&format, field->family, field->type))
            return rnt_fail(err, RNT_EINVAL, "%s: the encoding asked for has the wrong type, bits or range",
                            field->declared->path);
        state->formats[i] = format;
    }
    return matched ? RNT_OK : rnt_fail(err, RNT_ENOENT, "no stored floating-point field matches %s", rule->pattern);
}

rnt_status rnt_precision_choose(rnt_model *model, const rnt_extent *extent, const rnt_copy_options *options,
                                const rnt_write_options *settled, rnt_error *err)
{
    chooser state = {model, extent, NULL, settled->compression.codec != RNT_CODEC_NONE};
    RNT_TRY_ALLOC(RNT_ARENA_NEW(&model->arena, state.formats, model->n_fields), err);
    for (size_t i = 0; i < options->n_float_rules; i++)
        RNT_TRY(apply_rule(&state, &options->float_rules[i], err));
    RNT_TRY(rnt_parallel_for(settled->threads, model->n_fields, choose, &state, err));
    for (uint32_t i = 0; i < model->n_fields; i++) {
        model->fields[i].formats = &state.formats[i];
        model->fields[i].n_formats = state.formats[i].type != NULL;
    }
    return RNT_OK;
}
