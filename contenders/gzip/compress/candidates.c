#include "candidates.h"

#include "memory.h"

typedef uint32_t Hashes __attribute__((vector_size(32), aligned(4)));
enum { LANES = 8, MULTIPLIER = 0x2C9277B5, HASHED_PAST_END = 256 };

static void hash_first_order(const uint8_t *bytes, size_t count, uint32_t *hashes) {
    const __m256i spread = _mm256_setr_epi8(0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6, //
                                            4, 5, 6, 7, 5, 6, 7, 8, 6, 7, 8, 9, 7, 8, 9, 10);
    for (size_t at = 0; at < count; at += LANES) {
        __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(bytes + at)));
        Hashes words = (Hashes)_mm256_shuffle_epi8(both, spread);
        *(Hashes *)(hashes + at) = (words & ~0u >> (32 - 8 * orders[0])) * MULTIPLIER;
    }
}

// Two overlapping strings of one order make a string of the next.
static void lengthen_hashes(uint32_t *hashes, size_t count, int by) {
    for (size_t at = 0; at < count; at += LANES) {
        Hashes first = *(Hashes *)(hashes + at), second = *(Hashes *)(hashes + at + by);
        *(Hashes *)(hashes + at) = ((first ^ first >> 15) + second) * MULTIPLIER;
    }
}

// The orders take turns with one table, so that it stays in the cache. What an earlier turn left is only a bad guess.
// Positions are kept modulo 2^16.
static void look_up(const uint32_t *hashes, Chunk chunk, uint16_t *restrict latest, uint16_t *restrict earlier) {
#pragma GCC unroll 8
    for (size_t at = 0; at < chunk.history; at++) latest[hashes[at] >> (32 - HASH_BITS)] = at - chunk.history;
    hashes += chunk.history;
#pragma GCC unroll 8
    for (size_t at = 0; at < chunk.length; at++) {
        uint16_t *entry = &latest[hashes[at] >> (32 - HASH_BITS)];
        earlier[at] = *entry;
        *entry = at;
    }
}

// A slot is twice the index of the gap's top bit, plus its next bit, which is how a float begins.
static inline __m256i slots_of(__m128i gaps) {
    __m256i wide = _mm256_cvtepu16_epi32(gaps);
    __m256i top = _mm256_srli_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(wide)), 22);
    __m256i slots = _mm256_sub_epi32(top, _mm256_set1_epi32(2 * 127));
    return _mm256_max_epi32(slots, _mm256_min_epi32(wide, _mm256_set1_epi32(1))); // gaps 0 and 1 are their own slots
}

static void turn_into_places(Chunk chunk, uint16_t *earlier, uint8_t *slots) {
    typedef uint16_t Words __attribute__((vector_size(32)));
    Words before = (Words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} - 1;
    for (size_t at = 0; at < chunk.length; at += 16, before += 16) {
        Words gaps = (before - *(Words *)(earlier + at)) & (WINDOW - 1);
        if (at + chunk.history < WINDOW) gaps &= (Words)(gaps <= before);
        *(Words *)(earlier + at) = WINDOW - 1 - gaps;
        if (LAZY) continue;
        __m256i low = slots_of(_mm256_castsi256_si128(gaps)), high = slots_of(_mm256_extracti128_si256(gaps, 1));
        __m256i words = _mm256_permute4x64_epi64(_mm256_packus_epi32(low, high), 0xD8);
        *(__m128i *)(slots + at) = _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    }
}

const Candidates *find_candidates(Chunk chunk) {
    static Candidates *candidates;
    static uint32_t *hashes;
    static uint16_t *latest;
    if (!candidates) {
        candidates = reserve(sizeof *candidates);
        hashes = reserve((WINDOW + CHUNK + 2 * HASHED_PAST_END) * sizeof *hashes);
        latest = reserve(sizeof *latest << HASH_BITS);
    }
    size_t count = chunk.history + chunk.length + HASHED_PAST_END;
    hash_first_order(chunk.bytes - chunk.history, count, hashes);
    for (int i = 0; i < ORDER_COUNT; i++) {
        if (i > 0) lengthen_hashes(hashes, count, orders[i] - orders[i - 1]);
        look_up(hashes, chunk, latest, candidates->places[i]);
        turn_into_places(chunk, candidates->places[i], candidates->slots[i]);
    }
    return candidates;
}
