#include "spelling.h"

#include "facts.h"
#include "system.h"

enum { SHORTEST_RECALL = 2 };

// By prefix: how the last word with that prefix went on.
typedef struct {
    uint32_t time;
    uint16_t check, letter;
} Recollection;

static Recollection *recollections;
static uint32_t recollection_mask, now;

COMPACT void spelling_init(size_t input_length) {
    recollection_mask = (1 << index_bits(input_length / 8, 22)) - 1;
    recollections = allocate((recollection_mask + 1) * sizeof(Recollection));
}

COMPACT void spelling_start(const Token *token) {
    for (int fact = SPELLING; fact <= RECALLED_AGE; fact++) facts[fact] = 0;
    facts[SPELLING] = token->alphabet * 2 + token->rare;
    facts[LEAF] = path_prefix(token->path, 8);
}

COMPACT void spelling_add_letter(const Token *token) {
    uint8_t letter = token->text[token->length - 1];
    const uint32_t vowels = 1 << ('a' & 31) | 1 << ('e' & 31) | 1 << ('i' & 31) | 1 << ('o' & 31) | 1 << ('u' & 31);
    uint64_t prefix = facts[PREFIX] = hash(facts[PREFIX], letter);
    facts[POSITION] = at_most(token->length, 12);
    facts[VOWELS] = (facts[VOWELS] * 2 + (vowels >> (letter & 31) & 1)) & 63;
    facts_extend(LETTERS1, LETTERS5, letter);

    const Recollection *last = &recollections[prefix & recollection_mask];
    bool found = !FAST && last->check == prefix >> 48;
    facts[RECALLED] = found ? last->letter : 0;
    facts[RECALLED_AGE] = found ? 1 + bit_length(now - last->time) / 2 : 0;
}

COMPACT void spelling_remember(const Token *token) {
    if (FAST || token->alphabet != WORDS) return;
    uint64_t prefix = 0;
    now++;
    for (int length = 1; length <= token->length; length++) {
        prefix = hash(prefix, token->text[length - 1]);
        // A dictionary word is never spelled again, so its end means the opposite of a rare word's.
        int letter = length < token->length ? token->text[length] : END_OF_SPELLING + token->rare;
        recollections[prefix & recollection_mask] = (Recollection){now, prefix >> 48, letter};
    }
}
