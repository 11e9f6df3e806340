#include "lazy.h"

// What a match's bytes after the third are worth, against a literal's mean price, and what waiting must gain.
#define WORTH_PERCENT 70 /* tune 30..120 */
#define PATIENCE 4       /* tune 0..40 */

// A match as one number: the price that it saves, above its length and its place. The greater is the better.
typedef int64_t Offer;

typedef struct {
    int32_t by_length[MAX_MATCH + 1]; // what a match saves, before the price of its slot
    const uint8_t *slot_prices;
} Savings;

static inline Offer offer_of(const Savings *savings, size_t place, size_t length) {
    int64_t saved = savings->by_length[length] - savings->slot_prices[gap_slot[gap_of(place)]];
    return saved * (1ll << 32) + (length << 16 | place);
}

static inline size_t length_of(Offer offer) {
    return (uint32_t)offer >> 16;
}

static inline Offer best_offer(const Savings *savings, const Candidates *candidates, const uint8_t *here, size_t at) {
    Offer best = 0;
#pragma GCC unroll 8
    for (int i = 0; i < ORDER_COUNT; i++) {
        size_t place = candidates->places[i][at], length = short_length(here, place);
        if (length == SHORT_MATCH) length = full_length(here, place);
        Offer offer = offer_of(savings, place, length);
        best = offer > best ? offer : best;
    }
    return best;
}

static void set_savings(const uint8_t *bytes, size_t length, const Prices *prices, Savings *savings) {
    size_t sum = 0, count = 0;
    for (size_t at = 0; at < length; at += 13, count++) sum += prices->of[bytes[at]];
    int literal = sum / count, worth = literal * WORTH_PERCENT / 100;
    for (int n = 0; n <= MAX_MATCH; n++)
        savings->by_length[n] = n < MIN_MATCH ? -256 : 3 * literal + (n - 3) * worth - prices->of[length_symbol[n]];
    savings->slot_prices = prices->of + FIRST_SLOT;
}

Parse parse_lazily(Chunk chunk, const Candidates *candidates, size_t start, size_t end, const Prices *prices,
                   Token *tokens) {
    Savings savings;
    set_savings(chunk.bytes + start, end - start, prices, &savings);
    Token *next = tokens;
    size_t at = start;
    if (at + chunk.history == 0) *next++ = (Token){chunk.bytes[at++], NO_SLOT, 1, 0};
    while (at < end) {
        Offer offer = best_offer(&savings, candidates, chunk.bytes + at, at);
        while (offer > 0 && at + 1 < end) {
            Offer later = best_offer(&savings, candidates, chunk.bytes + at + 1, at + 1);
            if (later <= offer + PATIENCE * (1ll << 32)) break;
            *next++ = (Token){chunk.bytes[at++], NO_SLOT, 1, 0};
            offer = later;
        }
        size_t length = smaller(length_of(offer), chunk.available - at);
        if (length < MIN_MATCH) {
            *next++ = (Token){chunk.bytes[at++], NO_SLOT, 1, 0};
            continue;
        }
        unsigned place = offer % WINDOW, gap = gap_of(place);
        // The match takes over the tokens before it that it also covers.
        while (next > tokens) {
            size_t more = next[-1].length;
            if (chunk.bytes[at - 1] != *(chunk.bytes + at - 2 - gap) || length + more > MAX_MATCH) break;
            if (at + chunk.history <= gap + more || full_length(chunk.bytes + at - more, place) < more) break;
            next--;
            at -= more;
            length += more;
        }
        *next++ = (Token){length_symbol[length], gap_slot[gap], length, gap};
        at += length;
    }
    return (Parse){next - tokens, at};
}
