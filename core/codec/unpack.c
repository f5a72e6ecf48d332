#include "codec/unpack.h"

#include "base/arith.h"
#include "base/cursor.h"
#include "codec/kernels.h"

/* A page that needs converting passes through the first-level cache in blocks of this many elements. */
enum { BLOCK = 1024 };

typedef union block {
    uint16_t halves[BLOCK];
    uint32_t codes[BLOCK];
    float floats[BLOCK];
    double doubles[BLOCK];
    uint8_t bytes[BLOCK * sizeof(double)];
} block;

typedef struct page {
    const rnt_kernels *kernels;
    const rnt_column_format *format;
    const uint8_t *packed;
    size_t n_elements;
    uint64_t sum; /* of a delta page, so far */
} page;

static void unpack_switches(uint64_t *out, const uint8_t *in, size_t n)
{
    for (size_t i = 0; i < n; i++, in += 12) {
        uint64_t index;
        uint32_t tag;
        memcpy(&index, in, sizeof index);
        memcpy(&tag, in + sizeof index, sizeof tag);
        /* What is too large to pack is too large to be valid, and stays so. */
        out[i] = RNT_MIN(index, UINT64_MAX >> 8) << 8 | RNT_MIN(tag, 0xFF);
    }
}

/* Undoes the packing of `n` elements from `first`, a multiple of 8. */
static void undo_packing(page *from, size_t first, size_t n, void *out)
{
    const rnt_kernels *kernels = from->kernels;
    unsigned bits = from->format->bits;
    const uint8_t *in = from->packed + rnt_packed_bytes(from->format, first);
    size_t width = bits / 32; /* 16, 32 and 64 bits index the split kernels */
    switch (from->format->type->packing) {
    case RNT_PACKING_PLAIN:
        memcpy(out, in, rnt_packed_bytes(from->format, n));
        break;
    case RNT_PACKING_SPLIT:
        kernels->unsplit[width](out, from->packed + first, from->n_elements, n, 0);
        break;
    case RNT_PACKING_ZIGZAG:
        kernels->unsplit_zigzag[width](out, from->packed + first, from->n_elements, n, 0);
        break;
    case RNT_PACKING_DELTA:
        from->sum = kernels->unsplit_delta[width](out, from->packed + first, from->n_elements, n, from->sum);
        break;
    case RNT_PACKING_BIT:
        kernels->expand_bits(out, in, n);
        break;
    case RNT_PACKING_TRUNCATED:
        kernels->expand_numbers(out, in, n, bits, 32 - bits);
        break;
    case RNT_PACKING_QUANTISED:
        kernels->expand_numbers(out, in, n, bits, 0);
        break;
    case RNT_PACKING_SWITCH:
        unpack_switches(out, in, n);
        break;
    }
}

static void convert_reals(const page *from, const block *in, size_t n, rnt_type type, void *out)
{
    const rnt_kernels *kernels = from->kernels;
    const rnt_column_format *format = from->format;
    if (format->type->packing == RNT_PACKING_QUANTISED) {
        double step = (format->max - format->min) / (double)((UINT64_C(1) << format->bits) - 1);
        if (type == RNT_TYPE_F32)
            kernels->dequantise_floats(out, in->codes, n, step, format->min, format->max);
        else
            kernels->dequantise_doubles(out, in->codes, n, step, format->min, format->max);
    } else if (format->type->type == RNT_TYPE_F64) {
        for (size_t i = 0; i < n; i++)
            ((float *)out)[i] = (float)in->doubles[i];
    } else if (format->type->type == RNT_TYPE_F32) {
        kernels->widen_floats(out, in->floats, n);
    } else if (type == RNT_TYPE_F32) {
        kernels->widen_halves(out, in->halves, n);
    } else {
        float floats[BLOCK];
        kernels->widen_halves(floats, in->halves, n);
        kernels->widen_floats(out, floats, n);
    }
}

/* A char is signed on some machines and not on others: it reads as signed and holds either range. */
static bool is_signed(rnt_type type)
{
    return type == RNT_TYPE_CHAR || rnt_type_describe(type)->dtype[1] == 'i';
}

static rnt_status convert_integers(rnt_type stored, const block *in, size_t n, rnt_type type, uint8_t *out,
                                   rnt_error *err)
{
    if (stored == RNT_TYPE_U32 && type == RNT_TYPE_U64) { /* every Index32 column */
        for (size_t i = 0; i < n; i++)
            ((uint64_t *)(void *)out)[i] = in->codes[i];
        return RNT_OK;
    }
    size_t in_bytes = rnt_type_describe(stored)->bytes, out_bytes = rnt_type_describe(type)->bytes;
    uint64_t sign = (uint64_t)is_signed(stored) << (8 * in_bytes - 1);
    uint64_t highest = UINT64_MAX >> (64 - 8 * out_bytes + (is_signed(type) && type != RNT_TYPE_CHAR));
    uint64_t n_negatives = (uint64_t)is_signed(type) << (8 * out_bytes - 1);
    for (size_t i = 0; i < n; i++) {
        uint64_t value = 0;
        memcpy(&value, in->bytes + i * in_bytes, in_bytes);
        bool negative = value & sign;
        value = (value ^ sign) - sign;
        if (type == RNT_TYPE_BOOL)
            value = value != 0;
        else if (negative ? -value > n_negatives : value > highest)
            return rnt_fail(err, RNT_ECORRUPT, "the value %s%" PRIu64 " does not fit %s", negative ? "-" : "",
                            negative ? -value : value, rnt_type_describe(type)->type_name);
        memcpy(out + i * out_bytes, &value, out_bytes);
    }
    return RNT_OK;
}

bool rnt_unpack_is_copy(const rnt_column_format *format, rnt_type type)
{
    return format->type->packing == RNT_PACKING_PLAIN && format->type->type == type;
}

rnt_status rnt_unpack(const rnt_column_format *format, const uint8_t *packed, size_t n_elements, rnt_type type,
                      void *out, rnt_error *err)
{
    page from = {.kernels = rnt_kernels_get(), .format = format, .packed = packed, .n_elements = n_elements};
    if (format->type->type == type) {
        undo_packing(&from, 0, n_elements, out);
        return RNT_OK;
    }
    for (size_t first = 0; first < n_elements; first += BLOCK) {
        block stored;
        size_t n = RNT_MIN(n_elements - first, (size_t)BLOCK);
        uint8_t *to = (uint8_t *)out + first * rnt_type_describe(type)->bytes;
        undo_packing(&from, first, n, &stored);
        if (format->type->family == RNT_FAMILY_REAL)
            convert_reals(&from, &stored, n, type, to);
        else
            RNT_TRY(convert_integers(format->type->type, &stored, n, type, to, err));
    }
    return RNT_OK;
}
