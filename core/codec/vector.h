/* Vector types and shuffles for one instruction set. Included once for each, with these defined:
 *   ISA           its name, which NAMED(x) appends to x
 *   TARGET        the attribute that enables it
 *   VECTOR_BYTES  16 or 32
 * A vector is made of 16-byte lanes, and zipping works within each, as the hardware does. */
#ifndef SHUFFLE
#ifdef __clang__
#define SHUFFLE(type, a, b, ...) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define SHUFFLE(type, a, b, ...) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif
#define PAIRS_2(i) (i), (i) + VECTOR_BYTES, (i) + 1, (i) + 1 + VECTOR_BYTES
#define PAIRS_8(i) PAIRS_2(i), PAIRS_2((i) + 2), PAIRS_2((i) + 4), PAIRS_2((i) + 6)
#define V8 NAMED(v8)
#define V16 NAMED(v16)
#define V32 NAMED(v32)
#define V64 NAMED(v64)
#endif

typedef uint8_t V8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t V16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t V32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t V64 __attribute__((vector_size(VECTOR_BYTES)));

/* One perfect shuffle of each lane across `n` vectors: bytes of the first half alternate with those of the second. */
TARGET RNT_KERNEL void NAMED(zip)(V8 *v, size_t n)
{
    V8 zipped[8];
#pragma GCC unroll 4
    for (size_t i = 0; i < n / 2; i++) {
#if VECTOR_BYTES == 16
        zipped[2 * i] = SHUFFLE(V8, v[i], v[i + n / 2], PAIRS_8(0));
        zipped[2 * i + 1] = SHUFFLE(V8, v[i], v[i + n / 2], PAIRS_8(8));
#else
        zipped[2 * i] = SHUFFLE(V8, v[i], v[i + n / 2], PAIRS_8(0), PAIRS_8(16));
        zipped[2 * i + 1] = SHUFFLE(V8, v[i], v[i + n / 2], PAIRS_8(8), PAIRS_8(24));
#endif
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < n; i++)
        v[i] = zipped[i];
}

/* Vector `i` of the sequence that has the first lanes of all `n` vectors, then their second lanes. */
TARGET RNT_KERNEL V8 NAMED(by_lane)(const V8 *v, size_t n, size_t i)
{
#if VECTOR_BYTES == 16
    (void)n;
    return v[i];
#else
    const V8 *pair = v + 2 * i % n;
    return (V8)(2 * i < n ? SHUFFLE(V64, pair[0], pair[1], 0, 1, 4, 5) : SHUFFLE(V64, pair[0], pair[1], 2, 3, 6, 7));
#endif
}

/* The inverse: vector `i` of those whose lanes by_lane has put into the sequence `v`. */
TARGET RNT_KERNEL V8 NAMED(from_lanes)(const V8 *v, size_t n, size_t i)
{
#if VECTOR_BYTES == 16
    (void)n;
    return v[i];
#else
    V8 first = v[i / 2], second = v[(n + i) / 2];
    return (V8)(i % 2 ? SHUFFLE(V64, first, second, 2, 3, 6, 7) : SHUFFLE(V64, first, second, 0, 1, 4, 5));
#endif
}

/* The running sums of the elements of `v`, of `width` bytes, from `*sum`, which has the same value in every element
 * and moves on to the last sum. */
TARGET RNT_KERNEL V8 NAMED(accumulate)(V8 v, size_t width, V8 *sum)
{
    const V8 zero = {0};
    V64 wide = (V64)v, wide_last;
    V32 narrow = (V32)v, narrow_last;
#if VECTOR_BYTES == 16
    wide += SHUFFLE(V64, zero, wide, 1, 2);
    wide_last = SHUFFLE(V64, wide, wide, 1, 1);
    narrow += SHUFFLE(V32, zero, narrow, 3, 4, 5, 6);
    narrow += SHUFFLE(V32, zero, narrow, 2, 3, 4, 5);
    narrow_last = SHUFFLE(V32, narrow, narrow, 3, 3, 3, 3);
#else
    wide += SHUFFLE(V64, zero, wide, 0, 4, 2, 6);
    wide += SHUFFLE(V64, wide, wide, 0, 0, 1, 1) & (V64){0, 0, UINT64_MAX, UINT64_MAX};
    wide_last = SHUFFLE(V64, wide, wide, 3, 3, 3, 3);
    narrow += (V32)((V64)narrow << 32);
    narrow += SHUFFLE(V32, zero, narrow, 0, 1, 9, 9, 4, 5, 13, 13);
    narrow += SHUFFLE(V32, zero, narrow, 0, 1, 2, 3, 11, 11, 11, 11);
    narrow_last = SHUFFLE(V32, narrow, narrow, 7, 7, 7, 7, 7, 7, 7, 7);
#endif
    v = width == 8 ? (V8)(wide + (V64)*sum) : (V8)(narrow + (V32)*sum);
    *sum = width == 8 ? (V8)(wide_last + (V64)*sum) : (V8)(narrow_last + (V32)*sum);
    return v;
}
