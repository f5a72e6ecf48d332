/* Values are taken in chunks that stay in the first-level cache, over which simple loops run that the compiler
 * vectorises: the extremes and the sum, then the bin numbers. Only the counting itself is scalar. */
#include "histogram.h"

#include "cli.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { CHUNK = 2048, LANES = 4 };

#define KERNEL static inline __attribute__((always_inline))

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

static long double bin_of(long double value, int exponent)
{
    return floorl(ldexpl(value, -exponent));
}

/* The narrowest bins that cover the range. Those of floats are no narrower than doubles can tell apart. */
static int fitting_exponent(const histogram *self)
{
    int exponent = 0;
    if (histogram_of_floats(self)) {
        int digits = self->type == RNT_TYPE_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
        exponent = ilogbl(fmaxl(fmaxl(-self->min, self->max), ldexpl(DBL_MIN, digits))) + 1 - digits;
    }
    if (self->max > self->min)
        exponent = CLI_MAX(exponent, ilogbl((self->max - self->min) / self->max_bins) - 1);
    while (bin_of(self->max, exponent) - bin_of(self->min, exponent) >= self->max_bins)
        exponent++;
    return exponent;
}

/* Makes room for `n` more values, from `min` to `max`. */
static void cover(histogram *self, long double min, long double max, size_t n)
{
    bool first = !self->n_finite;
    self->n_finite += n;
    if (!first && min >= self->min && max <= self->max)
        return;
    self->min = first || min < self->min ? min : self->min;
    self->max = first || max > self->max ? max : self->max;
    int exponent = fitting_exponent(self);
    long double first_bin = bin_of(self->min, exponent);
    if (exponent != self->exponent || first_bin != self->first_bin) {
        uint64_t merged[HISTOGRAM_MAX_BINS][HISTOGRAM_COPIES] = {0};
        for (unsigned i = 0; i < self->n_bins; i++)
            merged[(int)(bin_of(histogram_edge(self, i), exponent) - first_bin)][0] += histogram_count(self, i);
        memcpy(self->counts, merged, sizeof merged);
    }
    self->exponent = exponent;
    self->first_bin = first_bin;
    self->n_bins = (unsigned)(bin_of(self->max, exponent) - first_bin) + 1;
}

KERNEL void count_bins(histogram *self, const int32_t *bins, size_t n)
{
    size_t i = 0;
    for (; i + HISTOGRAM_COPIES <= n; i += HISTOGRAM_COPIES)
        for (size_t copy = 0; copy < HISTOGRAM_COPIES; copy++)
            self->counts[bins[i + copy]][copy]++;
    for (; i < n; i++)
        self->counts[bins[i]][0]++;
}

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-signed-char-misuse): the arguments are types, some of them int8_t */

/* The upper and lower halves are summed apart, so that nothing overflows within a chunk. */
#define DEFINE_INTEGER_KERNEL(name, type, unsigned_type, half_sum)                            \
    KERNEL void name(histogram *self, const void *data, size_t n)                             \
    {                                                                                         \
        typedef type element __attribute__((aligned(1), may_alias));                          \
        enum { HALF = 4 * sizeof(type) };                                                     \
        const element *values = data;                                                         \
        type min = values[0], max = min;                                                      \
        half_sum upper = 0, lower = 0;                                                        \
        for (size_t i = 0; i < n; i++) {                                                      \
            type value = values[i];                                                           \
            min = CLI_MIN(min, value);                                                        \
            max = CLI_MAX(max, value);                                                        \
            upper += (half_sum)(value >> HALF);                                               \
            lower += (half_sum)((unsigned_type)value & (((unsigned_type)1 << HALF) - 1));     \
        }                                                                                     \
        self->integer_sum += upper * ((__int128)1 << HALF) + lower;                           \
        cover(self, min, max, n);                                                             \
        unsigned_type origin = (unsigned_type)(type)histogram_edge(self, 0);                  \
        int32_t bins[CHUNK], shift = self->exponent;                                          \
        for (size_t i = 0; i < n; i++)                                                        \
            bins[i] = (int32_t)((unsigned_type)((unsigned_type)values[i] - origin) >> shift); \
        count_bins(self, bins, n);                                                            \
    }

