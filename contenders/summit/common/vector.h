// Eight floats at a time. Only exactly rounded operations are used, so every CPU agrees.
#pragma once

#include <immintrin.h>

#include "basics.h"

enum { WIDTH = 8 };
typedef float Floats __attribute__((vector_size(32)));
typedef int32_t Ints __attribute__((vector_size(32)));
typedef int16_t Shorts __attribute__((vector_size(16)));

// Unrolling would buy little time with many of the decompressor's bytes.
#if FAST
#define ROLLED
#else
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#endif
#define UNROLLED _Pragma("clang loop unroll(full)")

static inline Floats splat(float value) { return _mm256_set1_ps(value); }
static inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }
static inline Ints round_to_ints(Floats values) { return (Ints)_mm256_cvtps_epi32(values); }
static inline Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
static inline Ints look_up(const int32_t *table, Ints at) { return (Ints)_mm256_i32gather_epi32(table, (__m256i)at, 4); }
static inline Floats keep_where(Ints mask, Floats values) { return (Floats)(mask & (Ints)values); }

static inline Floats clamp(Floats values, float limit) {
    return _mm256_min_ps(_mm256_max_ps(values, splat(-limit)), splat(limit));
}

// The sums of four vectors.
static inline __m128 sums_of_four(const Floats v[4]) {
    Floats halves = _mm256_hadd_ps(_mm256_hadd_ps(v[0], v[1]), _mm256_hadd_ps(v[2], v[3]));
    return _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1);
}

static inline float sum_of(Floats v) {
    __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

// Log-odds, ln(p / (1 - p)): the float's exponent, and a parabola through its mantissa.
static inline Floats stretch(Floats chance) {
    Ints bits = (Ints)((chance + 1e-5f) / (1.00001f - chance));
    Floats fraction = (Floats)((bits & 0x7FFFFF) | 0x3F800000) - 1;
    return multiply_add(to_floats(bits - 0x3F800000), splat(0.693147f / (1 << 23)), 0.24f * fraction * (1 - fraction));
}

// The inverse of stretch, for log-odds within +-80.
static inline Floats squash(Floats log_odds) {
    Floats power = log_odds * -1.442695f;
    Ints whole = round_to_ints(power);
    Floats x = power - to_floats(whole);
    Floats series = multiply_add(multiply_add(x, splat(0.0558f), splat(0.2426f)), x, splat(0.693147f));
    return 1 / (1 + (Floats)((Ints)multiply_add(series, x, splat(1)) + (whole << 23)));
}
