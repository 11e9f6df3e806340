// Packs the dictionary by giving common pairs of codes a code of their own. That unpacks in well under a millisecond.
#include "../common/evidence.h"
#include "../common/shipped.h"
#include "../common/system.h"
#include "train.h"

enum { COUNT_BITS = 24, SLOT_BITS = 21, NO_CODE = 0 };

typedef struct {
    uint32_t key, round, count, code;
} Pair;

static uint16_t text[MAX_DICTIONARY], halves[CODES][2];
static uint32_t symbols_in[CODES];
static size_t length, code_count = SYMBOLS;
static Pair *table, *pair_at[MAX_DICTIONARY];

// A slot from an earlier round counts as empty.
static Pair *find_pair(size_t at, uint32_t round) {
    uint32_t key = text[at] << CODE_BITS | text[at + 1];
    for (uint32_t slot = key * 0x9E3779B1 >> (32 - SLOT_BITS);; slot = (slot + 1) % (1 << SLOT_BITS)) {
        if (table[slot].round != round) table[slot] = (Pair){key, round, 0, NO_CODE};
        if (table[slot].key == key) return &table[slot];
    }
}

// Returns the commonest pair's count.
static uint32_t count_pairs(uint32_t round) {
    uint32_t most = 0;
    for (size_t at = 0; at + 1 < length; at++) {
        pair_at[at] = find_pair(at, round);
        if (++pair_at[at]->count > most) most = pair_at[at]->count;
    }
    return most;
}

// Gives codes to pairs of at least this count, but never to two that could overlap.
static void assign_codes(uint32_t least) {
    bool is_first[CODES] = {}, is_second[CODES] = {};
    for (size_t at = 0; at + 1 < length && code_count < CODES; at++) {
        uint16_t first = text[at], second = text[at + 1];
        if (pair_at[at]->count < least || pair_at[at]->code != NO_CODE) continue;
        if (is_second[first] || is_first[second]) continue;
        is_first[first] = is_second[second] = true;
        halves[code_count][0] = first;
        halves[code_count][1] = second;
        symbols_in[code_count] = symbols_in[first] + symbols_in[second];
        pair_at[at]->code = code_count++;
    }
}

static void replace_pairs(void) {
    size_t kept = 0;
    for (size_t at = 0; at < length; at++) {
        bool has_code = at + 1 < length && pair_at[at]->code != NO_CODE;
        text[kept++] = has_code ? pair_at[at]->code : text[at];
        at += has_code;
    }
    length = kept;
}

size_t pack_dictionary(size_t symbols, size_t room) {
    static_assert(MAX_DICTIONARY < 1 << SLOT_BITS);
    table = allocate(sizeof *table << SLOT_BITS);
    for (length = 0; length < symbols; length++) text[length] = dictionary[length];
    for (int symbol = 0; symbol < SYMBOLS; symbol++) symbols_in[symbol] = 1;
    for (uint32_t round = 1; code_count < CODES; round++) {
        uint32_t most = count_pairs(round);
        if (most < 3) break;
        assign_codes(most - most / 3);
        replace_pairs();
    }

    static_assert(CODES * CODE_BITS / 4 < (MODEL_BYTES - NETWORK_BYTES) / 2, "lower CODE_BITS for so small a model");
    for (int code = SYMBOLS; code < CODES; code++)
        for (int half = 0; half < 2; half++) write_field(halves[code][half], CODE_BITS);
    size_t fitting = (room * 8 - COUNT_BITS) / CODE_BITS - 2 * (CODES - SYMBOLS);
    size_t kept = length < fitting ? length : fitting, kept_symbols = 0;
    write_field(kept, COUNT_BITS);
    for (size_t at = length - kept; at < length; at++) {
        write_field(text[at], CODE_BITS);
        kept_symbols += symbols_in[text[at]];
    }
    return kept_symbols;
}
