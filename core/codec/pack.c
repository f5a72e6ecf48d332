#include "codec/pack.h"

#include "base/arith.h"
#include "base/bounds.h"
#include "codec/kernels.h"
#include "codec/unpack.h"

#include <math.h>
#include <string.h>

/* Values that need converting pass through the first-level cache in blocks of this many. */
enum { BLOCK = 1024 };

typedef union stored_block {
    uint16_t halves[BLOCK];
    uint32_t numbers[BLOCK];
    float floats[BLOCK];
} stored_block;

typedef struct target {
    const rnt_kernels *kernels;
    const rnt_column_format *format;
    uint8_t *packed;
    size_t n_elements;
} target;

bool rnt_pack_supports(const rnt_column_format *format, rnt_family family, rnt_type type)
{
    const rnt_column_type *row = format->type;
    if (!row || row->family != family || format->bits < row->min_bits || format->bits > row->max_bits)
        return false;
    if (row->packing == RNT_PACKING_QUANTISED)
        return format->has_range && format->min <= format->max && isfinite(format->max - format->min);
    if (family == RNT_FAMILY_REAL) /* ROOT does not know SplitReal16 */
        return format->bits <= 8 * rnt_type_describe(type)->bytes &&
               !(row->max_bits == 16 && rnt_column_type_is_split(row));
    return family == RNT_FAMILY_INDEX || row->type == type;
}

static void pack_switches(uint8_t *out, const uint64_t *in, size_t n)
{
    for (size_t i = 0; i < n; i++, out += 12) {
        uint64_t index = rnt_switch_index(in[i]);
        uint32_t tag = rnt_switch_tag(in[i]);
        memcpy(out, &index, sizeof index);
        memcpy(out + sizeof index, &tag, sizeof tag);
    }
}

/* Packs `n` elements from `first`, a multiple of 8. `previous` is taken off the first of a delta page. */
static rnt_status apply_packing(const target *to, size_t first, size_t n, const void *in, uint64_t previous,
                                rnt_error *err)
{
    const rnt_kernels *kernels = to->kernels;
    unsigned bits = to->format->bits;
    uint8_t *out = to->packed + rnt_packed_bytes(to->format, first);
    size_t width = bits / 32; /* 16, 32 and 64 bits index the split kernels */
    switch (to->format->type->packing) {
    case RNT_PACKING_PLAIN:
        memcpy(out, in, rnt_packed_bytes(to->format, n));
        break;
    case RNT_PACKING_SPLIT:
        kernels->split[width](to->packed + first, to->n_elements, in, n, 0);
        break;
    case RNT_PACKING_ZIGZAG:
        kernels->split_zigzag[width](to->packed + first, to->n_elements, in, n, 0);
        break;
    case RNT_PACKING_DELTA:
        kernels->split_delta[width](to->packed + first, to->n_elements, in, n, previous);
        break;
    case RNT_PACKING_BIT:
        if (!kernels->compact_bits(out, in, n))
            return rnt_fail(err, RNT_ECORRUPT, "a bool is neither 0 nor 1");
        break;
    case RNT_PACKING_TRUNCATED:
        kernels->compact_numbers(out, in, n, bits, 32 - bits);
        break;
    case RNT_PACKING_QUANTISED:
        kernels->compact_numbers(out, in, n, bits, 0);
        break;
    case RNT_PACKING_SWITCH:
        pack_switches(out, in, n);
        break;
    }
    return RNT_OK;
}

static rnt_status quantise(const target *to, rnt_type type, const void *in, size_t n, uint32_t *out, rnt_error *err)
{
    double widened[BLOCK], min = to->format->min, max = to->format->max, low = min, high = max;
    const double *values = in;
    if (type == RNT_TYPE_F32) { /* the ends of the range read back as the floats nearest to them */
        to->kernels->widen_floats(widened, in, n);
        values = widened;
        low = fmin(min, (float)min);
        high = fmax(max, (float)max);
    }
    for (size_t i = 0; i < n; i++)
        if (!(values[i] >= low && values[i] <= high))
            return rnt_fail(err, RNT_EINVAL, "the value %.9g is outside the range from %g to %g", values[i], min, max);
    double top = (double)((UINT64_C(1) << to->format->bits) - 1);
    to->kernels->quantise(out, values, n, max > min ? top / (max - min) : 0, min, top);
    return RNT_OK;
}

static rnt_status convert(const target *to, const rnt_values *values, size_t first, size_t n, stored_block *out,
                          rnt_error *err)
{
    const void *in = (const char *)values->data + first * rnt_type_describe(values->type)->bytes;
    if (to->format->type->family == RNT_FAMILY_INDEX) {
        const uint64_t *offsets = in;
        if (offsets[n - 1] - values->base > UINT32_MAX)
            return rnt_fail(err, RNT_EINVAL, "the cluster has too many items for 32-bit offsets");
        for (size_t i = 0; i < n; i++)
            out->numbers[i] = (uint32_t)(offsets[i] - values->base);
    } else if (to->format->type->packing == RNT_PACKING_QUANTISED) {
        return quantise(to, values->type, in, n, out->numbers, err);
    } else if (to->format->type->type == RNT_TYPE_F32) {
        to->kernels->narrow_doubles(out->floats, in, n);
    } else if (values->type == RNT_TYPE_F32) {
        to->kernels->narrow_floats(out->halves, in, n);
    } else {
        float floats[BLOCK];
        to->kernels->narrow_doubles(floats, in, n);
        to->kernels->narrow_floats(out->halves, floats, n);
    }
    return RNT_OK;
}

rnt_status rnt_pack(const rnt_column_format *format, const rnt_values *values, uint8_t *out, rnt_error *err)
{
    const target to = {rnt_kernels_get(), format, out, values->n};
    if (format->type->type == values->type) {
        if (!values->base || format->type->packing != RNT_PACKING_PLAIN)
            return apply_packing(&to, 0, values->n, values->data, values->base, err);
        to.kernels->add(out, values->data, values->n, -values->base);
        return RNT_OK;
    }
    for (size_t first = 0; first < values->n; first += BLOCK) {
        stored_block stored;
        size_t n = RNT_MIN(values->n - first, (size_t)BLOCK);
        bool continues = first && format->type->family == RNT_FAMILY_INDEX;
        uint64_t previous = continues ? ((const uint64_t *)values->data)[first - 1] - values->base : 0;
        RNT_TRY(convert(&to, values, first, n, &stored, err));
        RNT_TRY(apply_packing(&to, first, n, &stored, previous, err));
    }
    return RNT_OK;
}

rnt_status rnt_offsets_check(const uint64_t *ends, size_t n, uint64_t previous, bool optional, rnt_error *err)
{
    if (n && ends[n - 1] > RNT_MAX_ELEMENTS &&
        ends[n - 1] <= INT64_MAX) /* items need not have a column that bounds them */
        return rnt_fail(err, RNT_EUNSUPPORTED, "its items pass the limit of %" PRIu64, RNT_MAX_ELEMENTS);
    if (!n || (!optional && ends[0] >= previous && rnt_kernels_get()->ascends(ends, n)))
        return RNT_OK;
    for (size_t i = 0; i < n; previous = ends[i++]) {
        if (ends[i] < previous || ends[i] > INT64_MAX)
            return rnt_fail(err, RNT_ECORRUPT, "the offsets decrease, from %" PRId64 " to %" PRId64, (int64_t)previous,
                            (int64_t)ends[i]);
        if (optional && ends[i] - previous > 1)
            return rnt_fail(err, RNT_ECORRUPT, "an optional has %" PRIu64 " items", ends[i] - previous);
    }
    return RNT_OK;
}
