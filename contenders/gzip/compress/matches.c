#include "matches.h"

#include "memory.h"

#define LEAST_EXTENDED 3 /* tune 3..16 */

static Matches matches;
static const Candidates *candidates;

// unreached[n] is NO_MATCH for the lengths that a match of n bytes does not give, and 0 for the others.
static __m256i unreached[SHORT_MATCH + 1];

static void init_matches(void) {
    matches.shorts = reserve((CHUNK + 1) * sizeof *matches.shorts);
    matches.longest = reserve(CHUNK * sizeof *matches.longest);
    if (NEARER) matches.nearer = reserve(CHUNK * sizeof *matches.nearer);
    for (int n = 0; n <= SHORT_MATCH; n++)
        for (int length = 1; length <= SHORT_MATCH; length++)
            ((uint8_t *)&unreached[n])[length - 1] = length < MIN_MATCH || length > n ? NO_MATCH : 0;
}

static inline __m256i with_match(__m256i slots, uint8_t slot, size_t length) {
    return _mm256_min_epu8(slots, _mm256_set1_epi8(slot) | unreached[length]);
}

// A match as one number. The longer is the greater, and then the nearer.
typedef uint32_t Rank;
enum { ONE_BYTE = 1 << 16 };

static inline Rank rank_of(unsigned place, unsigned length) {
    return length * ONE_BYTE + place;
}

static inline Match match_of(Rank rank) {
    return (Match){rank % ONE_BYTE, rank / ONE_BYTE};
}

static inline Rank better(Rank a, Rank b) {
    return a > b ? a : b;
}

// Follows a candidate past 32 bytes, but only if it agrees where it would have to pass the best match.
static inline Rank challenge(Rank best, const uint8_t *here, unsigned place) {
    size_t needed = best / ONE_BYTE + (place <= best % ONE_BYTE);
    if (short_length(here + needed - SHORT_MATCH, place) < SHORT_MATCH || needed > MAX_MATCH) return best;
    return better(best, rank_of(place, full_length(here, place)));
}

// A match may have been measured only up to 32 bytes, or up to MAX_MATCH at the position before.
static inline Rank extend_forward(Rank rank, const uint8_t *here) {
    size_t place = rank % ONE_BYTE, length = rank / ONE_BYTE;
    if (length == MAX_MATCH || here[length] != (here - WINDOW + place)[length]) return rank;
    return rank_of(place, length == MAX_MATCH - 1 ? MAX_MATCH : full_length(here, place));
}

// A match that was found late also serves the positions before, as far back as its bytes agree.
[[gnu::noinline]] static void extend_backward(size_t at, size_t history, Rank rank) {
    Match match = match_of(rank);
    uint8_t slot = gap_slot[gap_of(match.place)];
    for (size_t first = at - smaller(at, MAX_MATCH); at > first && at + history + match.place > WINDOW;) {
        at--;
        match.length += match.length < MAX_MATCH;
        const uint8_t *here = matches.bytes + at;
        Match old = matches.longest[at];
        if (*here != *(here - WINDOW + match.place)) return;
        if (rank_of(old.place, old.length) >= rank_of(match.place, match.length)) return;
        matches.longest[at] = match;
        __m256i *slots = (__m256i *)&matches.shorts[at];
        *slots = with_match(*slots, slot, smaller(match.length, SHORT_MATCH));
    }
}