DEFINE_INTEGER_KERNEL(add_i8, int8_t, uint8_t, int32_t)
DEFINE_INTEGER_KERNEL(add_u8, uint8_t, uint8_t, int32_t)
DEFINE_INTEGER_KERNEL(add_i16, int16_t, uint16_t, int32_t)
DEFINE_INTEGER_KERNEL(add_u16, uint16_t, uint16_t, int32_t)
DEFINE_INTEGER_KERNEL(add_i32, int32_t, uint32_t, int32_t)
DEFINE_INTEGER_KERNEL(add_u32, uint32_t, uint32_t, int32_t)
DEFINE_INTEGER_KERNEL(add_i64, int64_t, uint64_t, int64_t)
DEFINE_INTEGER_KERNEL(add_u64, uint64_t, uint64_t, int64_t)

/* Knuth's two-sum: adds `value` to `sum`, and what that rounds away to `error`. */
#define ADD_EXACTLY(type, sum, error, value)                       \
    do {                                                           \
        type total_ = (sum) + (value), taken_ = total_ - (sum);    \
        (error) += ((sum) - (total_ - taken_)) + ((value)-taken_); \
        (sum) = total_;                                            \
    } while (0)

static void add_to_sum(histogram *self, long double value)
{
    ADD_EXACTLY(long double, self->sum, self->sum_error, value);
}

/* Finite values, between `min` and `max`. */
KERNEL void add_doubles(histogram *self, const double *values, size_t n, double min, double max)
{
    size_t i = 0;
    lanes sum = {0}, error = {0};
    for (bool fits = -min < DBL_MAX / 2 / CHUNK && max < DBL_MAX / 2 / CHUNK; fits && i + LANES <= n; i += LANES) {
        lanes next;
        memcpy(&next, values + i, sizeof next);
        ADD_EXACTLY(lanes, sum, error, next);
    }
    for (; i < n; i++)
        add_to_sum(self, values[i]);
    for (int lane = 0; lane < LANES; lane++) {
        add_to_sum(self, sum[lane]);
        add_to_sum(self, error[lane]);
    }
    cover(self, min, max, n);
    double width = ldexp(1, self->exponent), scale = 1 / width, first_bin = (double)self->first_bin;
    int32_t bins[CHUNK];
    for (i = 0; i < n; i++) {
        double bin = (int32_t)(values[i] * scale - first_bin); /* rounding can make this one too high */
        bins[i] = (int32_t)(bin - ((bin + first_bin) * width > values[i] ? 1.0 : 0.0));
    }
    count_bins(self, bins, n);
}

/* Counts the values that are not finite, and adds the others. */
KERNEL void add_mixed_doubles(histogram *self, double *values, size_t n)
{
    size_t n_finite = 0;
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        double value = values[i];
        if (isfinite(value)) {
            values[n_finite++] = value;
            min = CLI_MIN(min, value);
            max = CLI_MAX(max, value);
        } else {
            ++*(isnan(value) ? &self->n_nan : &self->n_infinite[value > 0]);
        }
    }
    if (n_finite)
        add_doubles(self, values, n_finite, min, max);
}

/* Floats compare as integers once the other bits of the negative ones are flipped. A NaN then lies outside the
 * infinities, so the extremes show whether all is finite. */
#define DEFINE_FLOAT_KERNEL(name, type, key_type, key_max)                                 \
    KERNEL void name(histogram *self, const void *data, size_t n)                          \
    {                                                                                      \
        typedef type element __attribute__((aligned(1), may_alias));                       \
        typedef key_type element_bits __attribute__((aligned(1), may_alias));              \
        double values[CHUNK];                                                              \
        key_type min = key_max, max = ~key_max;                                            \
        for (size_t i = 0; i < n; i++) {                                                   \
            key_type bits = ((const element_bits *)data)[i];                               \
            key_type key = bits ^ (bits < 0 ? key_max : 0);                                \
            min = CLI_MIN(min, key);                                                       \
            max = CLI_MAX(max, key);                                                       \
            values[i] = ((const element *)data)[i];                                        \
        }                                                                                  \
        key_type bits[2] = {min < 0 ? min ^ key_max : min, max < 0 ? max ^ key_max : max}; \
        type extremes[2];                                                                  \
        memcpy(extremes, bits, sizeof bits);                                               \
        if (isfinite(extremes[0]) && isfinite(extremes[1]))                                \
            add_doubles(self, values, n, extremes[0], extremes[1]);                        \
        else                                                                               \
            add_mixed_doubles(self, values, n);                                            \
    }

DEFINE_FLOAT_KERNEL(add_f32, float, int32_t, INT32_MAX)
DEFINE_FLOAT_KERNEL(add_f64, double, int64_t, INT64_MAX)

