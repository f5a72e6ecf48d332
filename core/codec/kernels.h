/* The inner loops of decoding and encoding, once for each instruction set. They need nothing but the C library.
 * Pointers may have any alignment unless they are typed, and no kernel touches a byte outside its elements. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gathers `n` elements whose byte k lies at `in[k * stride]` onwards. A delta kernel starts its running sum at `sum`
 * and returns where it ends; the others ignore it. */
typedef uint64_t rnt_unsplit_kernel(void *out, const uint8_t *in, size_t stride, size_t n, uint64_t sum);

/* The inverse: scatters `n` elements. A delta kernel takes the first one's difference from `previous`. */
typedef void rnt_split_kernel(uint8_t *out, size_t stride, const void *in, size_t n, uint64_t previous);

typedef struct rnt_kernels {
    const char *name;
    /* For elements of 2, 4 and 8 bytes, in that order. */
    rnt_unsplit_kernel *unsplit[3], *unsplit_zigzag[3], *unsplit_delta[3];
    /* A byte, 0 or 1, for each bit. */
    void (*expand_bits)(uint8_t *out, const uint8_t *in, size_t n);
    /* Reads `n` numbers of `bits` bits each, 1 to 32, and shifts each left by `shift`. */
    void (*expand_numbers)(uint32_t *out, const uint8_t *in, size_t n, unsigned bits, unsigned shift);
    void (*widen_halves)(float *out, const uint16_t *in, size_t n);
    void (*widen_floats)(double *out, const float *in, size_t n);
    /* min + in * step, limited to max, worked out in double. */
    void (*dequantise_floats)(float *out, const uint32_t *in, size_t n, double step, double min, double max);
    void (*dequantise_doubles)(double *out, const uint32_t *in, size_t n, double step, double min, double max);
    /* Whether no number is below the one before it, or above 2^63. */
    bool (*ascends)(const uint64_t *in, size_t n);
    void (*add)(void *out, const uint64_t *in, size_t n, uint64_t amount);

    rnt_split_kernel *split[3], *split_zigzag[3], *split_delta[3];
    /* A bit for each byte, and zeros up to a whole byte. Returns whether all were 0 or 1. */
    bool (*compact_bits)(uint8_t *out, const uint8_t *in, size_t n);
    /* Shifts `n` numbers right by `shift`, which must leave no more than `bits` bits, and joins those. */
    void (*compact_numbers)(uint8_t *out, const uint32_t *in, size_t n, unsigned bits, unsigned shift);
    /* Both round to the nearest, and a tie to even. */
    void (*narrow_floats)(uint16_t *out, const float *in, size_t n);
    void (*narrow_doubles)(float *out, const double *in, size_t n);
    /* The integer part of 0.5 + (in - min) * scale, limited to 0 and `top`. */
    void (*quantise)(uint32_t *out, const double *in, size_t n, double scale, double min, double top);
} rnt_kernels;

/* The tables that this CPU can run: index 0 is the scalar one, which defines the results; NULL follows the best. */
const rnt_kernels *rnt_kernels_at(size_t index);

/* The best table, or the one that the environment variable RNT_KERNELS names. */
const rnt_kernels *rnt_kernels_get(void);