static void check_candidates(Chunk chunk) {
    __m256i *restrict shorts = (__m256i *)matches.shorts;
    Match *restrict longest = matches.longest;
    const Candidates *found = candidates;
    Rank best = ONE_BYTE;
    for (size_t at = chunk.history == 0; at < chunk.length; at++) {
        const uint8_t *here = chunk.bytes + at;
        Rank inherited = best = better(best, ONE_BYTE) - ONE_BYTE; // the rest of the last position's longest match
        __m256i slots = unreached[0];
        if (inherited >= rank_of(0, ENOUGH)) {
            best = extend_forward(best, here);
            shorts[at] = with_match(slots, gap_slot[gap_of(best % ONE_BYTE)], SHORT_MATCH);
            longest[at] = match_of(best);
            continue;
        }
#pragma GCC unroll 32
        for (int i = 0; i < ORDER_COUNT; i++) {
            size_t place = found->places[i][at], length = short_length(here, place);
            slots = with_match(slots, found->slots[i][at], length);
            best = better(best, rank_of(place, length));
        }
        size_t length = best / ONE_BYTE;
        if (length >= SHORT_MATCH) {
            length = SHORT_MATCH;
            best = extend_forward(best, here);
#pragma GCC unroll 32
            for (int i = ORDER_COUNT - 1; i >= ORDER_COUNT - LONG_ORDERS; i--)
                best = challenge(best, here, found->places[i][at]);
        }
        shorts[at] = with_match(slots, gap_slot[gap_of(best % ONE_BYTE)], length);
        longest[at] = match_of(best);

        // One branch for the three tests, because each alone is hard to predict.
        const uint8_t *there = here - WINDOW + best % ONE_BYTE;
        unsigned stays = (here[-1] ^ there[-1]) | (best <= better(inherited, rank_of(0, LEAST_EXTENDED)));
        __asm__("" : "+r"(stays));
        if (!stays) extend_backward(at, chunk.history, best);
    }
}

static void limit_length(size_t at, size_t limit) {
    *(__m256i *)&matches.shorts[at] |= unreached[smaller(limit, SHORT_MATCH)];
    matches.longest[at].length = smaller(matches.longest[at].length, limit);
}

// A higher order's candidate is never nearer, so they come in the order that the list wants.
static void list_nearer(size_t at) {
    Match longest = matches.longest[at], *list = matches.nearer[at];
    size_t count = 0, length = SHORT_MATCH, last_place = WINDOW;
    uint8_t longest_slot = gap_slot[gap_of(longest.place)];
    for (int i = ORDER_COUNT - LONG_ORDERS; i < ORDER_COUNT; i++) {
        size_t place = candidates->places[i][at];
        if (place == last_place || candidates->slots[i][at] >= longest_slot) continue;
        last_place = place;
        size_t found = smaller(full_length(matches.bytes + at, place), longest.length);
        if (found <= length) continue;
        length = found;
        if (count > 0 && gap_slot[gap_of(list[count - 1].place)] >= candidates->slots[i][at]) count--;
        if (count < NEARER) list[count++] = (Match){place, length};
    }
    list[count].length = 0;
}

const Matches *find_matches(Chunk chunk, const Candidates *found) {
    if (!candidates) init_matches();
    matches.bytes = chunk.bytes;
    matches.length = chunk.length;
    candidates = found;
    check_candidates(chunk);
    if (chunk.history == 0) limit_length(0, 0);
    for (size_t at = chunk.length - smaller(chunk.length, MAX_MATCH); at < chunk.length; at++)
        limit_length(at, chunk.available - at);
    for (size_t at = 0; NEARER && at < chunk.length; at++)
        if (matches.longest[at].length > SHORT_MATCH) list_nearer(at);
    *(__m256i *)&matches.shorts[chunk.length] = unreached[0];
    return &matches;
}

// The nearest of the candidates and the longest match that is long enough.
static inline unsigned find_place(size_t at, size_t length) {
    const uint8_t *here = matches.bytes + at;
    if (NEARER && length > SHORT_MATCH) return long_place(&matches, at, length);
    unsigned place = matches.longest[at].place;
#pragma GCC unroll 32
    for (int i = 0; i < ORDER_COUNT; i++) {
        unsigned other = candidates->places[i][at];
        place = better(place, other & -(short_length(here, other) >= length));
    }
    return place;
}

void fill_gaps(Token *tokens, size_t count, size_t at) {
    enum { BATCH = 256 };
    for (size_t first = 0; first < count; first += BATCH) {
        // Listing the matches first spares a branch that is hard to predict.
        struct {
            uint32_t index, at;
        } listed[BATCH];
        size_t found = 0;
        for (size_t i = first; i < smaller(first + BATCH, count); at += tokens[i++].length) {
            listed[found].index = i;
            listed[found].at = at;
            found += tokens[i].length > 1;
        }
        for (size_t i = 0; i < found; i++) {
            Token *token = &tokens[listed[i].index];
            token->gap = gap_of(find_place(listed[i].at, token->length));
            token->slot = gap_slot[token->gap];
        }
    }
}
