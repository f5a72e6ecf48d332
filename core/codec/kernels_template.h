/* The decoding kernels for one instruction set, as the table NAMED(kernels). The parameters are those of vector.h;
 * with a VECTOR_BYTES of 0 the kernels are the scalar ones. */
#if VECTOR_BYTES
#include "codec/vector.h"

/* Turns `width` vectors, one for each byte of the elements, into the elements. */
TARGET RNT_KERNEL void NAMED(store_planes)(uint8_t *out, V8 *planes, size_t width, unsplit_mode mode, V8 *sum)
{
#pragma GCC unroll 3
    for (size_t round = 1; round < width; round *= 2)
        NAMED(zip)(planes, width);
#pragma GCC unroll 8
    for (size_t k = 0; k < width; k++) {
        V8 v = NAMED(by_lane)(planes, width, k);
#define UNZIGZAG(type) (V8)((type)v >> 1 ^ -((type)v & 1))
        if (mode == ZIGZAG)
            v = width == 2 ? UNZIGZAG(V16) : width == 4 ? UNZIGZAG(V32) : UNZIGZAG(V64);
#undef UNZIGZAG
        if (mode == DELTA)
            v = NAMED(accumulate)(v, width, sum);
        memcpy(out + k * VECTOR_BYTES, &v, VECTOR_BYTES);
    }
}
#endif

TARGET RNT_KERNEL uint64_t NAMED(unsplit)(uint8_t *out, const uint8_t *in, size_t stride, size_t n, uint64_t sum,
                                          size_t width, unsplit_mode mode)
{
    size_t i = 0;
#if VECTOR_BYTES
    V8 sums = width == 8 ? (V8)((V64){0} + sum) : (V8)((V32){0} + (uint32_t)sum);
    for (; i + VECTOR_BYTES <= n; i += VECTOR_BYTES) {
        V8 planes[8];
#pragma GCC unroll 8
        for (size_t k = 0; k < width; k++)
            memcpy(&planes[k], in + k * stride + i, VECTOR_BYTES);
        NAMED(store_planes)(out + i * width, planes, width, mode, &sums);
    }
    sum = ((V64)sums)[0];
#endif
    return scalar_unsplit(out + i * width, in + i, stride, n - i, sum, width, mode);
}

#define UNSPLIT(mode, width)                                                                                       \
    TARGET static uint64_t NAMED(mode##width)(void *out, const uint8_t *in, size_t stride, size_t n, uint64_t sum) \
    {                                                                                                              \
        return NAMED(unsplit)(out, in, stride, n, sum, width, mode);                                               \
    }
UNSPLIT(PLAIN, 2)
UNSPLIT(PLAIN, 4)
UNSPLIT(PLAIN, 8)
UNSPLIT(ZIGZAG, 2)
UNSPLIT(ZIGZAG, 4)
UNSPLIT(ZIGZAG, 8)
UNSPLIT(DELTA, 4)
UNSPLIT(DELTA, 8)
#undef UNSPLIT

TARGET static void NAMED(expand_bits)(uint8_t *out, const uint8_t *in, size_t n)
{
    size_t i = 0;
#if VECTOR_BYTES
    /* Bit k of every byte is plane k of elements of 8 bytes. */
    for (; i + 8 * VECTOR_BYTES <= n; i += 8 * VECTOR_BYTES) {
        V16 bits;
        V8 planes[8];
        memcpy(&bits, in + i / 8, VECTOR_BYTES);
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++)
            planes[k] = (V8)(bits >> k) & 1;
        NAMED(store_planes)(out + i, planes, 8, PLAIN, NULL);
    }
#endif
    scalar_expand_bits(out + i, in + i / 8, n - i);
}

TARGET static void NAMED(expand_numbers)(uint32_t *out, const uint8_t *in, size_t n, unsigned bits, unsigned shift)
{
    size_t i = 0;
#if VECTOR_BYTES
    /* Eight numbers fill `bits` bytes, and each of their pairs fits one 64-bit load, except at 31 bits. */
    enum { PAIRS = VECTOR_BYTES / 8 };
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (; bits != 31 && (i + 8) * bits + 64 <= n * bits; i += 8, in += bits) {
#pragma GCC unroll 2
        for (size_t first = 0; first < 4; first += PAIRS) {
            V64 pairs = {0}, starts = {0};
#pragma GCC unroll 4
            for (size_t k = 0; k < PAIRS; k++) {
                uint64_t word, bit = (first + k) * 2 * bits;
                memcpy(&word, in + bit / 8, sizeof word);
                pairs[k] = word;
                starts[k] = bit % 8;
            }
            pairs >>= starts;
            pairs = ((pairs & mask) | (pairs >> bits & mask) << 32) << shift;
            memcpy(out + i + 2 * first, &pairs, VECTOR_BYTES);
        }
    }
#endif
    scalar_expand_numbers(out + i, in, n - i, bits, shift);
}

TARGET static void NAMED(widen_halves)(float *out, const uint16_t *in, size_t n)
{
    scalar_widen_halves(out, in, n);
}

TARGET static void NAMED(widen_floats)(double *out, const float *in, size_t n)
{
    scalar_widen_floats(out, in, n);
}

TARGET static void NAMED(dequantise_floats)(float *out, const uint32_t *in, size_t n, double step, double min,
                                            double max)
{
    for (size_t i = 0; i < n; i++)
        out[i] = (float)scalar_dequantise(in[i], step, min, max);
}

TARGET static void NAMED(dequantise_doubles)(double *out, const uint32_t *in, size_t n, double step, double min,
                                             double max)
{
    for (size_t i = 0; i < n; i++)
        out[i] = scalar_dequantise(in[i], step, min, max);
}

TARGET static bool NAMED(ascends)(const uint64_t *in, size_t n)
{
    return scalar_ascends(in, n);
}

TARGET static void NAMED(add)(void *out, const uint64_t *in, size_t n, uint64_t amount)
{
    scalar_add(out, in, n, amount);
}

static const rnt_kernels NAMED(kernels) = {
    .name = ISA_NAME,
    .unsplit = {NAMED(PLAIN2), NAMED(PLAIN4), NAMED(PLAIN8)},
    .unsplit_zigzag = {NAMED(ZIGZAG2), NAMED(ZIGZAG4), NAMED(ZIGZAG8)},
    .unsplit_delta = {NULL, NAMED(DELTA4), NAMED(DELTA8)},
    .expand_bits = NAMED(expand_bits),
    .expand_numbers = NAMED(expand_numbers),
    .widen_halves = NAMED(widen_halves),
    .widen_floats = NAMED(widen_floats),
    .dequantise_floats = NAMED(dequantise_floats),
    .dequantise_doubles = NAMED(dequantise_doubles),
    .ascends = NAMED(ascends),
    .add = NAMED(add),
};

#undef ISA
#undef TARGET
#undef VECTOR_BYTES
