#include "match.h"

#include "dictionary.h"
#include "system.h"

enum { LONGEST_CHECK = 40 };

typedef struct {
    uint32_t position; // in the text, of the expected token
    uint32_t length;   // how many tokens before it agree
    uint32_t misses;   // a bit for each recent token, set if it was not the expected one
} Match;

Hint hints[MATCHES];

static Match matches[MATCHES];
static uint32_t *text; // a ring of indexes into `tokens`
static uint32_t *last_seen; // positions, by the hash of a key
static uint32_t text_mask, key_mask, now;

COMPACT void match_init(size_t input_length) {
    text_mask = (1 << index_bits(input_length / 2, 26)) - 1;
    key_mask = (1 << index_bits(input_length * MATCHES / 4, 25)) - 1;
    text = allocate((text_mask + 1) * sizeof *text);
    last_seen = allocate((key_mask + 1) * sizeof *last_seen);
}

static const Token *token_at(uint32_t position) { return &tokens[text[position & text_mask]]; }

static bool same_token(uint32_t a, uint32_t b) {
    return text[a & text_mask] == text[b & text_mask] || token_at(a)->id == token_at(b)->id;
}

// A match outlives a miss, as after one changed word, until a longer one turns up.
COMPACT static void advance(Match *match, uint32_t candidate) {
    if (match->position) {
        bool hit = same_token(match->position++, now - 1);
        match->length = hit ? match->length + 1 : 0;
        match->misses = match->misses * 2 + !hit;
    }
    if (!candidate || candidate == match->position || match->length >= LONGEST_CHECK) return;
    uint32_t length = 0;
    while (length < LONGEST_CHECK && length < candidate && same_token(candidate - 1 - length, now - 1 - length)) length++;
    if (length > match->length) *match = (Match){candidate, length, 0};
}

COMPACT void match_add_token(const Token *token) {
    text[now++ & text_mask] = token - tokens;
    // A search costs three cache misses, so the fast setting makes none after most marks.
    if (FAST && token->alphabet == MARKS && !is_digit(token->text[0]) && token->text[0] != '\n') return advance(matches, 0);
    uint32_t *entries[MATCHES];
    for (int i = 0; i < MATCHES; i++) {
        entries[i] = &last_seen[context_hash(match_keys[i], i) & key_mask];
        __builtin_prefetch(entries[i]);
    }
    for (int i = 0; i < MATCHES; i++) __builtin_prefetch(&text[(*entries[i] - 1) & text_mask]);
    for (int i = 0; i < MATCHES; i++) {
        advance(&matches[i], *entries[i]);
        *entries[i] = now;
    }
}

const Token *match_expects(int i) {
    const Match *match = &matches[i];
    return match->position && __builtin_popcount(match->misses & 0xFFFF) <= 8 ? token_at(match->position) : tokens;
}

COMPACT static void set_hint(int i, Path path, uint32_t guess) {
    uint32_t length = matches[i].length;
    int length_level = length < 8 ? length : length < 16 ? 4 + length / 2 : at_most(7 + bit_length(length), 15);
    hints[i] = (Hint){path, length_level * 4 + at_most(__builtin_popcount(matches[i].misses), 3)};
    facts[GUESS1 + i] = path ? guess : 0;
}

COMPACT void match_hint_token(Alphabet alphabet) {
    for (int i = 0; i < MATCHES; i++) {
        const Token *expected = match_expects(i);
        set_hint(i, expected->alphabet == alphabet ? expected->path : 0, expected->id);
    }
}

COMPACT void match_hint_letter(const Token *spelled) {
    int length = spelled->length;
    for (int i = 0; i < MATCHES; i++) {
        const Token *expected = match_expects(i);
        bool agrees = expected->rare && spelled->rare && expected->length >= length;
        for (int at = 0; at < length; at++) agrees &= expected->text[at] == spelled->text[at];
        int letter = length < expected->length ? expected->text[length] : END_OF_SPELLING;
        set_hint(i, agrees ? letter_paths[letter] : 0, letter);
    }
}
