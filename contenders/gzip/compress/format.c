#include "format.h"

#include <string.h>

uint16_t length_symbol[MAX_MATCH + 1];
uint8_t gap_slot[WINDOW];
uint8_t extra_bits[SYMBOLS];
uint16_t first_value[SYMBOLS];

void init_format(void) {
    for (int index = 0, length = MIN_MATCH; length < MAX_MATCH; index++) {
        int symbol = FIRST_LENGTH + index;
        extra_bits[symbol] = index < 8 ? 0 : index / 4 - 1;
        first_value[symbol] = length;
        for (int i = 0; i < 1 << extra_bits[symbol]; i++) length_symbol[length++] = symbol;
    }
    length_symbol[MAX_MATCH] = MAIN_SYMBOLS - 1;
    first_value[MAIN_SYMBOLS - 1] = MAX_MATCH;
    for (int literal = 0; literal < END_OF_BLOCK; literal++) first_value[literal] = 1;

    for (int slot = 0, gap = 0; slot < SLOTS; slot++) {
        int bits = slot < 4 ? 0 : slot / 2 - 1;
        extra_bits[FIRST_SLOT + slot] = bits;
        first_value[FIRST_SLOT + slot] = gap;
        memset(gap_slot + gap, slot, 1 << bits);
        gap += 1 << bits;
    }
}

Counts count_tokens(const Token *tokens, size_t count) {
    Counts counts = {};
    for (size_t i = 0; i < count; i++) {
        counts.of[tokens[i].symbol]++;
        counts.of[FIRST_SLOT + tokens[i].slot]++;
    }
    counts.of[FIRST_SLOT + NO_SLOT] = 0;
    counts.of[END_OF_BLOCK] = 1;
    return counts;
}

Counts joined(const Counts *a, const Counts *b) {
    Counts sum;
    for (int i = 0; i < SYMBOLS; i++) sum.of[i] = a->of[i] + b->of[i];
    sum.of[END_OF_BLOCK] = 1;
    return sum;
}
