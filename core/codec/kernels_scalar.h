/* The kernels, an element at a time. They define the results and finish what the vector loops leave. Each
 * is inlined into its callers, so that the compiler can vectorise it for the caller's instruction set. */
#pragma once

#include "codec/kernels.h"

#include <string.h>

#define RNT_KERNEL static inline __attribute__((always_inline))

typedef enum unsplit_mode { PLAIN, ZIGZAG, DELTA } unsplit_mode;

RNT_KERNEL uint64_t scalar_unsplit(uint8_t *out, const uint8_t *in, size_t stride, size_t n, uint64_t sum, size_t width,
                                   unsplit_mode mode)
{
    for (size_t i = 0; i < n; i++) {
        uint64_t value = 0;
        for (size_t k = 0; k < width; k++)
            value |= (uint64_t)in[k * stride + i] << 8 * k;
        if (mode == ZIGZAG)
            value = value >> 1 ^ -(value & 1);
        if (mode == DELTA)
            value = sum += value;
        memcpy(out + i * width, &value, width);
    }
    return sum & UINT64_MAX >> (64 - 8 * width);
}

RNT_KERNEL void scalar_expand_bits(uint8_t *out, const uint8_t *in, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = in[i / 8] >> i % 8 & 1;
}

RNT_KERNEL void scalar_expand_numbers(uint32_t *out, const uint8_t *in, size_t n, unsigned bits, unsigned shift)
{
    uint64_t held = 0;
    unsigned n_held = 0;
    for (size_t i = 0; i < n; i++, held >>= bits, n_held -= bits) {
        for (; n_held < bits; n_held += 8)
            held |= (uint64_t)*in++ << n_held;
        out[i] = (uint32_t)(held & ((UINT64_C(1) << bits) - 1)) << shift;
    }
}

RNT_KERNEL void scalar_widen_halves(float *restrict out, const uint16_t *restrict in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int32_t magnitude = in[i] & 0x7FFF;
        float small = (float)magnitude * 0x1p-24F;
        uint32_t small_bits, is_small = -(uint32_t)(magnitude < 0x400);
        memcpy(&small_bits, &small, sizeof small);
        /* The exponent's bias grows by 112, and that of infinities and NaNs by as much again. */
        uint32_t bits = ((uint32_t)magnitude << 13) + (magnitude >= 0x7C00 ? 224U << 23 : 112U << 23);
        bits = (small_bits & is_small) | (bits & ~is_small) | (uint32_t)(in[i] & 0x8000) << 16;
        memcpy(out + i, &bits, sizeof bits);
    }
}

RNT_KERNEL void scalar_widen_floats(double *restrict out, const float *restrict in, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = in[i];
}

RNT_KERNEL double scalar_dequantise(uint32_t code, double step, double min, double max)
{
    /* By way of a signed number, which every instruction set can convert. */
    double value = ((double)(int32_t)(code ^ 0x80000000U) + 0x1p31) * step + min;
    return value > max ? max : value;
}

RNT_KERNEL bool scalar_ascends(const uint64_t *in, size_t n)
{
    uint64_t signs = n ? in[0] : 0;
    for (size_t i = 1; i < n; i++)
        signs |= in[i] | (in[i] - in[i - 1]);
    return signs >> 63 == 0;
}

RNT_KERNEL void scalar_add(uint8_t *restrict out, const uint64_t *restrict in, size_t n, uint64_t amount)
{
    for (size_t i = 0; i < n; i++) {
        uint64_t value = in[i] + amount;
        memcpy(out + i * sizeof value, &value, sizeof value);
    }
}

RNT_KERNEL void scalar_split(uint8_t *out, size_t stride, const uint8_t *in, size_t n, uint64_t previous, size_t width,
                             unsplit_mode mode)
{
    for (size_t i = 0; i < n; i++) {
        uint64_t element = 0;
        memcpy(&element, in + i * width, width);
        uint64_t value = mode == DELTA ? element - previous : element;
        previous = element;
        if (mode == ZIGZAG)
            value = value << 1 ^ -(value >> (8 * width - 1));
        for (size_t k = 0; k < width; k++)
            out[k * stride + i] = (uint8_t)(value >> 8 * k);
    }
}

/* Returns all the bits that any byte has. */
RNT_KERNEL unsigned scalar_compact_bits(uint8_t *out, const uint8_t *in, size_t n)
{
    unsigned seen = 0;
    for (size_t i = 0; i < n; i++) {
        out[i / 8] = (uint8_t)((i % 8 ? out[i / 8] : 0) | (in[i] & 1) << i % 8);
        seen |= in[i];
    }
    return seen;
}

RNT_KERNEL void scalar_compact_numbers(uint8_t *out, const uint32_t *in, size_t n, unsigned bits, unsigned shift)
{
    uint64_t held = 0;
    unsigned n_held = 0;
    for (size_t i = 0; i < n; i++) {
        held |= (uint64_t)(in[i] >> shift) << n_held;
        n_held += bits;
        if (n_held >= 32) {
            memcpy(out, &held, 4);
            out += 4;
            held >>= 32;
            n_held -= 32;
        }
    }
    memcpy(out, &held, (n_held + 7) / 8);
}

RNT_KERNEL uint16_t scalar_narrow_float(float value)
{
    uint32_t bits, small_bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t magnitude = bits & 0x7FFFFFFF;
    /* Floats from 0.5 are as far apart as the smallest halves, so this sum does their rounding. */
    float small = __builtin_fabsf(value) + 0.5F;
    memcpy(&small_bits, &small, sizeof small);
    uint32_t half = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    uint32_t payload = magnitude >> 13 & 0x3FF;
    half = magnitude < 113U << 23 ? small_bits - (126U << 23) : half;
    half = magnitude >= 143U << 23 ? 0x7C00 : half;
    half |= magnitude > 255U << 23 ? (payload ? payload : 0x200) : 0;
    return (uint16_t)(half | (bits >> 16 & 0x8000));
}

RNT_KERNEL uint32_t scalar_quantise(double value, double scale, double min, double top)
{
    double code = 0.5 + (value - min) * scale;
    code = code > 0 ? code : 0;
    return (uint32_t)(code < top ? code : top);
}