/* NOLINTEND(bugprone-macro-parentheses, bugprone-signed-char-misuse) */

/* Most chunks of floats need none of that care. If their sizes lie within 2^17 of each other, any sum of them is exact
 * in a double; and bins of a moderate width can be found in floats. False if the chunk is not such a one. */
KERNEL bool add_tame_floats(histogram *self, const void *data, size_t n)
{
    typedef float element __attribute__((aligned(1), may_alias));
    typedef int32_t element_bits __attribute__((aligned(1), may_alias));
    enum { MAX_SPREAD = 17 << 23, MIN_SIZE = 64 << 23, MAX_SIZE = 192 << 23, SUMS = 16, MAX_EXPONENT = 100 };
    const element *values = data;
    int32_t min = INT32_MAX, max = INT32_MIN, smallest = INT32_MAX;
    for (size_t i = 0; i < n; i++) {
        int32_t bits = ((const element_bits *)data)[i], size = bits & INT32_MAX, key = bits < 0 ? -size : size;
        int32_t below = (size - 1) & INT32_MAX; /* 0 counts as largest */
        min = CLI_MIN(min, key);
        max = CLI_MAX(max, key);
        smallest = CLI_MIN(smallest, below);
    }
    int32_t largest = CLI_MAX(max, -min);
    if (n % SUMS || !largest || smallest < MIN_SIZE || largest > MAX_SIZE || largest - smallest > MAX_SPREAD ||
        abs(self->exponent) > MAX_EXPONENT)
        return false;
    int32_t bits[2] = {min < 0 ? -min | INT32_MIN : min, max < 0 ? -max | INT32_MIN : max};
    float extremes[2];
    memcpy(extremes, bits, sizeof bits);
    cover(self, extremes[0], extremes[1], n);

    double sums[SUMS] = {0}, total = 0;
    for (size_t i = 0; i < n; i += SUMS)
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += values[i + k];
    for (size_t k = 0; k < SUMS; k++)
        total += sums[k];
    add_to_sum(self, total);

    float width = ldexpf(1, self->exponent), scale = 1 / width;
    int32_t bins[CHUNK], first_bin = (int32_t)self->first_bin;
    for (size_t i = 0; i < n; i++) {
        int32_t bin = (int32_t)(values[i] * scale);
        bins[i] = bin - ((float)bin * width > values[i]) - first_bin;
    }
    count_bins(self, bins, n);
    return true;
}

KERNEL void add_chunk(histogram *self, const void *data, size_t n)
{
    switch (self->type) {
    case RNT_TYPE_I8:
        return add_i8(self, data, n);
    case RNT_TYPE_I16:
        return add_i16(self, data, n);
    case RNT_TYPE_U16:
        return add_u16(self, data, n);
    case RNT_TYPE_I32:
        return add_i32(self, data, n);
    case RNT_TYPE_U32:
        return add_u32(self, data, n);
    case RNT_TYPE_I64:
        return add_i64(self, data, n);
    case RNT_TYPE_U64:
        return add_u64(self, data, n);
    case RNT_TYPE_F32:
        return add_tame_floats(self, data, n) ? (void)0 : add_f32(self, data, n);
    case RNT_TYPE_F64:
        return add_f64(self, data, n);
    default:
        return add_u8(self, data, n);
    }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void add_chunk_avx2(histogram *self, const void *data, size_t n)
{
    add_chunk(self, data, n);
}
#endif

void histogram_add(histogram *self, const void *data, size_t bytes)
{
    size_t element_bytes = rnt_type_describe(self->type)->bytes, n_elements = bytes / element_bytes;
    for (size_t done = 0; done < n_elements; done += CHUNK) {
        const char *chunk = (const char *)data + done * element_bytes;
        size_t n = CLI_MIN(n_elements - done, CHUNK);
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx2")) {
            add_chunk_avx2(self, chunk, n);
            continue;
        }
#endif
        add_chunk(self, chunk, n);
    }
}

uint64_t histogram_count(const histogram *self, unsigned bin)
{
    uint64_t count = 0;
    for (size_t copy = 0; copy < HISTOGRAM_COPIES; copy++)
        count += self->counts[bin][copy];
    return count;
}

long double histogram_edge(const histogram *self, unsigned bin)
{
    return ldexpl(self->first_bin + bin, self->exponent);
}

long double histogram_mean(const histogram *self)
{
    long double sum = histogram_of_floats(self) ? self->sum + self->sum_error : (long double)self->integer_sum;
    return sum / self->n_finite;
}
