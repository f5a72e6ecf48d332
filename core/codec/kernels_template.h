/* The kernels for one instruction set, as the table NAMED(kernels). The parameters are those of vector.h;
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

#if VECTOR_BYTES
/* Turns the elements in `width` vectors into one vector for each of their bytes. A zip rotates the bits of a byte's
 * position by one, so four more complete the turn that store_planes begins. */
TARGET RNT_KERNEL void NAMED(load_planes)(V8 *planes, const uint8_t *in, size_t width, unsplit_mode mode)
{
    V8 elements[8];
#pragma GCC unroll 8
    for (size_t k = 0; k < width; k++) {
        V8 v, before;
        memcpy(&v, in + k * VECTOR_BYTES, VECTOR_BYTES);
#define ZIGZAGGED(type, bits) (V8)((type)v << 1 ^ -((type)v >> ((bits)-1)))
        if (mode == ZIGZAG)
            v = width == 2 ? ZIGZAGGED(V16, 16) : width == 4 ? ZIGZAGGED(V32, 32) : ZIGZAGGED(V64, 64);
#undef ZIGZAGGED
        if (mode == DELTA) {
            memcpy(&before, in + k * VECTOR_BYTES - width, VECTOR_BYTES);
            v = width == 8 ? (V8)((V64)v - (V64)before) : (V8)((V32)v - (V32)before);
        }
        elements[k] = v;
    }
#pragma GCC unroll 8
    for (size_t k = 0; k < width; k++)
        planes[k] = NAMED(from_lanes)(elements, width, k);
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++)
        NAMED(zip)(planes, width);
}
#endif

TARGET RNT_KERNEL void NAMED(split)(uint8_t *out, size_t stride, const uint8_t *in, size_t n, uint64_t previous,
                                    size_t width, unsplit_mode mode)
{
    size_t i = 0;
#if VECTOR_BYTES
    /* Differences need an element in front of the vector. A whole cache line keeps the stores aligned. */
    if (mode == DELTA) {
        i = n < 64 ? n : 64;
        scalar_split(out, stride, in, i, previous, width, mode);
    }
    for (; i + VECTOR_BYTES <= n; i += VECTOR_BYTES) {
        V8 planes[8];
        NAMED(load_planes)(planes, in + i * width, width, mode);
#pragma GCC unroll 8
        for (size_t k = 0; k < width; k++)
            memcpy(out + k * stride + i, &planes[k], VECTOR_BYTES);
    }
    if (i)
        memcpy(&previous, in + (i - 1) * width, width);
#endif
    scalar_split(out + i, stride, in + i * width, n - i, previous, width, mode);
}

#define SPLIT(mode, width)                                                                                \
    TARGET static void NAMED(split_##mode##width)(uint8_t * out, size_t stride, const void *in, size_t n, \
                                                  uint64_t previous)                                      \
    {                                                                                                     \
        NAMED(split)(out, stride, in, n, previous, width, mode);                                          \
    }
SPLIT(PLAIN, 2)
SPLIT(PLAIN, 4)
SPLIT(PLAIN, 8)
SPLIT(ZIGZAG, 2)
SPLIT(ZIGZAG, 4)
SPLIT(ZIGZAG, 8)
SPLIT(DELTA, 4)
SPLIT(DELTA, 8)
#undef SPLIT

TARGET static bool NAMED(compact_bits)(uint8_t *out, const uint8_t *in, size_t n)
{
    size_t i = 0;
    unsigned seen = 0;
#if VECTOR_BYTES
    V8 all = {0};
    for (; i + 8 * VECTOR_BYTES <= n; i += 8 * VECTOR_BYTES) {
        V16 bits = {0};
        V8 planes[8];
        NAMED(load_planes)(planes, in + i, 8, PLAIN);
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            bits |= (V16)(planes[k] & 1) << k;
            all |= planes[k];
        }
        memcpy(out + i / 8, &bits, VECTOR_BYTES);
    }
    for (size_t k = 0; k < VECTOR_BYTES; k++)
        seen |= all[k];
#endif
    return (seen | scalar_compact_bits(out + i / 8, in + i, n - i)) <= 1;
}

TARGET static void NAMED(compact_numbers)(uint8_t *out, const uint32_t *in, size_t n, unsigned bits, unsigned shift)
{
    scalar_compact_numbers(out, in, n, bits, shift);
}

TARGET static void NAMED(narrow_floats)(uint16_t *out, const float *in, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = scalar_narrow_float(in[i]);
}

TARGET static void NAMED(narrow_doubles)(float *out, const double *in, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = (float)in[i];
}

TARGET static void NAMED(quantise)(uint32_t *out, const double *in, size_t n, double scale, double min, double top)
{
    for (size_t i = 0; i < n; i++)
        out[i] = scalar_quantise(in[i], scale, min, top);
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
    .split = {NAMED(split_PLAIN2), NAMED(split_PLAIN4), NAMED(split_PLAIN8)},
    .split_zigzag = {NAMED(split_ZIGZAG2), NAMED(split_ZIGZAG4), NAMED(split_ZIGZAG8)},
    .split_delta = {NULL, NAMED(split_DELTA4), NAMED(split_DELTA8)},
    .compact_bits = NAMED(compact_bits),
    .compact_numbers = NAMED(compact_numbers),
    .narrow_floats = NAMED(narrow_floats),
    .narrow_doubles = NAMED(narrow_doubles),
    .quantise = NAMED(quantise),
};

#undef ISA
#undef TARGET
#undef VECTOR_BYTES
