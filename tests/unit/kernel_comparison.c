#include "kernel_comparison.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Several vectors of the kernel with the longest step, which takes 256 bits. */
enum { MAX_ELEMENTS = 800, OUT_BYTES = MAX_ELEMENTS * 8 + 64 };

typedef struct trial {
    const rnt_kernels *tables[2];
    size_t n, skew;
    uint64_t out[2][OUT_BYTES / 8];
} trial;

/* Exactly `bytes` random bytes after `skew` others, so that a sanitizer sees any overrun. */
static uint8_t *random_bytes(size_t skew, size_t bytes)
{
    uint8_t *data = malloc(skew + bytes ? skew + bytes : 1);
    for (size_t i = 0; i < skew + bytes; i++)
        data[i] = (uint8_t)random();
    return data;
}

/* Runs `call` with `kernels`, `in` and `out` set for each table, and returns `name` from the function on a difference.
 */
#define CROSS(name, in_skew, in_bytes, call)              \
    do {                                                  \
        uint8_t *input = random_bytes(in_skew, in_bytes); \
        const void *in = input + (in_skew);               \
        memset(t->out, 0x5A, sizeof t->out);              \
        for (int side = 0; side < 2; side++) {            \
            const rnt_kernels *kernels = t->tables[side]; \
            void *out = t->out[side] + 1;                 \
            call;                                         \
        }                                                 \
        free(input);                                      \
        if (memcmp(t->out[0], t->out[1], OUT_BYTES) != 0) \
            return name;                                  \
    } while (0)

static const char *compare_splits(trial *t)
{
    size_t n = t->n, skew = t->skew, stride = n + skew;
    for (size_t w = 0; w < 3; w++) {
        size_t bytes = ((2U << w) - 1) * stride + n;
        CROSS("unsplit", skew, bytes, kernels->unsplit[w]((char *)out + skew, in, stride, n, 0));
        CROSS("unsplit_zigzag", skew, bytes, kernels->unsplit_zigzag[w]((char *)out + skew, in, stride, n, 0));
        if (w)
            CROSS("unsplit_delta", skew, bytes,
                  t->out[side][0] = kernels->unsplit_delta[w]((char *)out + skew, in, stride, n, 0xFFFFFF00));
    }
    return NULL;
}

static const char *compare_others(trial *t)
{
    size_t n = t->n, skew = t->skew;
    unsigned bits = 1 + (unsigned)(n + 11 * skew) % 32;
    CROSS("expand_bits", skew, (n + 7) / 8, kernels->expand_bits((uint8_t *)out + skew, in, n));
    CROSS("expand_numbers", skew, (n * bits + 7) / 8, kernels->expand_numbers(out, in, n, bits, skew ? 32 - bits : 0));
    CROSS("widen_halves", 2 * skew, 2 * n, kernels->widen_halves(out, in, n));
    CROSS("widen_floats", 4 * skew, 4 * n, kernels->widen_floats(out, in, n));
    CROSS("dequantise_floats", 4 * skew, 4 * n, kernels->dequantise_floats(out, in, n, 1e-9 / 3, -0.1, 1.1));
    CROSS("dequantise_doubles", 4 * skew, 4 * n, kernels->dequantise_doubles(out, in, n, 1e-9 / 3, -0.1, 1.1));
    CROSS("add", 8 * skew, 8 * n, kernels->add((char *)out + skew, in, n, UINT64_C(0x1FFFFFFFF)));
    return NULL;
}

static const uint8_t *as_bools(uint8_t *bytes, size_t n)
{
    for (size_t i = 0; i < n; i++)
        bytes[i] &= 1;
    return bytes;
}

static const char *compare_encoders(trial *t)
{
    size_t n = t->n, skew = t->skew, stride = n + skew;
    unsigned bits = 1 + (unsigned)(n + 11 * skew) % 32;
    for (size_t w = 0; w < 3; w++) {
        size_t width = 2U << w;
        CROSS("split", width * skew, width * n, kernels->split[w]((uint8_t *)out + skew, stride, in, n, 0));
        CROSS("split_zigzag", width * skew, width * n,
              kernels->split_zigzag[w]((uint8_t *)out + skew, stride, in, n, 0));
        if (w)
            CROSS("split_delta", width * skew, width * n,
                  kernels->split_delta[w]((uint8_t *)out + skew, stride, in, n, 0x01020304));
    }
    CROSS("compact_bits", skew, n, t->out[side][0] = kernels->compact_bits((uint8_t *)out + skew, in, n));
    CROSS("compact_bits", skew, n,
          t->out[side][0] = kernels->compact_bits((uint8_t *)out + skew, as_bools((uint8_t *)in, n), n));
    CROSS("compact_numbers", 4 * skew, 4 * n, kernels->compact_numbers((uint8_t *)out + skew, in, n, bits, 32 - bits));
    CROSS("narrow_floats", 4 * skew, 4 * n, kernels->narrow_floats(out, in, n));
    CROSS("narrow_doubles", 8 * skew, 8 * n, kernels->narrow_doubles(out, in, n));
    CROSS("quantise", 8 * skew, 8 * n, kernels->quantise(out, in, n, 1e9 / 3, -0.1, UINT32_MAX));
    return NULL;
}

static bool finds_every_descent(const rnt_kernels *kernels)
{
    uint64_t numbers[40];
    for (size_t dip = 0; dip < 40; dip++) {
        for (size_t i = 0; i < 40; i++)
            numbers[i] = 10 + i / 2 - (i == dip ? 5 : 0);
        if (kernels->ascends(numbers, 40) != !dip)
            return false;
    }
    return !kernels->ascends((uint64_t[]){0, INT64_MAX, UINT64_MAX - 1}, 3);
}

const char *compare_with_scalar(const rnt_kernels *kernels)
{
    static trial t;
    t.tables[0] = rnt_kernels_at(0);
    t.tables[1] = kernels;
    const char *fault = finds_every_descent(kernels) ? NULL : "ascends";
    for (t.n = 0; t.n <= MAX_ELEMENTS && !fault; t.n++)
        for (t.skew = 0; t.skew < 4 && !fault; t.skew += 1 + t.skew)
            if (!(fault = compare_splits(&t)) && !(fault = compare_others(&t)))
                fault = compare_encoders(&t);
    return fault;
}

#ifdef COMPARISON_MAIN
int main(void)
{
    const rnt_kernels *best = rnt_kernels_get();
    const char *fault = strcmp(best->name, COMPARISON_MAIN) == 0 ? compare_with_scalar(best) : "the choice of table";
    printf("%s: %s\n", best->name, fault ? fault : "agrees with scalar");
    return fault != NULL;
}
#endif
