// Codes a symbol as answers to yes-or-no questions, and describes each question to the network.
//
// Where the evidence is strong, the first question is whether its favourite is right. The others halve
// the alphabet. A description is a list of the network's rows, one from each group below.
#pragma once

#include "evidence.h"

enum {
    COUNT_LEVELS = 6,
    STRENGTH_LEVELS = 12,
    PLACES = 512,
    PAIRS = 1024,
    WORDS = 1024,
    TOPICS = 2 * SYMBOLS, // a split of the alphabet, or a guess
};

// The first row of each group.
enum {
    LANE_ROWS = 0,
    HINT_ROWS = LANE_ROWS + LANES * COUNT_LEVELS * COUNT_LEVELS,
    RECENT_ROWS = HINT_ROWS + HINTS * STRENGTH_LEVELS * 3,
    FIELD_ROWS = RECENT_ROWS + 3 * SYMBOLS,
    PLACE_ROWS = FIELD_ROWS + SYMBOLS,
    PAIR_ROWS = PLACE_ROWS + PLACES,
    WORD_ROWS = PAIR_ROWS + PAIRS,
    TOPIC_ROWS = WORD_ROWS + WORDS,
    INPUT_ROWS = TOPIC_ROWS + TOPICS,
};

enum { CONTEXT_INPUTS = 7, INPUTS = CONTEXT_INPUTS + LANES + HINTS + 1 };

typedef struct {
    uint16_t rows[INPUTS];
    uint16_t topic;
} Question;

// Codes one answer and returns it. Only the decompressor does not know the truth, and ignores it.
typedef bool Answerer(const Question *question, bool truth);

// The summed frequencies of the symbols below each one. A split balances them.
extern uint32_t frequency_below[SYMBOLS + 1];

// Codes record[at], and stores the result there. Call it for each position in turn; 0 starts a new record.
void code_symbol(size_t at, Answerer *answer);
