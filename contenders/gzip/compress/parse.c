// Works backward. The cost of a position is that of the cheapest way from it to the end, and all its short
// lengths are tried at once, one in each lane of two vectors.
#include "parse.h"

#include <immintrin.h>

#include "level.h"
#include "memory.h"

// A cost is a price times 4, so that a lane's lowest two bits can say which group of 8 lanes it is in.
// Lanes hold costs less that of the position three on, plus BIAS.
enum { GROUPS = 4, BIAS = 0x8000, LENGTH_BITS = 9 };

// How far past its end a parse looks, so that its last tokens are as good as the others.
enum { OVERSHOOT = 64 };

// Lanes are in the order that unpacking leaves them: `even` has groups 0 and 2, and `odd` 1 and 3.
typedef struct {
    __m256i even, odd;
} Lanes;

typedef struct {
    int32_t literal[256], slot[SLOTS];
    int32_t length[MAX_MATCH + 1]; // shifted up, above MAX_MATCH less the length, so that the longer wins a tie
    Lanes short_lengths;
    __m256i low_slots, high_slots;
} Costs;

static int32_t *cost_from;
static uint16_t *choices;

static void set_costs(const Prices *prices, Costs *costs) {
    for (int i = 0; i < 256; i++) costs->literal[i] = prices->of[i] * GROUPS;
    for (int i = 0; i < SLOTS; i++) costs->slot[i] = prices->of[FIRST_SLOT + i] * GROUPS;
    for (int n = 0; n <= MAX_MATCH; n++)
        costs->length[n] = prices->of[length_symbol[n]] * GROUPS << LENGTH_BITS | (MAX_MATCH - n);

    uint16_t lanes[2][16];
    for (int lane = 0; lane < 32; lane++) {
        int group = lane / 8;
        int cost = prices->of[length_symbol[MIN_MATCH + lane]] * GROUPS;
        lanes[group % 2][group / 2 * 8 + lane % 8] = BIAS + cost + group;
    }
    costs->short_lengths = (Lanes){_mm256_loadu_si256((__m256i *)lanes[0]), _mm256_loadu_si256((__m256i *)lanes[1])};
    costs->low_slots = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(prices->of + FIRST_SLOT)));
    costs->high_slots = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(prices->of + FIRST_SLOT + 16)));
}

// Moves every lane to the next length, and puts `first` in the lane of length 3.
static inline Lanes shift_in(Lanes lanes, __m256i first) {
    __m256i before_even = _mm256_inserti128_si256(first, _mm256_castsi256_si128(lanes.odd), 1);
    return (Lanes){_mm256_alignr_epi8(lanes.even, before_even, 14), _mm256_alignr_epi8(lanes.odd, lanes.even, 14)};
}

static inline __m256i add_up(__m256i slot_prices, __m256i lengths, __m256i ahead, __m256i base) {
    __m256i rest = _mm256_add_epi16(_mm256_sub_epi16(ahead, base), lengths);
    return _mm256_adds_epu16(_mm256_slli_epi16(slot_prices, 2), rest);
}

