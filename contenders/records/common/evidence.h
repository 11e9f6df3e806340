// Looks for the current context in the dictionary and in the record so far, and tallies what followed it.
#pragma once

#include "settings.h"
#include "symbols.h"

// A lane counts the places of one kind, such as those in the dictionary that agree in the last 6 symbols.
enum { LANES = 16, MAX_AGREEMENT = 32 };
typedef uint16_t Tally __attribute__((vector_size(LANES * sizeof(uint16_t))));

// A single place's prediction. A strength of 0 means that there is none.
typedef struct {
    uint8_t symbol, strength;
} Hint;

// The last two follow an earlier value column by column: the one just before, and the last of the same field.
enum { LONGEST_IN_DICTIONARY, LONGEST_IN_RECORD, PREVIOUS_VALUE, SAME_FIELD, HINTS };

typedef struct {
    Tally tallies[SYMBOLS];
    uint8_t seen[SYMBOLS + 1]; // the symbols that have a tally
    int seen_count;
    Hint hints[HINTS];
} Evidence;

// Both texts have MAX_AGREEMENT zeros before them.
extern uint8_t *const dictionary, *const record;

// Only while training: the record that each symbol of the dictionary came from, and the one to pass over.
extern const uint32_t *dictionary_origins;
extern uint32_t hidden_origin;

void index_dictionary(size_t length);

// The evidence for record[at]. Call it for each position in turn; 0 starts a new record.
const Evidence *gather_evidence(size_t at);
