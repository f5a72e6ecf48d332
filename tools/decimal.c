/* Floats are converted by Raffaello Giulietti's Schubfach method: scale the interval of numbers that round to the
 * value by a power of ten, so that it holds at least one integer and at most one multiple of ten. */
#include "decimal.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

typedef unsigned __int128 uint128;

enum { MIN_POWER = -292, MAX_POWER = 324, MAX_EXACT_POWER = 55, N_LIMBS = 16 };

/* The leading 128 bits of each power of ten, rounded up. */
static uint128 powers[MAX_POWER - MIN_POWER + 1];
static pthread_once_t powers_once = PTHREAD_ONCE_INIT;

static uint128 leading_bits(const uint64_t *limbs)
{
    int top = N_LIMBS - 1;
    while (top > 2 && !limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    return ((uint128)limbs[top] << 64 | limbs[top - 1]) << shift | (uint128)limbs[top - 2] << shift >> 64;
}

/* A power of ten has the leading bits of the same power of five. */
static void compute_powers(void)
{
    uint64_t product[N_LIMBS] = {[2] = 1}, quotient[N_LIMBS] = {[N_LIMBS - 1] = 1};
    for (int power = 0; power <= MAX_POWER; power++) {
        powers[power - MIN_POWER] = leading_bits(product) + (power > MAX_EXACT_POWER);
        if (power && -power >= MIN_POWER)
            powers[-power - MIN_POWER] = leading_bits(quotient) + 1;
        uint128 carry = 0, rest = 0;
        for (int i = 0; i < N_LIMBS; i++) {
            carry = (carry >> 64) + (uint128)product[i] * 5;
            product[i] = (uint64_t)carry;
            rest = rest % 5 << 64 | quotient[N_LIMBS - 1 - i];
            quotient[N_LIMBS - 1 - i] = (uint64_t)(rest / 5);
        }
    }
}

/* The top 64 bits of the product, made odd if it has a fraction, which keeps comparisons with even numbers exact. */
static inline uint64_t scale(uint128 power, uint64_t value)
{
    uint128 product = (power >> 64) * value + ((uint128)(uint64_t)power * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The digits of significand x 2^exponent, which are to be multiplied by 10^*power. `lopsided` says that the next
 * value below is half as far away as the next above. */
static inline uint64_t shortest(uint64_t significand, int exponent, bool lopsided, int *power)
{
    /* The multipliers are log10(2), log10(4/3) and log2(10) in fixed point. */
    *power = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = exponent + ((-*power * 1741647) >> 19) + 1;
    uint128 factor = powers[-*power - MIN_POWER];
    uint64_t odd = significand & 1; /* the ends of the interval round to the even neighbour */
    uint64_t low = scale(factor, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t value = scale(factor, 4 * significand << shift);
    uint64_t high = scale(factor, (4 * significand + 2) << shift) - odd;

    uint64_t digits = value / 4, tens = digits / 10;
    bool below = low <= 40 * tens, above = 40 * tens + 40 <= high;
    if (digits >= 10 && below != above) {
        ++*power;
        return tens + above;
    }
    below = low <= 4 * digits;
    above = 4 * digits + 4 <= high;
    return digits + (below != above ? above : value + (digits & 1) > 4 * digits + 2);
}

/* Writes backwards from `end`, and returns the start. */
static inline char *digits_before(char *end, uint64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    for (; value >= 100; value /= 100)
        memcpy(end -= 2, pairs + value % 100 * 2, 2);
    if (value >= 10)
        return memcpy(end - 2, pairs + value * 2, 2);
    *--end = (char)('0' + value);
    return end;
}

static inline int count_digits(uint64_t value)
{
    int n = 1;
    for (; value >= 10000; value /= 10000)
        n += 4;
    return n + (value >= 10) + (value >= 100) + (value >= 1000);
}

char *decimal_unsigned(char *out, uint64_t value)
{
    out += count_digits(value);
    digits_before(out, value);
    return out;
}

char *decimal_signed(char *out, int64_t value)
{
    *out = '-';
    return decimal_unsigned(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Writes digits x 10^power, with an exponent only below 0.0001 and from 1e16. */
static inline char *lay_out(char *out, uint64_t digits, int power)
{
    for (; digits % 10 == 0; digits /= 10)
        power++;
    int n = count_digits(digits), point = n + power;
    bool scientific = point < -3 || point > 16;
    if (!scientific && point <= 0) {
        memset(out, '0', 8);
        out[1] = '.';
        digits_before(out += 2 - point + n, digits);
        return out;
    }
    if (!scientific && power >= 0) {
        memset(out, '0', 24);
        digits_before(out + n, digits);
        out[point] = '.';
        return out + point + 2;
    }
    digits_before(out + n + 1, digits);
    for (int i = 0; i < (scientific ? 1 : point); i++, out[i] = '.')
        out[i] = out[i + 1];
    out += n + (n > 1);
    if (!scientific)
        return out;
    *out = 'e';
    return decimal_signed(out + 1, point - 1);
}

static inline char *convert(char *out, uint64_t bits, int fraction_bits, int exponent_bits)
{
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int top = (1 << exponent_bits) - 1, biased = (int)(bits >> fraction_bits) & top;
    if (biased == top && fraction)
        return mempcpy(out, "NaN", 3);
    *out = '-';
    out += bits >> (fraction_bits + exponent_bits);
    if (biased == top)
        return mempcpy(out, "Infinity", 8);
    if (!biased && !fraction)
        return mempcpy(out, "0.0", 3);
    pthread_once(&powers_once, compute_powers);
    int power, exponent = (biased ? biased : 1) - top / 2 - fraction_bits;
    uint64_t digits = shortest(biased ? one | fraction : fraction, exponent, !fraction && biased > 1, &power);
    return lay_out(out, digits, power);
}

char *decimal_float(char *out, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return convert(out, bits, 23, 8);
}

char *decimal_double(char *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return convert(out, bits, 52, 11);
}
