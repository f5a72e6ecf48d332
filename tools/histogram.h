/* A histogram that is filled in one pass, without knowing the range. Bins are a power of two wide and start at
 * multiples of their width, so widening them only merges neighbours, and every count stays exact. */
#pragma once

#include <rntuple.h>

enum { HISTOGRAM_MIN_BINS = 4, HISTOGRAM_MAX_BINS = 256, HISTOGRAM_COPIES = 4 };

/* Start from {.type, .max_bins}. A long double holds every value of every type exactly. */
typedef struct histogram {
    long double min, max; /* of the finite values, as are the sums */
    long double sum, sum_error;
    __int128 integer_sum;
    long double first_bin; /* bin i starts at (first_bin + i) x 2^exponent */
    int exponent;
    unsigned n_bins, max_bins;
    rnt_type type;
    uint64_t n_finite, n_nan, n_infinite[2];               /* the negative ones first */
    uint64_t counts[HISTOGRAM_MAX_BINS][HISTOGRAM_COPIES]; /* copies keep a run of equal values from stalling */
} histogram;

static inline bool histogram_of_floats(const histogram *self)
{
    return self->type >= RNT_TYPE_F32;
}

/* `data` holds whole elements, at any alignment. */
void histogram_add(histogram *self, const void *data, size_t bytes);

uint64_t histogram_count(const histogram *self, unsigned bin);
long double histogram_edge(const histogram *self, unsigned bin);
long double histogram_mean(const histogram *self);