// The least lane in the low half, and its place within its group in the high half.
// A length without a match costs about 1,000 bits, so a literal always beats it.
static inline uint32_t cheapest_short(const ShortMatches *shorts, const Costs *costs, Lanes ahead, __m256i base) {
    // The last two lanes are the next position's lengths 1 and 2, which never match.
    __m256i slots = _mm256_loadu_si256((const __m256i *)((const uint8_t *)shorts + MIN_MATCH - 1));
    __m256i prices = _mm256_shuffle_epi8(costs->low_slots, _mm256_adds_epu8(slots, _mm256_set1_epi8(0x70))) |
                     _mm256_shuffle_epi8(costs->high_slots, _mm256_sub_epi8(slots, _mm256_set1_epi8(16)));
    __m256i absent = _mm256_cmpgt_epi8(_mm256_setzero_si256(), slots);
    __m256i even = add_up(_mm256_unpacklo_epi8(prices, absent), costs->short_lengths.even, ahead.even, base);
    __m256i odd = add_up(_mm256_unpackhi_epi8(prices, absent), costs->short_lengths.odd, ahead.odd, base);
    __m256i least = _mm256_min_epu16(even, odd);
    __m128i half = _mm_min_epu16(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
    return _mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

// The least cost of a long match and all after it, less `base`. It is shifted up like `Costs.length`.
static inline int32_t cheapest_long(const int32_t *from_here, int32_t base, const Costs *costs, Match match) {
    base -= costs->slot[gap_slot[gap_of(match.place)]];
    if (TRIMS == 0) return (from_here[match.length] - base) * (1 << LENGTH_BITS) + costs->length[match.length];
    __m256i least = _mm256_set1_epi32(INT32_MAX);
    for (int trim = 1; trim <= TRIMS; trim++) {
        int first = match.length + 1 - 8 * trim;
        first = first < 8 ? 8 : first;
        __m256i ahead = _mm256_loadu_si256((const __m256i *)(from_here + first));
        ahead = _mm256_sub_epi32(ahead, _mm256_set1_epi32(base));
        __m256i lengths = _mm256_loadu_si256((const __m256i *)(costs->length + first));
        least = _mm256_min_epi32(least, _mm256_add_epi32(_mm256_slli_epi32(ahead, LENGTH_BITS), lengths));
    }
    __m128i half = _mm_min_epi32(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
    half = _mm_min_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_min_epi32(half, _mm_shuffle_epi32(half, 0xB1)));
}

static void choose_lengths(const Matches *matches, size_t start, size_t count, const Costs *restrict costs) {
    const ShortMatches *shorts = matches->shorts + start;
    const Match *longest = matches->longest + start;
    const uint8_t *bytes = matches->bytes + start;
    int32_t *restrict from = cost_from;
    uint16_t *restrict chosen = choices;

    // Bytes past the end are worth a little, so that the last match is not cut short.
    for (int past = 0; past <= MAX_MATCH; past++) from[count + past] = -GROUPS * past;
    Lanes ahead = {};
    for (int past = SHORT_MATCH + MIN_MATCH; past >= MIN_MATCH; past--)
        ahead = shift_in(ahead, _mm256_set1_epi16(from[count + past]));

    int32_t next = from[count];
    for (size_t at = count; at-- > 0;) {
        int32_t base = from[at + MIN_MATCH];
        __m256i bases = _mm256_set1_epi16(base);
        ahead = shift_in(ahead, bases);
        uint32_t found = cheapest_short(&shorts[at], costs, ahead, bases);
        int32_t cost = base - BIAS + (found & 0xFFFC);
        int length = MIN_MATCH + found % GROUPS * 8 + (found >> 16);

        if (longest[at].length > SHORT_MATCH) {
            int32_t key = cheapest_long(from + at, base, costs, longest[at]);
            for (int i = 0; i < NEARER && matches->nearer[start + at][i].length; i++) {
                int32_t other = cheapest_long(from + at, base, costs, matches->nearer[start + at][i]);
                key = other < key ? other : key;
            }
            int32_t long_cost = base + (key >> LENGTH_BITS);
            length = __builtin_unpredictable(long_cost <= cost) ? MAX_MATCH - (key & ((1 << LENGTH_BITS) - 1)) : length;
            cost = long_cost < cost ? long_cost : cost;
        }
        int32_t literal_cost = next + costs->literal[bytes[at]];
        chosen[at] = __builtin_unpredictable(literal_cost < cost) ? 1 : length;
        from[at] = next = literal_cost < cost ? literal_cost : cost;
    }
}

Parse parse(const Matches *matches, size_t start, size_t end, const Prices *prices, Token *tokens) {
    if (start >= end) return (Parse){0, start};
    if (!cost_from) {
        size_t most = (ROUNDS ? CHUNK : PIECE + OVERSHOOT) + MAX_MATCH + 1;
        cost_from = reserve(most * sizeof *cost_from);
        choices = reserve(most * sizeof *choices);
    }
    Costs costs;
    set_costs(prices, &costs);
    choose_lengths(matches, start, smaller(end + OVERSHOOT, matches->length) - start, &costs);

    const Matches local = *matches;
    const uint16_t *chosen = choices;
    size_t count = 0, at = start;
    while (at < end) {
        unsigned length = chosen[at - start];
        unsigned slot = length > SHORT_MATCH ? gap_slot[gap_of(long_place(&local, at, length))]
                                             : local.shorts[at].slots[length - 1] & NO_SLOT;
        unsigned symbol = length_symbol[length] | (local.bytes[at] & -(length == 1));
        tokens[count++] = (Token){symbol, slot, length, 0};
        at += length;
    }
    return (Parse){count, at};
}
