#include "prices.h"

#include <immintrin.h>

// The count that stands in for 0, the price of a symbol without a code, and that of a length before any parse.
#define UNSEEN_PERCENT 50    /* tune 10..150 */
#define UNCODED_BITS 13      /* tune 9..15 */
#define FIRST_LENGTH_BITS 8  /* tune 3..10 */

// A block's header is taken to cost HEADER_BITS, and so many tenths of a bit for each symbol in use.
#define HEADER_BITS 120      /* tune 40..400 */
#define TENTHS_PER_SYMBOL 32 /* tune 20..60 */

typedef float Floats __attribute__((vector_size(32)));
typedef int32_t Integers __attribute__((vector_size(32)));
enum { LANES = 8 };

// To within 0.002: the exponent, and a cubic in the fraction. Plain arithmetic is the same on every machine.
static inline Floats log2_of(Floats x) {
    Integers bits = (Integers)x;
    Floats exponent = __builtin_convertvector((bits >> 23) - 127, Floats);
    Floats fraction = (Floats)((bits & 0x7FFFFF) | 0x3F800000) - 1;
    return exponent + fraction * (1.42286f + fraction * (-0.58208f + fraction * 0.15922f));
}

static inline Floats load_counts(const Counts *counts, int first) {
    return __builtin_convertvector(*(const Integers *)(counts->of + first), Floats);
}

static inline float sum_of(Floats v) {
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

static void price_alphabet(const Counts *counts, int first, int end, Prices *prices) {
    Floats totals = {};
    for (int i = first; i < end; i += LANES) totals += load_counts(counts, i);
    Floats log_total = log2_of((Floats){} + sum_of(totals) + 8);
    for (int i = first; i < end; i += LANES) {
        Floats count = _mm256_max_ps(load_counts(counts, i), _mm256_set1_ps(UNSEEN_PERCENT / 100.0f));
        Floats bits = log_total - log2_of(count);
        bits = _mm256_min_ps(_mm256_max_ps(bits, _mm256_set1_ps(1)), _mm256_set1_ps(MAX_CODE_BITS));
        for (int lane = 0; lane < LANES; lane++)
            prices->of[i + lane] = (bits[lane] + extra_bits[i + lane]) * BIT + 0.5f;
    }
}

Prices prices_from_counts(const Counts *counts) {
    Prices prices;
    price_alphabet(counts, 0, FIRST_SLOT, &prices);
    price_alphabet(counts, FIRST_SLOT, SYMBOLS, &prices);
    return prices;
}

Prices prices_from_code(const uint8_t bits[SYMBOLS]) {
    Prices prices;
    for (int i = 0; i < SYMBOLS; i++) prices.of[i] = ((bits[i] ? bits[i] : UNCODED_BITS) + extra_bits[i]) * BIT;
    return prices;
}

Prices first_prices(const uint8_t *bytes, size_t length) {
    Counts counts = {};
    for (size_t i = 0; i < length; i++) counts.of[bytes[i]]++;
    Prices prices = prices_from_counts(&counts);
    for (int i = FIRST_LENGTH; i < SYMBOLS; i++)
        prices.of[i] = ((i < FIRST_SLOT ? FIRST_LENGTH_BITS : 5) + extra_bits[i]) * BIT;
    return prices;
}

static inline float estimate_alphabet(const Counts *counts, int first, int end) {
    Floats totals = {}, bits = {};
    for (int i = first; i < end; i += LANES) totals += load_counts(counts, i);
    Floats log_total = log2_of((Floats){} + sum_of(totals));
    for (int i = first; i < end; i += LANES) {
        Floats count = load_counts(counts, i);
        Floats each = _mm256_max_ps(log_total - log2_of(count), _mm256_set1_ps(1));
        bits += count * each + _mm256_min_ps(count, _mm256_set1_ps(1)) * (TENTHS_PER_SYMBOL / 10.0f);
    }
    return sum_of(bits);
}

float estimate_bits(const Counts *counts) {
    return HEADER_BITS + estimate_alphabet(counts, 0, FIRST_SLOT) + estimate_alphabet(counts, FIRST_SLOT, SYMBOLS);
}
